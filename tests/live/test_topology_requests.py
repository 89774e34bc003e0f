"""The ways to ask for a shape, under topology/tree."""

import json
import re

import pytest
from live import nodes_of, run_job, wait_reason
from racks import WHOLE_NODES, occupy, rack_policy, rack_spec, racks_of, racks_of_job

SPEC = rack_spec()
ONE_IN_EACH_RACK = ("n01", "n04", "n07", "n10")


@pytest.mark.parametrize(
    "arguments, script",
    [
        ("--topology-required=rack", ""),
        ("", "#SBATCH --topology-required=level0"),
        ("--switches=1", ""),
    ],
)
def test_a_job_that_requires_a_rack_waits_for_one(cluster, arguments, script):
    blockers = occupy(cluster, *ONE_IN_EACH_RACK)
    job = cluster.sbatch(f"{WHOLE_NODES}=3 {arguments}", f"{script}\nexec sleep 3600")
    assert "rack" in wait_reason(cluster, job, "CohortTopology")
    cluster.run(["scancel", blockers[2]])
    assert racks_of_job(cluster, job) == {"r3": 3}


@pytest.mark.parametrize("command", ["srun", "salloc"])
def test_interactive_jobs_take_the_options_too(cluster, command):
    blockers = occupy(cluster, *ONE_IN_EACH_RACK)
    process = cluster.popen(
        f"{command} -J interactive {WHOLE_NODES}=3 --topology-required=rack printenv SLURM_JOB_NODELIST"
    )
    job = re.search(r"(?:job|allocation) (\d+)", process.stderr.readline())[1]
    wait_reason(cluster, job, "CohortTopology")
    cluster.run(["scancel", blockers[1]])
    assert set(process.communicate(timeout=60)[0].split()) == {"n[04-06]"}


def test_a_job_that_prefers_a_rack_settles_for_a_block(cluster):
    occupy(cluster, "n01", "n02", "n04", "n05", "n07", "n10")
    job = cluster.sbatch(f"{WHOLE_NODES}=3 --topology-preferred=rack")
    assert racks_of_job(cluster, job).keys() == {"r3", "r4"}


def test_switches_insists_only_until_its_time_is_up(cluster):
    occupy(cluster, *ONE_IN_EACH_RACK)
    job = cluster.sbatch(f"{WHOLE_NODES}=3 --switches=1@0:04")
    assert len(racks_of_job(cluster, job)) == 2
    start, submit = (
        int(cluster.run(f"squeue -h -j {job} -o {code}", env={"SLURM_TIME_FORMAT": "%s"}))
        for code in ("%S", "%V")
    )
    assert start - submit >= 4


def test_each_segment_lies_in_one_rack(cluster):
    blockers = occupy(cluster, "n04", "n05", "n07", "n08", "n10", "n11")
    job = cluster.sbatch(f"{WHOLE_NODES}=4 --topology-segment=2@rack")
    wait_reason(cluster, job, "CohortTopology")
    cluster.run(["scancel", blockers[-1]])
    assert racks_of_job(cluster, job) == {"r1": 2, "r4": 2}


def test_nested_segments_wait_for_every_layer(cluster):
    blockers = occupy(cluster, "n04", "n05", "n10", "n11")
    job = cluster.sbatch(f"{WHOLE_NODES}=4 --topology-segment=4@block,2@rack")
    assert "segments of 4 and 2" in wait_reason(cluster, job, "CohortTopology")
    assert "segments of 4 and 2" in cluster.run(f"scohort why {job}")
    cluster.run(["scancel", blockers[-1]])
    assert racks_of_job(cluster, job) == {"r3": 2, "r4": 2}


def test_a_range_of_nodes_gets_as_many_whole_segments_as_there_are(cluster):
    occupy(cluster, "n01", "n04")
    job = cluster.sbatch(f"{WHOLE_NODES}=2-11 --topology-segment=3")
    assert racks_of_job(cluster, job) == {"r3": 3, "r4": 3}


@pytest.mark.parametrize("busy", [("n10", "n11"), ("n04", "n07", "n08"), ("n07", "n08", "n09")])
def test_no_fewer_racks_stay_whole_than_under_topology_tree(cluster, busy):
    def used_after(partition, request):
        """The blocks and racks that are no longer whole. Slurm itself places jobs without a queue."""
        job = run_job(cluster, f"-p {partition} {request}")
        racks = racks_of([*busy, *nodes_of(cluster, job)])
        cluster.run(["scancel", job])
        cluster.wait_state(job, "CANCELLED")
        return len(racks), len({rack in ("r1", "r2") for rack in racks})

    occupy(cluster, *busy)
    for request in ("--gpus=1", f"{WHOLE_NODES}=2"):
        ours, slurms = used_after("vision", request), used_after("other", request)
        assert ours[0] <= slurms[0] and ours[1] <= slurms[1], request


def test_segments_that_do_not_divide_the_job_can_never_run(cluster):
    job = cluster.sbatch(f"{WHOLE_NODES}=3 --topology-segment=2")
    assert "segment" in wait_reason(cluster, job, "Cohort.*can never run")


def test_a_job_larger_than_any_rack_says_so_and_blocks_nobody(cluster):
    job = cluster.sbatch(f"{WHOLE_NODES}=4 --topology-required=rack")
    wait_reason(cluster, job, "CohortTopology.*can never run")
    run_job(cluster, f"{WHOLE_NODES}=12")


def test_settings_give_the_default_request_of_the_cluster_and_of_a_queue(cluster):
    speech = {"name": "speech", "defaultTopology": {"mode": "preferred", "level": "rack"}}
    cluster.reconfigure(
        policy=rack_policy(defaultTopology={"mode": "required", "level": "rack"}, queues=[speech])
    )
    occupy(cluster, *ONE_IN_EACH_RACK)
    wait_reason(cluster, cluster.sbatch(f"-p vision {WHOLE_NODES}=3"), "CohortTopology")
    run_job(cluster, f"-p speech {WHOLE_NODES}=3")
    run_job(cluster, f"-p vision {WHOLE_NODES}=3 --topology-preferred=rack")


def test_compact_takes_the_rack_that_needs_the_fewest_nodes(cluster):
    cluster.reconfigure(policy=rack_policy(placement="Compact"))
    run_job(cluster, "--nodelist=n[01-03] --nodes=3 --gres=gpu:4")
    job = run_job(cluster, "--ntasks=12 --gpus-per-task=1 --topology-preferred=rack")
    assert list(racks_of_job(cluster, job).values()) == [2]


@pytest.mark.parametrize("command", ["sbatch --wrap=true {}", "srun {} true", "salloc {} true"])
@pytest.mark.parametrize(
    "options, message",
    [
        ("--topology-required=row", "no topology level row; the levels are block, rack, node"),
        ("--topology-segment=two", "takes NODES or NODES@LEVEL"),
        ("--topology-required=rack --topology-segment=2@block", "is above the job's"),
        ("--topology-segment=4@rack,2@block", "the coarsest layer comes first"),
        ("--topology-required=rack --topology-preferred=block", "exclude each other"),
    ],
)
def test_a_wrong_request_is_refused_at_submission(cluster, command, options, message):
    result = cluster.attempt(command.format(options))
    assert result.returncode != 0
    assert message in result.stderr
    assert cluster.run("squeue --noheader") == ""


def test_without_the_policy_at_hand_a_wrong_level_shows_in_the_reason(cluster):
    job = cluster.sbatch("--gpus=1 --topology-required=row", env={"SCOHORT_POLICY": "missing.yaml"})
    reason = wait_reason(cluster, job, "CohortTopology.*can never run")
    assert "row" in reason and "block; rack; node" in reason
    run_job(cluster, "--gpus=1")


def test_scohort_draws_the_tree_that_slurm_has_with_its_use(cluster):
    run_job(cluster, "--nodelist=n04 --gpus=3 --ntasks=1 --cpus-per-task=5")
    blocks = json.loads(cluster.run("scohort topology --json"))["domains"]
    ours = {domain["name"]: domain for block in blocks for domain in [block, *block["domains"]]}
    slurms = dict(re.findall(r"SwitchName=([br]\d) .*Nodes=(\S+)", cluster.run("scontrol show topology")))
    assert {name: domain["nodelist"] for name, domain in ours.items()} == slurms
    assert (ours["r2"]["cpus"], ours["b1"]["gpus"]) == ({"used": 5, "total": 96}, {"used": 3, "total": 48})
    assert re.search(r"r2 +rack +2/3 +5/96 +3/24", cluster.run("scohort topology"))

"""Every way of asking for resources is admitted within quota, and charged as Slurm really allocates it."""

import json
import re

import pytest
from cluster import Nodes, Spec, slurm_release
from live import flavor, manifest, nodes_of, policy, run_job, wait_reason

QUOTAS = {"cpu": 96, "memory": 96 * 1024, "gres/gpu": 24, "gres/shard": 8}


def whole_queue(name, **changes):
    quotas = QUOTAS | changes
    resources = [
        {"name": key, "nominalQuota": f"{value}Mi" if key == "memory" else value}
        for key, value in quotas.items()
    ]
    groups = [{"coveredResources": list(quotas), "flavors": [{"name": "a100", "resources": resources}]}]
    return manifest("ClusterQueue", name, resourceGroups=groups)


HARDWARE = {"gpus": {"a100": 8}, "cores": 8, "threads": 2, "memory": 32768}
SPEC = Spec(
    nodes=[
        Nodes("a", 2, features=["old", "left"], **HARDWARE),
        Nodes("b", 2, features=["new", "left"], bind_gpus=True, **HARDWARE),
        Nodes("c", 2, features=["new", "right"], **HARDWARE),
    ],
    partitions={"vision": ""},
    policy=policy(flavor("a100"), whole_queue("vision")),
    settings={"DefMemPerCPU": "256", "SchedulerParameters": "bf_interval=1"},
)


def allocated(cluster, job):
    """What scontrol shows on the job's nodes, with CPUs by their ids."""
    total = {"cpu": 0, "memory": 0, "gres/gpu": 0}
    details = cluster.run(f"scontrol -d show job {job}")
    for nodes, cpus, memory, gres in re.findall(r" Nodes=(\S+) CPU_IDs=(\S+) Mem=(\d+) GRES=(\S*)", details):
        count = len(cluster.hostnames(nodes))
        total["cpu"] += count * len(cluster.hostnames(f"n[{cpus}]"))
        total["memory"] += count * int(memory)
        total["gres/gpu"] += count * sum(map(int, re.findall(r"gpu(?::a100)?:(\d+)", gres)))
    return total


def assert_charged_as_allocated(cluster, job):
    """A job that needs the whole quota of one resource is told how much of it is left."""
    probes = {"cpu": "-N3 -c32 --mem=1", "memory": "-N3 --mem=32G", "gres/gpu": "-N3 --gres=gpu:8 --mem=1"}
    held = allocated(cluster, job)
    waiting = {name: cluster.sbatch(request) for name, request in probes.items() if held[name]}
    for name, probe in waiting.items():
        wait_reason(cluster, probe, f"CohortQuota: needs .* {name} of a100; {QUOTAS[name] - held[name]} ")
    return held


@pytest.mark.parametrize(
    "request_, nodes, expected",
    [
        ("--gpus=12", 2, {"gres/gpu": 12}),
        ("-N2 --gres=gpu:4", 2, {"gres/gpu": 8}),
        ("-N2 -n6 --gpus-per-node=3", 2, {"gres/gpu": 6}),
        ("-n3 --gpus-per-task=4", 2, {"gres/gpu": 12}),
        ("-N1 -n2 --sockets-per-node=2 --gpus-per-socket=2 -C new&left", 1, {"gres/gpu": 4}),
        ("-n3 --gpus=16", 2, {"gres/gpu": 16}),
        ("--gpus=2 --ntasks-per-gpu=2", 1, {"gres/gpu": 2}),
        ("-n24 -c2", 2, {"cpu": 48}),
        ("-n1", 1, {"cpu": 2}),
        ("-n4 --threads-per-core=1", 1, {"cpu": 8}),
        ("-N2 --ntasks-per-node=4", 2, {"cpu": 8}),
        ("-N2-8 --gres=gpu:8", 3, {"gres/gpu": 24}),
        ("--exclusive --gres=gpu:1", 1, {"cpu": 32, "gres/gpu": 8}),
        ("--mem=0", 1, {"memory": 32768}),
        ("--gpus=4 --mem-per-gpu=2G --cpus-per-gpu=2", 1, {"memory": 8192, "cpu": 8}),
    ],
)
def test_a_request_is_charged_as_allocated(cluster, request_, nodes, expected):
    job = run_job(cluster, request_)
    assert len(nodes_of(cluster, job)) == nodes
    assert assert_charged_as_allocated(cluster, job).items() >= expected.items()


@pytest.mark.skipif(slurm_release() < (26, 5), reason="older commands may fix the number of tasks")
def test_a_range_with_tasks_per_node_takes_as_many_nodes_as_the_quota_allows(cluster):
    shown = cluster.run("salloc -N1-8 --ntasks-per-node=1 --gres=gpu:8 printenv SLURM_JOB_NUM_NODES")
    assert shown == "3\n"


def test_the_real_allocation_cannot_exceed_the_quota(cluster):
    """--exclusive multiplies the memory per CPU by all of a node's CPUs."""
    run_job(cluster, "-N3 --mem=30G -w a01,a02,b01")
    job = cluster.sbatch("--exclusive --mem-per-cpu=512")
    wait_reason(cluster, job, "CohortQuota: needs 16384 MiB memory")


@pytest.mark.parametrize(
    "request_, expected",
    [
        ("-N2 --nodelist=a02,c01", {"a02", "c01"}),
        ("-N2 --exclude=a[01-02],b[01-02]", {"c01", "c02"}),
        ("-N2 --prefer=right", {"c01", "c02"}),
        ("-N2 -C new&left", {"b01", "b02"}),
        ("-N3 -C [old|new] -x b01", {"b02", "c01", "c02"}),
        ("-N3 -C old|right -x c01", {"a01", "a02", "c02"}),
        ("-N3 -C [old*2&right*1] -x c01", {"a01", "a02", "c02"}),
        ("-N3 -C right*2 -w b01", {"b01", "c01", "c02"}),
        ("-N1-3 --prefer=right", {"c01", "c02"}),
        ("-N1-3 -C right*2", {"c01", "c02"}),
    ],
)
def test_a_job_gets_the_nodes_that_it_asks_for(cluster, request_, expected):
    assert set(nodes_of(cluster, run_job(cluster, f"--gres=gpu:8 {request_}"))) == expected


def test_a_job_of_two_queues_starts_in_the_higher_tier(cluster):
    cluster.reconfigure(
        partitions={"vision": "", "audio": "", "zoo": "PriorityTier=2"},
        policy=policy(flavor("a100"), *map(whole_queue, ["vision", "audio", "zoo"])),
    )
    for partitions in ("audio,zoo,vision", "vision,audio,zoo"):
        assert cluster.job(run_job(cluster, f"-p {partitions}")).partition == "zoo"


def test_a_partition_with_too_few_nodes_is_passed_over(cluster):
    cluster.reconfigure(
        partitions={"vision": "MaxNodes=1", "audio": ""},
        policy=policy(flavor("a100"), whole_queue("vision"), whole_queue("audio")),
    )
    assert cluster.job(run_job(cluster, "-p vision,audio -w a01,b01")).partition == "audio"


def test_a_part_of_a_heterogeneous_job_takes_the_most_of_its_range(cluster):
    run_job(cluster, "-N6 --mem=1")  # After a restart, a range gets only the nodes that have registered.
    job = cluster.sbatch("-N1-4 -C new : -w b01")
    cluster.wait_state(f"{job}+0", "RUNNING")
    assert nodes_of(cluster, f"{job}+0") == ["b02", "c01", "c02"]


def test_a_constraint_with_counts_starts_immediately(cluster):
    assert cluster.run("salloc --immediate -C right*2 printenv SLURM_JOB_NODELIST") == "c[01-02]\n"


def test_a_constraint_with_counts_does_not_pass_the_quota(cluster):
    run_job(cluster, "-N2 -C left --gres=gpu:8")
    result = cluster.attempt("salloc --immediate -C right*2 --gres=gpu:8 true")
    assert result.returncode != 0 and "busy" in result.stderr


def test_a_preference_is_only_that(cluster):
    run_job(cluster, "-N2 -C right --gres=gpu:8")
    assert nodes_of(cluster, run_job(cluster, "--prefer=right --gres=gpu:8"))[0][0] != "c"


def test_a_job_that_can_never_run_says_so_and_blocks_nobody(cluster):
    strict = whole_queue("vision")
    strict["spec"]["queueingStrategy"] = "StrictFIFO"
    cluster.reconfigure(policy=policy(flavor("a100"), strict))
    huge = cluster.sbatch("-N4 --gres=gpu:8")
    run_job(cluster, "--gres=gpu:8")
    wait_reason(cluster, huge, "CohortQuota: can never run")
    assert cluster.attempt("sbatch --test-only -N4 --gres=gpu:8 --wrap true").returncode != 0


def test_shards_have_a_quota_of_their_own(start_cluster):
    nodes = [Nodes("a", 1, gpus={"a100": 2}, shards=16)]
    cluster = start_cluster(Spec(nodes=nodes, partitions=SPEC.partitions, policy=SPEC.policy))
    first = run_job(cluster, "--gres=shard:6")
    second = cluster.sbatch("--gres=shard:4")
    wait_reason(cluster, second, "CohortQuota: needs 4 gres/shard of a100; 2 available")
    cluster.run(f"scancel {first}")
    cluster.wait_state(second, "RUNNING")


def test_memory_by_the_cpu_bars_no_node_where_it_is_not_consumed(start_cluster):
    spec = Spec(SPEC.nodes[:1], SPEC.partitions, SPEC.policy, settings={"SelectTypeParameters": "CR_Core"})
    cluster = start_cluster(spec)
    assert nodes_of(cluster, run_job(cluster, "--mincpus=8 --mem-per-cpu=8G")) == ["a01"]


def test_scohort_sees_cloud_nodes_that_are_powered_down(start_cluster):
    nodes = [Nodes("a", 1, {"a100": 8}), Nodes("c", 2, {"a100": 8}, options="State=CLOUD", started=False)]
    power = {"SuspendProgram": "/bin/true", "ResumeProgram": "/bin/true", "SuspendTime": "3600"}
    cluster = start_cluster(Spec(nodes, SPEC.partitions, SPEC.policy, settings=power))
    seen = json.loads(cluster.run("scohort dump"))["nodes"]
    assert [(node.get("state"), node["resources"]["gres/gpu"]) for node in seen] == [
        (None, 8),
        ("poweredDown", 8),
        ("poweredDown", 8),
    ]

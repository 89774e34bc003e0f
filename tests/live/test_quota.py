"""Borrowing, reclaim, fair sharing, flavors and packing, as users see them."""

import pytest
from cluster import Nodes, Spec, slurm_release, wait_until
from live import FAIR_SHARING, RECLAIM, field, flavor, nodes_of, policy, queue, run_job, running, wait_reason

TOPOLOGY = """
SwitchName=rack1 Nodes=a[01-03]
SwitchName=rack2 Nodes=a[04-08]
SwitchName=rack3 Nodes=h[01-02]
SwitchName=spine Switches=rack[1-3]
"""
FLAVORS = flavor("a100"), flavor("h100")
SPEC = Spec(
    nodes=[Nodes("a", 8, gpus={"a100": 8}), Nodes("h", 2, gpus={"h100": 8})],
    partitions={"vision": "QOS=research", "speech": "QOS=research", "robots": "QOS=research", "open": ""},
    topology=TOPOLOGY,
    policy=policy(
        *FLAVORS,
        queue("vision", {"a100": 32}, preemption=RECLAIM),
        queue("speech", {"a100": 32}, preemption=RECLAIM),
        queue("robots", {"a100": 0}),
    ),
    accounting=slurm_release() >= (23, 11),  # Without a database, Slurm crashes on a partition's new QOS.
)
NODE = "--gres=gpu:8"


def test_a_team_borrows_the_whole_cohort_and_the_owner_takes_back_what_it_needs(cluster):
    borrowers = [cluster.sbatch(f"-p vision {NODE}") for _ in range(8)]
    cluster.wait_state(borrowers, "RUNNING")
    assert cluster.job(borrowers[0]).system_comment == "cohort/1 flavors=a100"

    owner = run_job(cluster, f"-p speech -N2 {NODE}")

    jobs = cluster.jobs()
    victims = [jobs[job] for job in borrowers if jobs[job].state != "RUNNING"]
    assert [(job.state, job.restarts) for job in victims] == [("PENDING", "1")] * 2
    assert all(f"cause=InCohortReclamation by={owner} for=speech" in job.system_comment for job in victims)


def test_partitions_with_different_qos_lend_nothing(cluster):
    cluster.run("scontrol update PartitionName=speech QOS=")
    try:
        job = cluster.sbatch(f"-p vision -N5 {NODE}")
        wait_reason(cluster, job, "CohortQuota: ")
    finally:
        cluster.run("scontrol update PartitionName=speech QOS=research")
    cluster.wait_state(job, "RUNNING")


@pytest.mark.parametrize("command", ["sbatch --wrap 'sleep 600' -o /dev/null {}", "srun {} sleep 600"])
def test_two_borrowers_never_both_get_the_same_spare_quota(cluster, command):
    spare = [queue("speech", {"a100": 8}), queue("vision", {"a100": 0}), queue("robots", {"a100": 0})]
    cluster.reconfigure(policy=policy(*FLAVORS, *spare))
    for _ in range(3):
        for team in ("vision", "robots"):
            cluster.popen(command.format(f"-p {team} -J race {NODE}"))

    def settled():
        jobs = [job for job in cluster.jobs().values() if job.state in ("RUNNING", "PENDING")]
        assert sum(job.state == "RUNNING" for job in jobs) <= 1
        return sum(job.reason.startswith("CohortQuota") for job in jobs) == 5 and running(cluster)

    wait_until(settled, "one job to run and five to wait")


def test_a_team_at_its_limit_delays_nobody_and_is_told_why(cluster):
    limited = queue("vision", {"a100": {"nominalQuota": 12, "borrowingLimit": 0}})
    # Without backfill, a job that is blocked by another would never start.
    cluster.reconfigure(
        policy=policy(*FLAVORS, limited, queue("speech", {"a100": 32})),
        settings={"SchedulerParameters": "bf_interval=-1"},
    )
    run_job(cluster, f"-p vision {NODE}")
    waiting = [cluster.sbatch(f"-p vision {NODE}") for _ in range(3)]
    wait_reason(cluster, waiting[-1], "CohortQuota")

    run_job(cluster, f"-p speech {NODE}")
    run_job(cluster, f"-p open {NODE}")
    for partition in ("speech", "open"):
        cluster.run(f"srun --immediate -p {partition} {NODE} true")
    for job in waiting:
        wait_reason(cluster, job, "CohortQuota: needs 8 gres/gpu of a100; 4 available")


@pytest.mark.parametrize("when_can_borrow, expected", [("MayStopSearch", "a100"), ("TryNextFlavor", "h100")])
def test_when_can_borrow_chooses_the_flavor(cluster, when_can_borrow, expected):
    vision = queue("vision", {"a100": 0, "h100": 8}, flavorFungibility={"whenCanBorrow": when_can_borrow})
    cluster.reconfigure(policy=policy(*FLAVORS, vision, queue("speech", {"a100": 32})))
    job = cluster.job(run_job(cluster, f"-p vision {NODE}"))
    assert (job.nodelist[0], job.system_comment) == (expected[0], f"cohort/1 flavors={expected}")


def test_constraints_and_gpu_types_narrow_the_flavors(cluster):
    cluster.reconfigure(policy=policy(*FLAVORS, queue("vision", {"a100": 32, "h100": 8})))
    asked = {"--gres=gpu:4": "a100", "--gres=gpu:4 --constraint=h100": "h100", "--gres=gpu:h100:4": "h100"}
    for arguments, expected in asked.items():
        job = cluster.job(run_job(cluster, f"-p vision {arguments}"))
        assert (job.nodelist[0], job.system_comment) == (expected[0], f"cohort/1 flavors={expected}")
    wait_reason(cluster, cluster.sbatch("-p vision --gres=gpu:h100:1"), "CohortQuota: .*h100")


def test_a_job_that_needs_two_flavors_is_told_that_it_can_never_run(cluster):
    cluster.reconfigure(policy=policy(*FLAVORS, queue("vision", {"a100": 32, "h100": 8})))
    wait_reason(cluster, cluster.sbatch("-p vision --gres=gpu:1 -C [a100*1&h100*1]"), "Cohort.*can never run")


@pytest.mark.parametrize("order", [("vision", "speech"), ("speech", "vision")])
def test_weights_of_3_and_1_split_eight_freed_nodes_6_to_2(cluster, order):
    vision = queue("vision", {"a100": 0}, fairSharing={"weight": 3})
    speech = queue("speech", {"a100": 0}, fairSharing={"weight": 1})
    cluster.reconfigure(policy=policy(*FLAVORS, FAIR_SHARING, vision, speech, queue("robots", {"a100": 64})))
    lender = run_job(cluster, f"-p robots -N8 {NODE}")
    for team in order:
        cluster.sbatch(f"-p {team} --array=1-8 {NODE}")

    cluster.run(f"scancel {lender}")

    wait_until(lambda: len(running(cluster)) == 8, "eight jobs to run")
    assert sorted(job.partition for job in running(cluster)) == ["speech"] * 2 + ["vision"] * 6


def test_small_jobs_fill_a_partly_used_node(cluster):
    run_job(cluster, "-p vision --gres=gpu:3 -w a06")
    for request in ("--gres=gpu:1", "--gpus=2", "-n2 --gpus-per-task=1"):
        assert nodes_of(cluster, run_job(cluster, f"-p speech {request}")) == ["a06"]


def test_a_multi_node_job_takes_the_tightest_rack_that_holds_it(cluster):
    def rack_of(request):
        return {1 if node <= "a03" else 2 for node in nodes_of(cluster, run_job(cluster, request))}

    assert rack_of(f"-p vision -N2 {NODE}") == {1}
    assert rack_of(f"-p vision -N2 {NODE}") == {2}


def test_slurms_commands_work_as_before(cluster):
    job = run_job(cluster, f"-p vision -N8 {NODE}")
    waiting = cluster.sbatch(f"-p robots {NODE}")
    wait_reason(cluster, waiting, "Cohort")

    assert cluster.run("sinfo --noheader -p vision -t mixed -o %N").strip() == "a[01-08]"
    assert field(cluster, job, "tres-per-node").endswith("gpu:8")
    assert waiting in cluster.run("sprio --noheader -o %i").split()
    assert "Account" in cluster.run("sshare") or "accounting_storage" in cluster.attempt("sshare").stderr
    assert "gpu:a100:8(IDX:0-7)" in cluster.run(f"scontrol -d show job {job}")
    cluster.run(["scancel", job, waiting])
    assert (
        cluster.run("srun -p speech -N2 --gpus-per-node=2 printenv SLURM_GPUS_ON_NODE").split() == ["2"] * 2
    )
    assert cluster.run("salloc -p speech --gpus=1 srun printenv SLURM_JOB_PARTITION").strip() == "speech"

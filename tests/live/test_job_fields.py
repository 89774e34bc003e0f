"""The fields of a job keep the meaning that Slurm and its tools give them."""

import pytest
from cluster import Nodes, Spec
from live import field, flavor, policy, queue, run_job, settings, wait_reason

TEAM = flavor("a100"), queue("team", {"a100": 8}, preemption={"withinClusterQueue": "LowerPriority"})
SPEC = Spec(
    nodes=[Nodes("a", 1, {"a100": 8}), Nodes("c", 1)],
    partitions={
        "team": "Nodes=a01 PriorityJobFactor=100",
        "open": "Nodes=c01 PriorityJobFactor=50",
        "low": "Nodes=c01 PriorityJobFactor=1",
    },
    policy=policy(*TEAM),
    settings={"PriorityWeightPartition": "1000", "SchedulerParameters": "enable_user_top"},
)


def first_to_start(cluster, blocker, expected, others):
    cluster.run(f"scancel {blocker}")
    cluster.wait_state(expected, "RUNNING")
    assert {cluster.job(job).state for job in others} == {"PENDING"}


def test_priorities_are_multifactors(cluster):
    runs, waits = run_job(cluster, "--gpus=8"), cluster.sbatch("--gpus=8")
    wait_reason(cluster, waits, "CohortQuota")
    assert [field(cluster, job, "PriorityLong") for job in (runs, waits)] == ["1000"] * 2


def test_a_reason_has_no_comma(cluster):
    run_job(cluster, "--gpus=8")
    reason = wait_reason(cluster, cluster.sbatch("--gpus=4"), "Cohort")
    assert reason == "CohortQuota: needs 4 gres/gpu of a100; 0 available"


@pytest.mark.parametrize("partition", ["team", "open"])
@pytest.mark.parametrize("command", ["scontrol top {}", "scontrol update JobId={} Priority=1000000"])
def test_a_job_that_is_put_first_starts_first_and_preempts_nobody(cluster, partition, command):
    request = f"-p {partition} --exclusive"
    blocker = run_job(cluster, request)
    earlier, favoured = cluster.sbatch(request), cluster.sbatch(request)
    cluster.run(command.format(favoured))
    if partition == "team":  # By the time that a later job has its reason, the engine has seen the change.
        wait_reason(cluster, cluster.sbatch(f"{request} --nice=500"), "Cohort")
    assert cluster.job(blocker).state == "RUNNING"
    first_to_start(cluster, blocker, favoured, [earlier])


def test_observing_leaves_each_partitions_priority(cluster):
    cluster.reconfigure(policy=policy(*TEAM, settings(mode="Observe")))
    run_job(cluster, "-p team --exclusive")
    blocker = run_job(cluster, "-p open --exclusive")
    both, plain = cluster.sbatch("-p team,low --exclusive"), cluster.sbatch("-p open --exclusive")
    first_to_start(cluster, blocker, plain, [both])

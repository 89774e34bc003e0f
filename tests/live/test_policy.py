"""The policy's life: loading it, keeping the last good one, observing, and stopping a queue."""

import pytest
from cluster import DaemonError, Nodes, Spec, wait_until
from live import RECLAIM, field, flavor, policy, queue, run_job, settings, wait_log, wait_reason

NODE = "--gres=gpu:8"


def teams(*more, **vision):
    return policy(
        flavor("a100"),
        queue("vision", {"a100": 8}, **vision),
        queue("speech", {"a100": 8}, preemption=RECLAIM),
        *more,
    )


SPEC = Spec(
    nodes=[Nodes("a", 3, gpus={"a100": 8})],
    partitions={"vision": "QOS=research", "speech": "QOS=research"},
    policy=teams(),
)
INVALID = "apiVersion: slurm-cohort/v1\nkind: Settings\nspec:\n  placement: Tightest\n"


@pytest.mark.parametrize(
    "text, message", [(None, r"cohort.yaml:1: .*No such file"), (INVALID, r"cohort.yaml:4: .*'Tightest'")]
)
def test_a_cold_start_fails_without_a_valid_policy(cluster, text, message):
    (cluster.dir / "state/cohort_policy").unlink()
    try:
        with pytest.raises(DaemonError, match=message):
            cluster.restart_controller(policy=text)
    finally:
        cluster.restart_controller(policy=SPEC.policy)


def observes_all_nodes(cluster):
    cluster.run("srun -p vision -N3 true")
    return "in vision on a[01-03]" in cluster.log()


def test_observe_logs_decisions_and_changes_none(cluster):
    stock = {"PreemptType": None, "PreemptMode": None}
    cluster.restart_controller(policy=teams(settings(mode="Observe")), settings=stock)
    try:
        wait_until(lambda: observes_all_nodes(cluster), "the nodes to register")
        first, _, third = (run_job(cluster, f"-p vision {NODE}") for _ in range(3))
        wait_log(cluster, f"would start job {first} in vision on a0")
        wait_log(cluster, f"would keep job {third} waiting: CohortQuota: needs 8")

        owner = cluster.sbatch(f"-p speech {NODE}")
        wait_log(cluster, f"would start job {owner} in speech .*, preempting ")
        wait_reason(cluster, owner, "Resources")
        jobs = cluster.jobs()
        assert [jobs[job].state for job in (first, third)] == ["RUNNING"] * 2
        assert not any("cohort" in jobs[job].system_comment for job in (first, third, owner))
        assert int(field(cluster, owner, "PriorityLong")) < 1000
    finally:
        cluster.restart_controller(policy=SPEC.policy, settings={})


def test_hold_starts_nothing_and_drain_requeues_what_runs(cluster):
    old = run_job(cluster, f"-p vision {NODE}")
    cluster.reconfigure(policy=teams(stopPolicy="Hold"))
    new = cluster.sbatch("-p vision --gres=gpu:1")
    wait_reason(cluster, new, "CohortStopped")
    other = run_job(cluster, "-p speech --gres=gpu:1")
    assert cluster.job(old).state == "RUNNING"

    cluster.reconfigure(policy=teams(stopPolicy="HoldAndDrain"))
    cluster.wait_state(old, "PENDING")
    assert "cause=ClusterQueueStopped" in cluster.job(old).system_comment
    assert cluster.job(other).state == "RUNNING"

    cluster.reconfigure(policy=teams())
    cluster.wait_state(new, "RUNNING")


def test_metrics_follow_the_cluster(cluster):
    cluster.reconfigure(policy=teams(settings(metricsFile="cohort.prom")))
    run_job(cluster, f"-p vision -N2 {NODE}")
    run_job(cluster, f"-p speech {NODE}")
    path = cluster.dir / "cohort.prom"

    def value(name, label=""):
        lines = path.read_text().splitlines() if path.exists() else []
        return sum(float(line.split()[-1]) for line in lines if line.startswith(name) and label in line)

    wait_until(lambda: value("kueue_cluster_queue_resource_usage", '"speech"') == 8, "the metrics")
    wait_until(lambda: value("kueue_preempted_workloads_total", "InCohortReclamation") == 1, "the preemption")
    assert value("slurm_cohort_lock_hold_max_seconds") > 0

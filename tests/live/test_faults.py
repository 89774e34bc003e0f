"""Whatever fails or changes, no saved job is lost, held for good or counted twice."""

import dataclasses
import os
import signal

import pytest
from cluster import Nodes, Spec, slurm_release, wait_until
from live import RECLAIM, flavor, nodes_of, policy, queue, run_job, wait_reason, wait_saved

NODE = "--gres=gpu:8"
SOON = "--begin=now+3"  # A change made with scontrol takes up to a second to reach the planner.
STUBBORN = "trap '' TERM; exec sleep 3600"
INVALID = """\
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: vision}
spec: {queueingStrategy: Random}
"""


def quotas(vision, speech):
    queues = {"vision": vision, "speech": speech}
    return policy(
        flavor("a100"), *(queue(name, {"a100": n}, preemption=RECLAIM) for name, n in queues.items())
    )


# The cohort owns three of the four nodes, so it is quota and never room that makes a job wait.
SPEC = Spec(
    nodes=[Nodes("n", 4, {"a100": 8})],
    partitions={"vision": "QOS=research", "speech": "QOS=research"},
    policy=quotas(vision=16, speech=8),
    requeue_delay=5,
)


def spec(**changes):
    return dataclasses.replace(SPEC, **changes)


def states(cluster, jobs):
    known = cluster.jobs()
    return sorted(known[job].state for job in jobs)


def assert_available(cluster, gpus, partition="speech"):
    """The partition can get exactly so many more GPUs."""
    too_large = cluster.sbatch(f"-p {partition} --gpus={gpus + 1}")
    wait_reason(cluster, too_large, "CohortQuota")
    cluster.run(["scancel", too_large])
    if gpus:
        run_job(cluster, f"-p {partition} --gpus={gpus}")


@pytest.mark.parametrize("reclaim_is_saved", [False, True])
def test_a_crash_in_the_middle_of_a_reclaim(start_cluster, reclaim_is_saved):
    partitions = {"vision": "QOS=research", "speech": "QOS=research GraceTime=8"}
    cluster = start_cluster(spec(partitions=partitions, settings={"KillWait": "1"}))
    borrowers = [run_job(cluster, f"-p speech {NODE}", script=STUBBORN) for _ in range(3)]
    owner = cluster.sbatch(f"-p vision --hold {NODE}")
    wait_saved(cluster)
    cluster.run(f"scontrol release {owner}")
    wait_reason(cluster, owner, "CohortPreempting")
    if reclaim_is_saved:
        wait_saved(cluster)
    cluster.kill_controller()
    cluster.start_controller()
    cluster.run(f"scontrol release {owner}")

    cluster.wait_state(owner, "RUNNING")
    [victim] = [job for job in borrowers if cluster.job(job).state != "RUNNING"]
    wait_reason(cluster, victim, "CohortQuota")
    cluster.run(["scancel", owner])
    cluster.wait_state(borrowers, "RUNNING")
    assert sorted(cluster.job(job).restarts for job in borrowers) == ["0", "0", "1"]


def test_a_job_that_starts_right_after_a_restart_gets_its_gpus_and_is_charged(start_cluster):
    cluster = start_cluster(SPEC)
    earlier = run_job(cluster, "-p speech --nodelist=n01 --gpus=1")
    cluster.restart_controller()
    cluster.run(["scancel", earlier])  # The node answers, so Slurm offers it before it has registered.
    job = run_job(cluster, "-p speech --nodelist=n01 --gpus=6")
    assert "gpu:a100:6(IDX:" in cluster.run(f"scontrol --details show job {job}")
    assert_available(cluster, 18)


def test_a_node_that_is_slow_to_register_after_a_restart_still_gets_its_job(start_cluster):
    cluster = start_cluster(
        Spec(
            nodes=[Nodes("a", 1, {"a100": 8}), Nodes("h", 1, {"h100": 8})],
            partitions={"vision": "", "open": ""},
            policy=policy(flavor("a100"), flavor("h100"), queue("vision", {"a100": 8, "h100": 8})),
            settings={"MessageTimeout": "60"},
        )
    )
    slow = cluster.daemons["a01"].pid
    os.kill(slow, signal.SIGSTOP)
    try:
        cluster.restart_controller()
        job = cluster.sbatch("-p vision --gres=gpu:1")
        wait_until(lambda: "SlurmdStartTime=None" not in cluster.run("scontrol show node h01"), "h01")
        # Time enough for the planner to settle for the second flavor.
        cluster.run("srun -p open --nodelist=h01 sleep 2")
    finally:
        os.kill(slow, signal.SIGCONT)
    cluster.wait_state(job, "RUNNING")
    assert nodes_of(cluster, job) == ["a01"]


def test_a_backup_takes_over_with_the_last_good_policy_and_hands_back(start_cluster):
    # On a backup, Slurm 22.05 runs only its backfill scheduler.
    settings = {"SlurmctldTimeout": "5", "SchedulerParameters": "bf_interval=2"}
    cluster = start_cluster(spec(backup=True, settings=settings))
    borrowers = [run_job(cluster, f"-p speech {NODE}") for _ in range(3)]
    wait_saved(cluster)
    cluster.update(policy=INVALID)
    cluster.kill_controller()
    wait_until(lambda: "Running as primary controller" in cluster.log("backup"), "the takeover")

    assert_available(cluster, 0)
    owner = run_job(cluster, f"-p vision {NODE}")
    assert states(cluster, borrowers).count("RUNNING") == 2
    assert "cohort.yaml:4" in cluster.log("backup")

    cluster.update(policy=SPEC.policy)
    cluster.start_controller()
    assert_available(cluster, 0)
    cluster.run(["scancel", owner])
    cluster.wait_state(borrowers, "RUNNING")
    assert cluster.daemons["backup"].alive()


def test_the_job_of_a_failed_node_gives_its_quota_back_and_runs_again(start_cluster):
    cluster = start_cluster(spec(settings={"ReturnToService": "0"}))
    job = run_job(cluster, f"-p vision {NODE}")
    [failed] = nodes_of(cluster, job)
    cluster.run(f"scontrol update NodeName={failed} State=DOWN Reason=test")
    wait_until(lambda: cluster.job(job).restarts == "1", "the job to be requeued")
    cluster.wait_state(job, "RUNNING")
    assert nodes_of(cluster, job) != [failed]
    assert_available(cluster, 16)


def test_a_drained_node_takes_no_job_but_its_jobs_keep_their_quota(cluster):
    run_job(cluster, "-p vision --nodelist=n01 --gpus=4")
    cluster.run("scontrol update NodeName=n[01-03] State=DRAIN Reason=test")
    assert nodes_of(cluster, run_job(cluster, "-p vision --gpus=4")) == ["n04"]
    waiting = cluster.sbatch(f"-p vision {NODE}")
    wait_reason(cluster, waiting, "CohortRoom")
    cluster.run("scontrol update NodeName=n[01-03] State=RESUME")
    cluster.wait_state(waiting, "RUNNING")
    assert_available(cluster, 8)


def test_a_job_holds_its_quota_while_its_node_powers_up(start_cluster):
    asleep = Nodes("c", 1, {"a100": 8}, options="State=CLOUD", started=False)
    power = {"SuspendProgram": "/bin/true", "ResumeProgram": "/bin/true", "SuspendTime": "3600"}
    cluster = start_cluster(spec(nodes=[*SPEC.nodes, asleep], settings=power | {"ResumeTimeout": "600"}))
    job = cluster.sbatch(f"-p vision --nodelist=c01 {NODE}")
    cluster.wait_state(job, "CONFIGURING")
    assert_available(cluster, 16)
    # Slurm hides a cloud node until it powers up.
    wait_until(lambda: "POWERING_UP" in cluster.attempt("scontrol show node c01").stdout, "c01 to power up")
    cluster.start_nodes("c01", options=["-b"])  # As after a boot.
    cluster.wait_state(job, "RUNNING", timeout=90)
    assert_available(cluster, 0)


def test_added_nodes_are_used(start_cluster):
    one = Nodes("n", 1, {"a100": 8})
    future = Nodes("f", 1, {"a100": 8}, options="State=FUTURE", started=False)
    cluster = start_cluster(spec(nodes=[one, future]))
    jobs = [run_job(cluster, f"-p speech {NODE}"), *(cluster.sbatch(f"-p speech {NODE}") for _ in range(2))]
    wait_reason(cluster, jobs[1], "CohortRoom")

    cluster.run("scontrol update NodeName=f01 State=RESUME")
    cluster.start_nodes("f01")
    cluster.wait_state(jobs[1], "RUNNING")

    # It comes first in Slurm's table, so every node's index changes.
    cluster.restart_controller(
        nodes=[Nodes("a", 1, {"a100": 8}), one, dataclasses.replace(future, options="")]
    )
    cluster.start_nodes("a01")
    cluster.wait_state(jobs, "RUNNING")
    assert [nodes_of(cluster, job) for job in jobs] == [["n01"], ["f01"], ["a01"]]
    assert_available(cluster, 0)


def test_a_node_whose_features_change_joins_or_leaves_a_flavor(start_cluster):
    cluster = start_cluster(SPEC)
    cluster.run("scontrol update NodeName=n[01-04] ActiveFeatures=old AvailableFeatures=old,a100")
    cluster.run("scontrol update NodeName=n[01-04] AvailableFeatures=old")
    job = cluster.sbatch(f"-p vision {SOON} {NODE}")
    wait_reason(cluster, job, "Cohort.*can never run")
    cluster.run("scontrol update NodeName=n03 AvailableFeatures=a100 ActiveFeatures=a100")
    cluster.wait_state(job, "RUNNING")
    assert nodes_of(cluster, job) == ["n03"]


def test_partitions_changed_with_scontrol(start_cluster):
    # Without a database, Slurm 24.11 crashes on a partition's new QOS, with its own plugins too.
    cluster = start_cluster(spec(accounting=slurm_release() >= (23, 11)))
    cluster.run("scontrol update PartitionName=vision Nodes=n04 State=DOWN")
    job = cluster.sbatch(f"-p vision {NODE}")
    run_job(cluster, f"-p speech {NODE}")
    assert cluster.job(job).state == "PENDING"
    cluster.run("scontrol update PartitionName=vision State=UP")
    cluster.wait_state(job, "RUNNING")
    assert nodes_of(cluster, job) == ["n04"]

    cluster.run("scontrol update PartitionName=speech QOS=")
    borrower = cluster.sbatch(f"-p speech {SOON} {NODE}")
    wait_reason(cluster, borrower, "CohortQuota")
    cluster.run("scontrol update PartitionName=speech QOS=research")
    cluster.wait_state(borrower, "RUNNING")

    cluster.run(["scancel", job])
    cluster.wait_state(job, "CANCELLED")
    cluster.run("scontrol delete PartitionName=vision")
    cluster.run("scontrol create PartitionName=vision Nodes=ALL QOS=research")
    cluster.wait_state(cluster.sbatch(f"-p vision {SOON} --gpus=12"), "RUNNING")
    assert cluster.job(borrower).restarts == "1"
    assert_available(cluster, 4)


def test_a_lowered_quota_stops_no_job_and_starts_none_until_it_is_kept(cluster):
    jobs = [run_job(cluster, f"-p vision {NODE}") for _ in range(3)]
    cluster.reconfigure(policy=quotas(vision=8, speech=8))
    waiting = cluster.sbatch("-p vision --gpus=1")
    wait_reason(cluster, waiting, "CohortQuota")
    assert states(cluster, jobs) == ["RUNNING"] * 3

    cluster.run(["scancel", jobs[0]])
    cluster.wait_state(jobs[0], "CANCELLED")
    assert_available(cluster, 0, "vision")
    assert cluster.job(waiting).state == "PENDING"
    cluster.run(["scancel", jobs[1]])
    cluster.wait_state(waiting, "RUNNING")


def test_reconfigure_applies_a_valid_policy_and_keeps_the_old_one_otherwise(cluster):
    run_job(cluster, "-p speech --gpus=24")
    waiting = cluster.sbatch("-p speech --gpus=4")
    wait_reason(cluster, waiting, "CohortQuota")

    cluster.reconfigure(policy=INVALID)
    wait_until(lambda: "cohort.yaml:4" in cluster.log(), "the log to name the line")
    assert_available(cluster, 0)

    cluster.reconfigure(policy=quotas(vision=16, speech=14))
    cluster.wait_state(waiting, "RUNNING")
    assert_available(cluster, 2)


def switch(cluster, plugins):
    nodes = cluster.spec.nodes[0].names
    for node in nodes:
        cluster.daemons[node].stop()
    cluster.restart_controller(plugins=plugins)
    cluster.start_nodes(*nodes)


def test_switching_to_the_stock_plugins_and_back(start_cluster):
    cluster = start_cluster(SPEC)
    jobs = [run_job(cluster, f"-p speech {NODE}") for _ in range(3)]
    jobs += [cluster.sbatch(f"-p speech {NODE}") for _ in range(2)]
    wait_reason(cluster, jobs[-1], "CohortQuota")

    switch(cluster, plugins=False)
    cluster.wait_state(jobs[:4], "RUNNING")
    wait_reason(cluster, jobs[-1], "Resources")

    switch(cluster, plugins=True)
    wait_reason(cluster, jobs[-1], "CohortQuota")
    assert states(cluster, jobs[:4]) == ["RUNNING"] * 4
    owner = run_job(cluster, f"-p vision {NODE}")
    assert states(cluster, jobs).count("RUNNING") == 2
    cluster.run(["scancel", owner])
    wait_until(lambda: states(cluster, jobs).count("RUNNING") == 3, "a borrower to start again")

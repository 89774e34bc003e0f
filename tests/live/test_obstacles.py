"""Slurm does not always do as planned. The job then starts some other way, and holds nobody up."""

import dataclasses

from cluster import Nodes, Spec
from live import RECLAIM, field, flavor, nodes_of, policy, queue, run_job, wait_reason

NODE = "--gres=gpu:8"
SPEC = Spec(
    nodes=[Nodes("a", 5, gpus={"a100": 8})],
    partitions={
        "vision": "QOS=research",
        "speech": "QOS=research",
        "narrow": "Nodes=a05",
        "alone": "",
        "urgent": "PriorityTier=9",
    },
    policy=policy(
        flavor("a100"),
        queue("vision", {"a100": 40}, preemption=RECLAIM),
        queue("speech", {"a100": 0}),
        queue("narrow", {"a100": 8}),
        queue("alone", {"a100": 8}),
    ),
    settings={"SchedulerParameters": "bf_interval=-1"},
)


def test_a_job_goes_elsewhere_while_its_best_node_runs_an_epilog(cluster):
    epilog = cluster.dir / "epilog"
    epilog.write_text(f"#!/bin/sh\nwhile [ -e {cluster.dir}/slow ]; do sleep 0.2; done\n")
    epilog.chmod(0o755)
    cluster.reconfigure(settings={**SPEC.settings, "Epilog": str(epilog)})
    _, ending = (run_job(cluster, "-p vision --gres=gpu:4 -w a03") for _ in range(2))
    (cluster.dir / "slow").touch()
    try:
        cluster.run(f"scancel {ending}")
        assert nodes_of(cluster, run_job(cluster, "-p vision --gres=gpu:4")) != ["a03"]
        bound = cluster.sbatch("-p vision --gres=gpu:4 -w a03")
        wait_reason(cluster, bound, "CohortAdmitted: waits for jobs to complete on a03")
        run_job(cluster, f"-p vision {NODE}")
    finally:
        (cluster.dir / "slow").unlink()
    cluster.wait_state(bound, "RUNNING")


def test_a_placement_that_cons_tres_refuses_is_widened(cluster):
    run_job(cluster, f"-p vision {NODE} -w a02")
    job = run_job(cluster, f"-p vision -N2 --contiguous {NODE}")
    assert nodes_of(cluster, job) in (["a03", "a04"], ["a04", "a05"])


def test_a_job_that_cons_tres_refuses_everywhere_blocks_nobody(cluster):
    run_job(cluster, f"-p vision -N2 {NODE} -w a02,a04")
    job = cluster.sbatch(f"-p vision -N3 --contiguous {NODE}")
    wait_reason(cluster, job, "CohortRoom")
    run_job(cluster, f"-p speech -N3 {NODE}")


def test_nobody_is_preempted_for_a_job_that_cons_tres_would_refuse(cluster):
    run_job(cluster, f"-p vision -N2 {NODE} -w a02,a04")
    borrower = run_job(cluster, f"-p speech -N3 {NODE}")
    wait_reason(cluster, cluster.sbatch(f"-p vision -N2 --contiguous {NODE}"), "CohortRoom")
    assert cluster.job(borrower).state == "RUNNING"


def test_a_job_keeps_to_the_nodes_of_the_partition_that_admits_it(cluster):
    run_job(cluster, f"-p alone {NODE}")
    job = cluster.job(run_job(cluster, f"-p alone,narrow {NODE}"))
    assert (job.partition, job.nodelist) == ("narrow", "a05")


def test_behind_a_higher_priority_tier_jobs_are_backfilled_in_order(start_cluster):
    cluster = start_cluster(dataclasses.replace(SPEC, settings={"SchedulerParameters": "bf_interval=6"}))
    run_job(cluster, f"-p vision -t60 {NODE}")
    wait_reason(cluster, cluster.sbatch(f"-p urgent -N5 -t60 {NODE}"), "Resources")
    first, second = (cluster.sbatch(f"-p alone -t5 {NODE}") for _ in range(2))
    cluster.wait_state(first, "RUNNING")
    wait_reason(cluster, second, "CohortQuota")


def test_a_priority_that_an_administrator_sets_is_kept_and_orders_the_queue(cluster):
    blocker = run_job(cluster, f"-p vision -N5 {NODE}")
    cluster.sbatch(f"-p alone {NODE}")
    boosted = cluster.sbatch(f"-p alone {NODE} --priority=5000")
    wait_reason(cluster, boosted, "Cohort")
    cluster.run(f"scancel {blocker}")
    cluster.wait_state(boosted, "RUNNING")
    assert field(cluster, boosted, "PriorityLong") == "5000"

"""Nodes as Slurm sees them: their weight, power and owner, and the jobs without a queue that need them."""

import os

import pytest
from cluster import Nodes, Spec, slurm_release, wait_until
from live import RECLAIM, flavor, nodes_of, policy, queue, run_job, wait_reason

NODE = "--gres=gpu:8"
GPUS = {"a100": 8}
SPEC = Spec(
    nodes=[
        Nodes("asleep", 1, GPUS, options="State=CLOUD Weight=5", started=False),
        Nodes("heavy", 1, GPUS, options="Weight=9"),
        Nodes("light", 1, GPUS, options="Weight=5"),
        Nodes("plain", 1, options="Weight=5"),
    ],
    partitions={
        "all": "",
        "owner": "Nodes=heavy01,light01",
        "guest": "Nodes=heavy01,light01",
        "graced": "Nodes=heavy01,light01 GraceTime=600",
        "open": "Nodes=heavy01,light01",
    },
    policy=policy(
        flavor("a100"),
        queue("all", {"a100": 24}, preemption=RECLAIM, cohortName="lab"),
        queue("owner", {"a100": 8}, preemption=RECLAIM, cohortName="lab"),
        *(queue(name, {"a100": 0}, cohortName="lab") for name in ("guest", "graced")),
    ),
    settings={
        "SuspendProgram": "/bin/true",
        "ResumeProgram": "/bin/true",
        "SuspendTime": "3600",
        "KillWait": "1",
        "MaxNodeCount": "8",
        "TreeWidth": "65533",
    },
)


def test_light_nodes_go_first_and_none_is_woken_without_need(cluster):
    jobs = [run_job(cluster, f"-p all {NODE}") for _ in range(2)]
    assert [nodes_of(cluster, job) for job in jobs] == [["light01"], ["heavy01"]]


def test_a_job_without_gpus_keeps_off_their_nodes(cluster):
    run_job(cluster, "-p all --gres=gpu:1")
    assert nodes_of(cluster, run_job(cluster, "-p all -c4")) == ["plain01"]


@pytest.mark.skipif(os.geteuid() != 0, reason="it takes a second user")
def test_a_node_that_one_user_has_alone_gets_no_other_users_job(cluster):
    run_job(cluster, "-p owner --exclusive=user --gres=gpu:1")
    other = cluster.run(
        "runuser -u nobody -- sbatch --parsable -o /dev/null -p guest --gres=gpu:1 --wrap='sleep 600'"
    )
    cluster.wait_state(other.strip(), "RUNNING")
    assert nodes_of(cluster, other.strip()) == ["heavy01"]


def test_a_large_job_without_a_queue_is_not_starved_by_small_ones(cluster):
    first = run_job(cluster, f"-p guest -t 10 {NODE}")
    large = cluster.sbatch(f"-p open -N2 -t 10 {NODE}")
    wait_reason(cluster, large, "Resources")
    cluster.run("srun -p open -t 1 sleep 2")  # The engine looks at such jobs once a second.
    small = cluster.sbatch(f"-p guest -t 60 {NODE}")
    wait_reason(cluster, small, f"CohortHeld: its nodes are held for job {large}")
    cluster.run(f"scancel {first}")
    cluster.wait_state(large, "RUNNING")


def test_an_owner_does_not_wait_for_a_node_that_never_completes(cluster):
    epilog = cluster.dir / "epilog"
    stuck = cluster.dir / "stuck"
    epilog.write_text(f"#!/bin/sh\nwhile [ $SLURMD_NODENAME = light01 -a -e {stuck} ]; do sleep 0.5; done\n")
    epilog.chmod(0o755)
    cluster.reconfigure(settings={**SPEC.settings, "Epilog": str(epilog)})
    borrower = run_job(cluster, f"-p guest -w heavy01 {NODE}")
    stuck.touch()
    try:
        cluster.wait_state(cluster.sbatch("-p open -w light01", "true"), "COMPLETING")
        assert nodes_of(cluster, run_job(cluster, f"-p owner {NODE}")) == ["heavy01"]
        assert cluster.job(borrower).restarts == "1"
    finally:
        stuck.unlink()


# It comes last, since the node is gone afterwards.
@pytest.mark.skipif(slurm_release() >= (23, 11), reason="a node of slurm.conf cannot be deleted")
def test_a_promised_node_may_be_deleted(cluster):
    script = "trap '' TERM; touch up; exec sleep 3600"
    victim = cluster.sbatch(f"-p graced -N2 {NODE}", script)
    wait_until((cluster.dir / "work/up").exists, "the victim's script")
    job = cluster.sbatch("-p all -N2 -x heavy01 --gres=gpu:2")
    wait_reason(cluster, job, "CohortPreempting")
    cluster.run("scontrol delete node=asleep01")
    cluster.run(f"scancel --signal=KILL {victim}")
    run_job(cluster, f"-p owner -w light01 {NODE}")
    assert cluster.job(job).state == "PENDING"

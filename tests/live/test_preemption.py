"""Preemption as sites configure it."""

import time

import pytest
from cluster import Nodes, Spec, wait_until
from live import RECLAIM, field, flavor, policy, queue, run_job, settings, wait_reason

NODE = "--gres=gpu:8"
STUBBORN = "trap '' TERM; touch up.$SLURM_JOB_ID; while :; do sleep 0.5; done"
QUEUES = (
    flavor("a100"),
    *(queue(name, {"a100": 0}) for name in ("requeued", "cancelled", "graced")),
    queue("owner", {"a100": 16}, preemption=RECLAIM),
)
SPEC = Spec(
    nodes=[Nodes("a", 2, gpus={"a100": 8})],
    partitions={
        "owner": "QOS=research",
        "requeued": "QOS=research",
        "cancelled": "QOS=research PreemptMode=CANCEL",
        "graced": "QOS=research GraceTime=4",
    },
    policy=policy(*QUEUES),
    settings={"KillWait": "1"},
    spank=True,
    requeue_delay=5,
)


def seconds(cluster, job, name):
    return time.mktime(time.strptime(field(cluster, job, name), "%Y-%m-%dT%H:%M:%S"))


def run_stubborn(cluster, arguments):
    job = run_job(cluster, arguments, script=STUBBORN)
    wait_until((cluster.dir / f"work/up.{job}").exists, "the script")
    return job


def test_victims_are_requeued_or_cancelled_by_their_preempt_mode(cluster):
    victims = [run_job(cluster, f"-p {partition} {NODE}") for partition in ("requeued", "cancelled")]
    owner = run_job(cluster, f"-p owner -N2 {NODE}")
    jobs = [cluster.job(victim) for victim in victims]
    assert [job.state for job in jobs] == ["PENDING", "PREEMPTED"]
    assert all(f"cause=InCohortReclamation by={owner} for=owner" in job.system_comment for job in jobs)


def test_a_victim_gets_its_grace_time_and_the_room_stays_the_owners(cluster):
    spared = run_job(cluster, f"-p graced {NODE}")
    victim = run_stubborn(cluster, f"-p graced {NODE} --nice=1")
    rival = cluster.sbatch(f"-p requeued {NODE}")
    owner = cluster.sbatch(f"-p owner {NODE}")

    cluster.wait_state(owner, "RUNNING")

    # Slurm itself would come back to the victim only after 30 s.
    assert 4 <= seconds(cluster, owner, "StartTime") - seconds(cluster, owner, "SubmitTime") < 25
    assert [cluster.job(job).state for job in (spared, victim, rival)] == ["RUNNING", "PENDING", "PENDING"]
    assert " preempted=1 " in cluster.job(victim).system_comment


def test_the_owner_says_whom_it_waits_for_and_others_start_meanwhile(cluster):
    cluster.run("scontrol update PartitionName=graced GraceTime=600")
    try:
        victim = run_stubborn(cluster, "-p graced -N2 --gres=gpu:6")
        owner = cluster.sbatch(f"-p owner {NODE}")
        wait_reason(cluster, owner, f"CohortPreempting: waits for job {victim} to leave")
        small = run_job(cluster, "-p requeued --gres=gpu:2")
        cluster.run(f"scancel {victim}")
        cluster.wait_state([owner, small], "RUNNING")
    finally:
        cluster.run("scontrol update PartitionName=graced GraceTime=4")


def test_a_job_is_safe_for_its_preempt_exempt_time(cluster):
    cluster.reconfigure(settings={**SPEC.settings, "PreemptExemptTime": "0:05"})
    victim = run_job(cluster, f"-p requeued -N2 {NODE}")
    started = seconds(cluster, victim, "StartTime")
    owner = run_job(cluster, f"-p owner {NODE}")
    assert seconds(cluster, owner, "StartTime") >= started + 5


def test_a_victim_keeps_its_place_in_its_queue(cluster):
    cluster.reconfigure(settings={**SPEC.settings, "PriorityWeightAge": "100000", "PriorityMaxAge": "1:00"})
    victim = run_job(cluster, f"-p requeued -N2 {NODE}")
    younger = cluster.sbatch(f"-p requeued -N2 {NODE}")
    wait_until(lambda: time.time() > seconds(cluster, younger, "SubmitTime") + 1, "the next second")
    cluster.run(f"scontrol update JobId={younger} Nice=0")  # brings its age up to date
    owner = run_job(cluster, f"-p owner {NODE}")
    wait_reason(cluster, victim, "CohortQuota")
    assert seconds(cluster, victim, "SubmitTime") > seconds(cluster, younger, "SubmitTime")

    cluster.run(f"scancel {owner}")

    cluster.wait_state(victim, "RUNNING")


@pytest.mark.parametrize("option, setting", [("--no-borrow", "MayBorrow"), ("--no-requeue", "NeverBorrow")])
def test_a_job_that_cannot_be_requeued_need_never_borrow(cluster, option, setting):
    cluster.reconfigure(policy=policy(*QUEUES, settings(nonRequeueableJobs=setting)))
    job = cluster.sbatch(f"-p requeued {NODE} {option}")
    wait_reason(cluster, job, "CohortQuota")
    run_job(cluster, f"-p requeued {NODE}")
    run_job(cluster, f"-p owner {NODE} {option}")


def test_a_cancelled_owner_frees_what_was_reclaimed_for_it(cluster):
    victim = run_stubborn(cluster, f"-p graced -N2 {NODE}")
    owner = cluster.sbatch(f"-p owner -N2 {NODE}")
    other = cluster.sbatch(f"-p requeued -N2 {NODE}")
    wait_until(lambda: f"by={owner}" in cluster.job(victim).system_comment, "the preemption")
    cluster.run(f"scancel {owner}")
    cluster.wait_state(other, "RUNNING")


def test_a_sites_own_rules_go_on_in_partitions_without_a_queue(start_cluster):
    cluster = start_cluster(
        Spec(
            nodes=SPEC.nodes,
            partitions={"owner": "", "scavenger": "", "urgent": ""},
            policy=policy(flavor("a100"), QUEUES[-1], settings(otherPreemptType="preempt/qos")),
            accounting=True,
            settings={"AccountingStorageEnforce": "qos"},
            sacctmgr=["add qos low", "add qos high Preempt=low", "modify cluster private set QOS+=low,high"],
        )
    )
    governed = run_job(cluster, f"-p owner --qos=low {NODE}")
    scavenger = run_job(cluster, f"-p scavenger --qos=low {NODE}")
    run_job(cluster, f"-p urgent --qos=high {NODE}")
    second = cluster.sbatch(f"-p urgent --qos=high {NODE}")
    wait_reason(cluster, second, "Resources")
    assert [cluster.job(job).state for job in (governed, scavenger)] == ["RUNNING", "PENDING"]

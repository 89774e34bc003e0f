"""A short soak, and proof that its judge notices what it is there to notice."""

import dataclasses

import pytest
from soak import site
from soak.judge import Judge
from soak.run import Goal, Soak
from soak.snapshot import Job, Node, Snapshot, Violation
from soak.victims import CRASH, EVERYBODY

GOAL = Goal(seed=1, jobs=250, crashes=2, reclaim_time=90, patience=300)
WHOLE_NODES = site.Policy(by_account=True, guarantee_level="node")


def test_a_short_soak(start_cluster):
    figures = Soak(
        start_cluster(site.spec_of(WHOLE_NODES)), dataclasses.replace(GOAL, policy=WHOLE_NODES)
    ).run()
    assert figures["preemptions"] > 0
    assert figures["jobs run"] >= GOAL.jobs
    assert figures["controller crashes"] == GOAL.crashes


def test_the_stock_plugins_fail_the_soak(start_cluster):
    cluster = start_cluster(dataclasses.replace(site.spec_of(GOAL.policy), plugins=False))
    with pytest.raises(Violation):
        Soak(cluster, GOAL).run()


def job(team, nodes=(), state="RUNNING", name="soak1-gpus", start=1, devices=range(8), **more):
    gpus = {f"a{node:02}": set(devices) for node in nodes}
    return Job("1", name, f"{team}{nodes}", team, state, "None", 0, start, gpus, **more)


@pytest.mark.parametrize(
    "jobs, complaint",
    [
        ([job("vision", range(1, 8))], "beyond its borrowing limit"),
        ([job("robotics", range(1, 10))], "the cohort lends 68 a100 GPUs"),
        ([job("vision", [1]), job("speech", [1])], "several jobs hold"),
        ([job("vision", [4, 5], name="soak1-rack")], "requires one rack"),
    ],
)
def test_the_judge_knows_the_limits(jobs, complaint):
    with pytest.raises(Violation, match=complaint):
        Judge(20).see(Snapshot(0, jobs))


def test_only_old_jobs_may_exceed_a_lowered_quota():
    judge = Judge(20)
    judge.apply(site.Policy(teams=site.LOWERED))
    old = job("vision", range(1, 5))
    judge.see(Snapshot(0, [old]))
    with pytest.raises(Violation, match="were started"):
        judge.see(Snapshot(1, [old, job("vision", [5], start=2**40)]))


def test_an_owner_must_not_wait_long():
    judge = Judge(20)
    waiting = [job(site.PROBING, state="PENDING")]
    judge.see(Snapshot(0, waiting))
    with pytest.raises(Violation, match="has waited 21 s"):
        judge.see(Snapshot(21, waiting))


def wait_for_a_node(jobs, policy):
    judge = Judge(20, policy)
    probe = job(site.PROBING, state="PENDING", name="soak2-whole", request=("a100", 8))
    nodes = [Node(f"a{node:02}", "", set()) for node in range(1, 7)]
    for now in (0, 21):
        judge.see(Snapshot(now, [probe, *jobs], nodes))


def test_a_whole_node_is_owed_if_lawful_victims_clear_one_or_the_guarantee_level_says_so():
    def on_each_node(devices):
        return [job("vision", [node], devices=devices) for node in range(1, 7)]

    within_quota, borrowing = on_each_node(range(5)), on_each_node(range(6))
    wait_for_a_node(within_quota, site.Policy())
    for jobs, policy in ((borrowing, site.Policy()), (within_quota, WHOLE_NODES)):
        with pytest.raises(Violation, match="has waited"):
            wait_for_a_node(jobs, policy)


@pytest.mark.parametrize("state", ["COMPLETED", "FAILED", "PREEMPTED"])
def test_a_victim_has_to_be_requeued_if_it_can_be(state):
    victim = job("robotics", state=state, preempted_at=100, end=101)
    Judge(20).see(Snapshot(102, [dataclasses.replace(victim, requeueable=False)]))
    with pytest.raises(Violation, match=f"could have been requeued, but is {state}"):
        Judge(20).see(Snapshot(102, [victim]))


def preempt(preemptor, *faults):
    judge = Judge(20)
    for fault in faults:
        judge.victims.excuse(*fault)
    judge.see(
        Snapshot(121, [job("robotics", state="PENDING", preempted_at=100, preempted_by="9"), preemptor])
    )
    return judge.victims.in_vain


def test_a_preemptor_has_to_start_unless_a_fault_explains_why_not():
    waiting = job("vision", state="PENDING", name="soak9-gpus", record="9")
    assert preempt(dataclasses.replace(waiting, state="RUNNING", start=103)) == 0
    for subject in (CRASH, EVERYBODY, waiting.name):
        assert preempt(waiting, (subject, 101, 105)) == 1
    with pytest.raises(Violation, match="in vain for soak9-gpus"):
        preempt(waiting, (CRASH, 50, 60), ("soak1-gpus", 101, 105))

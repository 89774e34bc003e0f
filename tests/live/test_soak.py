"""A short soak, and proof that its judge notices what it is there to notice."""

import dataclasses

import pytest
from soak import site
from soak.judge import Judge, Violation
from soak.run import Goal, Soak
from soak.snapshot import Job, Snapshot

GOAL = Goal(seed=1, jobs=250, crashes=2, reclaim_time=90, patience=300)


def test_a_short_soak(start_cluster):
    figures = Soak(start_cluster(site.SPEC), GOAL).run()
    assert figures["jobs run"] >= GOAL.jobs
    assert figures["controller crashes"] == GOAL.crashes


def test_the_stock_plugins_fail_the_soak(start_cluster):
    cluster = start_cluster(dataclasses.replace(site.SPEC, plugins=False))
    with pytest.raises(Violation):
        Soak(cluster, GOAL).run()


def job(partition, nodes=(), state="RUNNING", name="soak1-gpus", start=1):
    gpus = {f"a{node:02}": set(range(8)) for node in nodes}
    return Job("1", name, f"{partition}{nodes}", partition, state, "None", 0, start, gpus)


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
    judge.apply(site.LOWERED)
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

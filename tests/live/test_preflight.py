"""Slurm is asked before a job is planned and before a victim is touched, so nobody is preempted in vain."""

import re

import pytest
from cluster import Nodes, Spec, wait_until
from cluster.host import USER
from live import RECLAIM, clear, field, flavor, nodes_of, policy, queue, run_job, wait_reason

NODE = "--gres=gpu:8"
QUOTAS = {"owner": 24, "guest": 0, "graced": 0}
SPEC = Spec(
    nodes=[Nodes("b", 1, {"a100": 8}, options="TmpDisk=1000"), Nodes("a", 2, {"a100": 8})],
    partitions={"owner": "MaxTime=240", "guest": "", "graced": "GraceTime=600", "open": ""},
    policy=policy(
        flavor("a100"),
        *(queue(name, {"a100": n}, cohortName="all", preemption=RECLAIM) for name, n in QUOTAS.items()),
    ),
    settings={"KillWait": "1", "Licenses": "solver:1", "SchedulerParameters": "bf_interval=-1"},
)


def fill(cluster, partition):
    """A borrower on each node, which outlives a warning."""
    script = "trap '' TERM; touch up.$SLURM_JOB_ID; exec sleep 3600"
    jobs = [cluster.sbatch(f"-p {partition} {NODE} -w {node}", script) for node in ("b01", "a01", "a02")]
    wait_until(lambda: all((cluster.dir / f"work/up.{job}").exists() for job in jobs), "the borrowers")
    return jobs


def victims(cluster, jobs):
    known = cluster.jobs()
    return [job for job in jobs if "preempted=" in known[job].system_comment]


@pytest.fixture
def reserve(cluster):
    yield lambda options: cluster.run(f"scontrol create reservation=mine duration=600 {options}")
    clear(cluster)
    wait_until(lambda: cluster.attempt("scontrol delete reservation=mine").returncode == 0, "the deletion")


def test_a_job_starts_in_the_partition_that_is_open_to_it(cluster):
    assert cluster.job(run_job(cluster, f"-p owner,guest -t 300 {NODE}")).partition == "guest"


def test_the_quota_of_a_closed_partition_preempts_nobody(cluster):
    borrowers = fill(cluster, "guest")
    wait_reason(cluster, cluster.sbatch(f"-p guest,owner -t 300 {NODE}"), "CohortQuota")
    assert victims(cluster, borrowers) == []


def test_only_a_node_that_suits_the_job_is_cleared(cluster):
    borrowers = fill(cluster, "guest")
    assert nodes_of(cluster, run_job(cluster, f"-p owner --tmp=500 {NODE}")) == ["b01"]
    assert victims(cluster, borrowers) == borrowers[:1]


def test_nobody_is_preempted_for_a_deadline_that_the_grace_time_would_miss(cluster):
    borrowers = fill(cluster, "graced")
    job = cluster.sbatch(f"-p owner -t 1 --deadline=now+5minutes {NODE}")
    wait_reason(cluster, job, "CohortRoom: preempting would take it past its deadline")
    assert victims(cluster, borrowers) == []


def test_a_promised_start_counts_against_a_licence(cluster):
    borrowers = fill(cluster, "graced")
    first, second = (cluster.sbatch(f"-p owner --licenses=solver {NODE}") for _ in range(2))
    wait_reason(cluster, first, "CohortPreempting")
    wait_reason(cluster, second, "Licenses")
    assert len(victims(cluster, borrowers)) == 1


def test_a_job_without_a_queue_does_not_take_a_preemptors_licence(cluster):
    borrowers = fill(cluster, "graced")
    owner = cluster.sbatch(f"-p owner --licenses=solver {NODE}")
    wait_reason(cluster, owner, "CohortPreempting")
    assert cluster.attempt("srun -p open --immediate --licenses=solver true").returncode != 0
    cluster.run("srun -p open --immediate true")
    cluster.run(["scancel", "--signal=KILL", *victims(cluster, borrowers)])
    cluster.wait_state(owner, "RUNNING")


def test_a_promised_start_counts_against_an_arrays_throttle(cluster):
    borrowers = fill(cluster, "graced")
    array = cluster.sbatch(f"-p owner --array=1-3%1 {NODE}")
    wait_reason(cluster, f"{array}_1", "CohortPreempting")
    wait_reason(cluster, f"{array}_3", "JobArrayTaskLimit")
    assert len(victims(cluster, borrowers)) == 1


def test_a_magnetic_reservation_draws_a_job(cluster, reserve):
    reserve(f"start=now nodes=a02 users={USER} flags=magnetic")
    job = run_job(cluster, f"-p owner -t 5 {NODE}")
    assert (nodes_of(cluster, job), field(cluster, job, "Reservation")) == (["a02"], "mine")


def test_before_maintenance_a_long_job_waits_and_a_flexible_one_is_cut_to_fit(cluster, reserve):
    reserve(f"start=now+2hours nodes=ALL flags=maint users={USER}")
    long = cluster.sbatch(f"-p guest -t 1-0 {NODE}")
    flexible = run_job(cluster, f"-p guest -t 1-0 --time-min=30 {NODE}")
    assert field(cluster, flexible, "TimeLimit") in ("1:58:00", "1:59:00", "2:00:00")
    assert "never" not in wait_reason(cluster, long, "Cohort|ReqNodeNotAvail")
    end = re.search(r"EndTime=(\S+)", cluster.run("scontrol show reservation mine"))[1]
    wait_until(lambda: field(cluster, long, "StartTime") == end, "the expected start")

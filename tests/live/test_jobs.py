"""Arrays, heterogeneous jobs, what Slurm holds back, and jobs that change."""

import time

import pytest
from cluster import Nodes, Spec, wait_until
from live import RECLAIM, field, flavor, nodes_of, policy, queue, run_job, running, wait_reason

NODE = "--gres=gpu:8"
SPEC = Spec(
    nodes=[Nodes("a", 6, gpus={"a100": 8})],
    partitions={"vision": "QOS=research", "speech": "QOS=research", "alone": "", "open": ""},
    policy=policy(
        flavor("a100"),
        queue("vision", {"a100": 16}, preemption=RECLAIM),
        queue("speech", {"a100": 16}, preemption=RECLAIM),
        queue("alone", {"a100": 16}),
    ),
    settings={"Licenses": "solver:1", "SchedulerParameters": "bf_interval=1"},
    requeue_delay=5,
)


def test_an_array_runs_as_many_tasks_as_its_quota_allows(cluster):
    array = cluster.sbatch(f"-p alone --array=1-5 {NODE}")
    later = cluster.sbatch(f"-p alone {NODE}")
    cluster.wait_state([f"{array}_1", f"{array}_2"], "RUNNING")
    wait_reason(cluster, f"{array}_3", "CohortQuota")

    cluster.run(["scancel", f"{array}_1", f"{array}_2"])

    cluster.wait_state([f"{array}_3", f"{array}_4"], "RUNNING")
    wait_reason(cluster, later, "CohortQuota")


def test_a_throttled_array_preempts_only_for_the_tasks_that_may_run(cluster):
    cluster.sbatch(f"-p vision --array=1-4 {NODE}")
    wait_until(lambda: len(running(cluster)) == 4, "the borrowers")
    array = cluster.sbatch(f"-p speech --array=1-3%1 {NODE}")
    for task in (1, 2, 3):
        cluster.wait_state(f"{array}_{task}", "RUNNING")
        assert sorted(job.partition for job in running(cluster)) == ["speech"] + ["vision"] * 3
        cluster.run(f"scancel {array}_{task}")


def test_a_heterogeneous_job_starts_whole_or_not_at_all(cluster):
    blocker = run_job(cluster, f"-p alone {NODE}")
    job = cluster.sbatch("-p alone --gres=gpu:6 : -p alone --gres=gpu:4")
    parts = [f"{job}+0", f"{job}+1"]
    wait_reason(cluster, parts[1], "CohortQuota")
    run_job(cluster, "-p vision --gres=gpu:1")
    assert [cluster.job(part).state for part in parts] == ["PENDING"] * 2

    cluster.run(f"scancel {blocker}")

    cluster.wait_state(parts, "RUNNING")
    wait_reason(
        cluster, cluster.sbatch(f"-p alone {NODE}"), "CohortQuota: needs 8 gres/gpu of a100; 6 available"
    )


def test_a_heterogeneous_job_reclaims_and_may_mix_partitions(cluster):
    cluster.sbatch(f"-p vision --array=1-4 {NODE}")
    wait_until(lambda: len(running(cluster)) == 4, "the borrowers")
    job = cluster.sbatch("-p open -n1 : -p speech --gres=gpu:2 : -p speech --gres=gpu:2")
    cluster.wait_state([f"{job}+{part}" for part in range(3)], "RUNNING")
    assert sum(job.partition == "vision" for job in running(cluster)) == 3


@pytest.mark.parametrize("partitions", ["alone,vision", "vision,alone", "alone,open"])
def test_a_job_with_several_partitions_starts_where_there_is_quota(cluster, partitions):
    run_job(cluster, f"-p alone -N2 {NODE}")
    job = run_job(cluster, f"-p {partitions} {NODE}")
    assert cluster.job(job).partition != "alone"
    assert field(cluster, job, "Partition") in partitions


@pytest.mark.parametrize(
    "option, reason, release",
    [
        ("--hold", "JobHeldUser", "scontrol release {job}"),
        ("--dependency=afterany:{first}", "Dependency", "scancel {first}"),
        ("--begin=now+1hour", "BeginTime", "scontrol update JobId={job} StartTime=now+2"),
        ("--licenses=solver", "Licenses", "scancel {first}"),
    ],
)
def test_a_job_that_slurm_holds_back_takes_no_quota_and_preempts_nobody(cluster, option, reason, release):
    first = run_job(cluster, "-p open --licenses=solver")
    job = cluster.sbatch(f"-p speech -N2 {NODE} {option.format(first=first)}")
    borrower = run_job(cluster, f"-p vision -N4 {NODE}")
    wait_reason(cluster, job, reason)
    assert cluster.job(borrower).state == "RUNNING"

    cluster.run(release.format(job=job, first=first))

    cluster.wait_state(job, "RUNNING")


def test_reservations_narrow_the_nodes_and_the_quota_still_counts(cluster):
    user = cluster.run("id -un").strip()
    cluster.run(f"scontrol create ReservationName=demo Nodes=a[01-04] Start=now Duration=60 Users={user}")
    inside = run_job(cluster, f"-p alone --reservation=demo -t10 -N2 {NODE}")
    assert set(nodes_of(cluster, inside)) < {"a01", "a02", "a03", "a04"}
    over = cluster.sbatch(f"-p alone --reservation=demo -t10 {NODE}")
    wait_reason(cluster, over, "CohortQuota")
    assert nodes_of(cluster, run_job(cluster, f"-p vision -N2 {NODE}")) == ["a05", "a06"]
    outside = cluster.sbatch(f"-p speech {NODE}")
    wait_reason(cluster, outside, "Cohort|Resources|ReqNodeNotAvail")

    cluster.run(["scancel", inside, over])
    wait_until(lambda: cluster.attempt("scontrol delete reservation=demo").returncode == 0, "the reservation")

    cluster.wait_state(outside, "RUNNING")


def test_a_pending_job_that_is_updated_is_planned_again(cluster):
    run_job(cluster, f"-p alone {NODE}")
    smaller, moved = (cluster.sbatch(f"-p alone -N2 {NODE}") for _ in range(2))
    wait_reason(cluster, moved, "CohortQuota")
    # Without slurmdbd, Slurm answers a change of partition with whatever errno its thread last saw.
    wait_until(lambda: cluster.attempt(f"scontrol update JobId={moved} Partition=speech").returncode == 0)
    cluster.run(f"scontrol update JobId={smaller} Gres=gpu:4")
    cluster.wait_state([smaller, moved], "RUNNING")


def test_nice_orders_a_queue(cluster):
    blocker = run_job(cluster, f"-p alone -N2 {NODE}")
    polite, plain = (cluster.sbatch(f"-p alone -N2 {NODE} --nice={nice}") for nice in (10, 0))
    cluster.run(f"scancel {blocker}")
    cluster.wait_state(plain, "RUNNING")
    wait_reason(cluster, polite, "CohortQuota")


def test_a_job_that_shrinks_gives_back_quota(cluster):
    job = run_job(cluster, f"-p alone -N2 {NODE}")
    waiting = cluster.sbatch(f"-p alone {NODE}")
    wait_reason(cluster, waiting, "CohortQuota")
    cluster.run(f"scontrol update JobId={job} NumNodes=1")
    cluster.wait_state(waiting, "RUNNING")
    wait_reason(cluster, cluster.sbatch("-p alone --gres=gpu:1"), "CohortQuota: .* 0 available")


def test_a_suspended_job_keeps_its_quota(cluster):
    job = run_job(cluster, f"-p alone -N2 {NODE}")
    cluster.run(f"scontrol suspend {job}")
    waiting = cluster.sbatch("-p alone --gres=gpu:1")
    wait_reason(cluster, waiting, "CohortQuota: .* 0 available")
    cluster.run(f"scontrol resume {job}")
    cluster.run(f"scancel {job}")
    cluster.wait_state(waiting, "RUNNING")


def test_a_requeued_job_gives_back_its_quota_and_queues_again(cluster):
    job = run_job(cluster, f"-p alone -N2 {NODE}")
    waiting = cluster.sbatch(f"-p alone {NODE}")
    cluster.run(f"scontrol requeue {job}")
    cluster.wait_state(waiting, "RUNNING")
    wait_reason(cluster, job, "CohortQuota: needs 16 gres/gpu of a100; 8 available")
    assert cluster.job(job).system_comment == "(null)"


def test_estimates_take_the_quota_into_account(cluster):
    job = run_job(cluster, f"-p alone -N2 -t60 {NODE}")
    end = field(cluster, job, "EndTime")

    def estimate(partition):
        words = cluster.attempt(f"sbatch --test-only -p {partition} -t5 {NODE} --wrap true").stderr.split()
        return words[words.index("at") + 1]

    assert estimate("alone") == end
    assert estimate("vision") <= time.strftime("%Y-%m-%dT%H:%M:%S")
    waiting = cluster.sbatch(f"-p alone -t5 {NODE}")
    wait_until(lambda: cluster.run(f"squeue --start -h -j {waiting} -o %S").strip() == end, "the start time")

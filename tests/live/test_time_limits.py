"""Quota and nodes are held for a large job, and shorter jobs use them meanwhile."""

from cluster import Nodes, Spec
from live import RECLAIM, field, flavor, nodes_of, policy, queue, run_job, settings, wait_reason

NODE = "--gres=gpu:8"
QUEUES = (
    flavor("a100"),
    queue("vision", {"a100": 16}, preemption=RECLAIM),
    queue("speech", {"a100": 16}, preemption=RECLAIM),
)
SPEC = Spec(
    nodes=[Nodes("a", 4, gpus={"a100": 8})],
    partitions={"vision": "QOS=research", "speech": "QOS=research", "open": ""},
    topology="SwitchName=r1 Nodes=a[01-02]\nSwitchName=r2 Nodes=a[03-04]\nSwitchName=top Switches=r[1-2]\n",
    policy=policy(*QUEUES),
    settings={"SchedulerParameters": "bf_interval=1"},
)


def test_a_large_job_does_not_starve_behind_small_ones_of_its_queue(cluster):
    run_job(cluster, f"-p speech -N2 -t600 {NODE}")
    first = run_job(cluster, f"-p vision -t30 {NODE}")
    large = cluster.sbatch(f"-p vision -N2 -t60 {NODE}")
    long = cluster.sbatch("-p vision -t60 --gres=gpu:1")
    wait_reason(cluster, long, f"CohortHeld: .*{large}")
    short = run_job(cluster, "-p vision -t10 --gres=gpu:1")

    cluster.run(["scancel", first, short])

    cluster.wait_state(large, "RUNNING")
    assert cluster.job(long).state == "PENDING"


def test_held_quota_is_lent_to_a_job_that_can_be_reclaimed(cluster):
    cluster.reconfigure(
        policy=policy(
            QUEUES[0],
            queue("vision", {"a100": 16}, preemption=RECLAIM, queueingStrategy="StrictFIFO"),
            queue("speech", {"a100": 0}),
        )
    )
    first = run_job(cluster, f"-p vision -t30 {NODE}")
    large = cluster.sbatch(f"-p vision -N2 -t60 {NODE}")
    wait_reason(cluster, large, "Cohort")
    borrower = run_job(cluster, f"-p speech -t600 {NODE} --nice=1")

    cluster.run(f"scancel {first}")

    cluster.wait_state(large, "RUNNING")
    assert cluster.job(borrower).state == "PENDING"


def test_a_rack_is_held_for_a_job_that_needs_a_whole_one(cluster):
    soon = run_job(cluster, "-p open -t30 --gres=gpu:1 -w a01")
    run_job(cluster, "-p open -t600 --gres=gpu:8 -w a03")
    run_job(cluster, "-p open -t600 --gres=gpu:8 -w a04")
    large = cluster.sbatch(f"-p vision -N2 -t60 --switches=1@60 {NODE}")
    wait_reason(cluster, large, "CohortTopology")

    long = [cluster.sbatch(f"-p {partition} -t60 --gres=gpu:1") for partition in ("speech", "open")]
    short = [run_job(cluster, f"-p {partition} -t10 --gres=gpu:1") for partition in ("speech", "open")]
    wait_reason(cluster, long[0], "CohortHeld")
    assert cluster.job(long[1]).state == "PENDING"

    cluster.run(["scancel", soon, *short])

    cluster.wait_state(large, "RUNNING")
    assert nodes_of(cluster, large) == ["a01", "a02"]


def test_switches_is_required_only_until_its_time_is_up(cluster):
    for node in ("a01", "a03"):
        run_job(cluster, f"-p open {NODE} -w {node}")
    job = cluster.sbatch(f"-p vision -N2 --switches=1@0:05 {NODE}")
    cluster.wait_state(job, "RUNNING")
    assert field(cluster, job, "StartTime") > field(cluster, job, "SubmitTime")


def test_an_owner_waits_for_a_borrower_that_is_about_to_end(cluster):
    cluster.reconfigure(policy=policy(*QUEUES, settings(reclaimPatience="10:00")))
    run_job(cluster, f"-p vision -N3 -t600 {NODE}")
    ending = run_job(
        cluster, f"-p vision -t5 {NODE} --nice=1", script="until [ -e done ]; do sleep 0.2; done"
    )
    owner = cluster.sbatch(f"-p speech {NODE}")
    wait_reason(cluster, owner, f"CohortPreempting: waits for job {ending} to reach its time limit")
    rival = cluster.sbatch(f"-p vision {NODE}")

    (cluster.dir / "work/done").touch()

    cluster.wait_state(owner, "RUNNING")
    assert [cluster.job(job).state for job in (ending, rival)] == ["COMPLETED", "PENDING"]

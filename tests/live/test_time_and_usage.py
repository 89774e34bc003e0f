"""What changes with time alone: loans, and the histories that a controller hands on."""

import json
import time
from datetime import datetime, timezone

from cluster import Nodes, Spec, wait_until
from live import FAIR_SHARING, RECLAIM, clear, flavor, policy, queue, run_job, settings
from live import wait_log, wait_reason

NODE = "--gres=gpu:8"
QUEUES = [
    flavor("a100"),
    queue("owner", {"a100": 8}, cohortName="all", preemption=RECLAIM),
    queue("a", {"a100": 0}, cohortName="all"),
    queue("b", {"a100": 0}, cohortName="all"),
]
SPEC = Spec(
    nodes=[Nodes("n", 1, {"a100": 8})],
    partitions={"owner": "", "a": "", "b": ""},
    policy=policy(*QUEUES, FAIR_SHARING, settings(usageHalfLife="10")),
    settings={"SlurmctldTimeout": "5", "SchedulerParameters": "bf_interval=2"},
    backup=True,
    requeue_delay=5,
)


def start_time(cluster, job):
    return int(cluster.run(f"squeue --noheader --jobs={job} --format=%S", env={"SLURM_TIME_FORMAT": "%s"}))


def saved_history(cluster):
    path = cluster.dir / "state/cohort_usage"
    return json.loads(path.read_text().partition("\n")[2]) if path.exists() else {"queues": {}}


def first_to_start(cluster):
    """Of a job of a, and a later one of b. Both are then cancelled."""
    blocker = run_job(cluster, f"-p owner {NODE}")
    jobs = {name: cluster.sbatch(f"-p {name} {NODE}") for name in "ab"}
    for job in jobs.values():
        wait_reason(cluster, job, "CohortQuota")
    cluster.run(["scancel", blocker])
    [first] = wait_until(
        lambda: [name for name, job in jobs.items() if cluster.job(job).state == "RUNNING"], "a start"
    )
    clear(cluster)
    return first


def test_a_loan_begins_and_ends_on_the_clock(cluster):
    start = int(time.time()) + 6
    times = {
        name: datetime.fromtimestamp(start + seconds, timezone.utc).isoformat()
        for name, seconds in {"start": 0, "end": 6}.items()
    }
    terms = {"from": "owner", "to": "a", "flavor": "a100", "resources": {"gres/gpu": 8}, **times}
    loan = {"apiVersion": "slurm-cohort/v1", "kind": "Loan", "metadata": {"name": "week"}, "spec": terms}
    cautious = queue("a", {"a100": {"nominalQuota": 0, "borrowingLimit": 0}}, cohortName="all")
    cluster.reconfigure(policy=policy(*QUEUES[:2], cautious, loan))
    lent = run_job(cluster, f"-p a {NODE}")
    assert start_time(cluster, lent) >= start
    owner = run_job(cluster, f"-p owner {NODE}")
    assert start_time(cluster, owner) >= start + 6
    assert cluster.job(lent).restarts == "1"


def test_histories_survive_a_takeover_and_a_damaged_file_costs_only_them(cluster):
    run_job(cluster, f"-p a {NODE}")
    wait_until(lambda: saved_history(cluster)["queues"].get("a", 0) > 10, "the history to be saved", 60)
    clear(cluster)
    cluster.kill_controller()
    wait_until(lambda: "Running as primary controller" in cluster.log("backup"), "the takeover")
    clear(cluster)
    assert first_to_start(cluster) == "b"
    assert json.loads(cluster.run("scohort dump"))["history"]["queues"]["a"] > 1

    cluster.stop_controller("backup")
    path = cluster.dir / "state/cohort_usage"
    path.write_text(path.read_text()[:-5])
    cluster.start_controller()
    wait_log(cluster, "cohort_usage:1: the file is damaged")
    assert first_to_start(cluster) == "a"

"""scohort report and why against slurmdbd: jobs that really ran, across a change of policy and a restart."""

import json
import time

import pytest
from cluster import Nodes, Spec, wait_until
from live import RECLAIM, clear, flavor, policy, queue, run_job

NODE = "--gres=gpu:8"


def owning(vision, speech):
    quotas = {"vision": vision, "speech": speech}
    queues = (queue(name, {"a100": n}, cohortName="all", preemption=RECLAIM) for name, n in quotas.items())
    return policy(flavor("a100"), *queues)


SPEC = Spec(
    nodes=[Nodes("n", 2, {"a100": 8})],
    partitions={"vision": "", "speech": ""},
    policy=owning(8, 8),
    accounting=True,
    settings={"MinJobAge": "2"},
)


def ask(cluster, arguments):
    return json.loads(cluster.run(f"scohort {arguments} --json"))


def let_seconds_pass(count):
    until = int(time.time()) + count
    wait_until(lambda: time.time() >= until, "the clock")


def recorded_runs(cluster):
    """Each as (partition, start, end), or nothing while one has not ended."""
    text = cluster.run("sacct -aXDnP -S now-1hour -o Partition,Start,End", env={"SLURM_TIME_FORMAT": "%s"})
    runs = [row.split("|") for row in text.splitlines()]
    runs = [(name, start, end) for name, start, end in runs if start.isdigit() and start != end]
    return [] if "Unknown" in [end for *_, end in runs] else [(name, int(a), int(b)) for name, a, b in runs]


@pytest.fixture(scope="module")
def history(module_cluster):
    """vision borrows, is preempted for speech, and then loses its quota to speech while both run."""
    cluster = module_cluster
    run_job(cluster, f"-p vision {NODE} -J 'a|b'")
    let_seconds_pass(2)
    run_job(cluster, f"-p vision {NODE}")
    let_seconds_pass(2)
    owner = run_job(cluster, f"-p speech {NODE}")
    victim = next(job.id for job in cluster.jobs().values() if job.restarts == "1")
    cluster.run(["scancel", victim])
    let_seconds_pass(2)
    cluster.restart_controller(policy=owning(4, 12))
    wait_until(lambda: cluster.run("scohort -nP -p speech -o Quota") == "12\n", "the new policy")
    let_seconds_pass(3)
    clear(cluster)
    wait_until(lambda: len(recorded_runs(cluster)) == 3, "the database to have the ends", 60)
    lines = (cluster.dir / "state/cohort_history").read_text().splitlines()
    first, second = (int(line.split("\t")[1]) for line in lines if line.startswith("policy"))
    return {"victim": victim, "owner": owner, "first": first, "second": second}


def test_the_hours_are_those_of_the_jobs_that_ran(module_cluster, history):
    runs = recorded_runs(module_cluster)
    start, end = history["first"], max(end for *_, end in runs)
    expected = {name: dict.fromkeys(("quota", "own", "borrowed", "lent"), 0) for name in ("vision", "speech")}
    for now in range(start, end):
        quotas = {"vision": 8, "speech": 8} if now < history["second"] else {"vision": 4, "speech": 12}
        for name, other in (("vision", "speech"), ("speech", "vision")):
            use = sum(8 for partition, since, until in runs if partition == name and since <= now < until)
            expected[name]["quota"] += quotas[name]
            expected[name]["own"] += min(use, quotas[name])
            expected[name]["borrowed"] += max(use - quotas[name], 0)
            expected[other]["lent"] += max(use - quotas[name], 0)
    _, since, until = min(runs, key=lambda run: run[2])
    expected["vision"]["lost"], expected["speech"]["lost"] = 8 * (until - since), 0

    rows = ask(module_cluster, f"report --start {start} --end {end}")["rows"]
    seconds = {
        row["name"]: {key: round(3600 * row[f"{key}Hours"]) for key in expected["vision"]} for row in rows
    }
    assert seconds == expected
    assert {row["name"]: row["preemptions"] for row in rows} == {"vision": 1, "speech": 0}
    assert expected["vision"]["borrowed"] > 0 and start < history["second"] < end


def test_an_export_gives_what_the_database_gives(module_cluster, history):
    fields = "JobID,JobName,Partition,User,Submit,Eligible,Start,End,AllocTRES,NodeList,State,AdminComment"
    (module_cluster.dir / "work/runs").write_text(module_cluster.run(f"sacct -aXDP -S now-1hour -o {fields}"))
    report = f"report --by User --start {history['first']} --end {int(time.time())}"
    (row,) = ask(module_cluster, report)["rows"]
    assert ask(module_cluster, f"{report} --trace runs")["rows"] == [row]


def test_why_remembers_a_preemption_that_slurmctld_has_forgotten(module_cluster, history):
    wait_until(lambda: history["victim"] not in module_cluster.jobs(), "MinJobAge to pass", 120)
    (job,) = ask(module_cluster, f"why {history['victim']}")["jobs"]
    (run,) = job["runs"]
    assert run["start"] <= run["preempted"].pop("time") <= run["end"]
    assert run["preempted"] == {"cause": "InCohortReclamation", "by": int(history["owner"]), "for": "speech"}
    assert f"for job {history['owner']} of speech" in module_cluster.run(f"scohort why {history['victim']}")

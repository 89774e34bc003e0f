"""Runs a short workload on a private cluster, and compares it with scohort simulate's replay of its history.

    PYTHONPATH=contrib python3 tests/bench/simulator_check.py
"""

import argparse
import json
import random
import statistics
import time
from dataclasses import dataclass

from cluster import Cluster, Nodes, Spec, wait_until
from sites import cohort_policy, gpu_request, racks

TEAMS = ["vision", "speech", "robotics", "genomics"]
NODES = Nodes("n", 16, gpus={"a100": 8})
CREDENTIAL_LIFE = 10  # Slurm keeps a requeued job waiting one second longer than this.
COLUMNS = "JobID,Partition,Submit,Start,End,Elapsed,Timelimit,NNodes,AllocTRES,State"
SACCT = f"sacct -a -D -P -S now-1days -o {COLUMNS}"


@dataclass(frozen=True)
class Run:
    job: str
    submit: int
    start: int
    end: int
    preempted: bool


def submit_workload(cluster: Cluster, seconds: int, seed: int) -> None:
    """The teams take turns at a burst of work, so that each borrows and is reclaimed from."""
    draw = random.Random(seed)
    begin = time.monotonic()
    for second in range(0, seconds, 3):
        time.sleep(max(0.0, begin + second - time.monotonic()))
        busy = TEAMS[second * len(TEAMS) // seconds]
        team = busy if draw.random() < 0.7 else draw.choice(TEAMS)
        request = f"-p {team} {gpu_request(draw.choice([1, 2, 4, 8, 8, 8, 16, 16]))}"
        cluster.sbatch(request, script=f"exec sleep {draw.randint(30, 90)}")


def live_runs(sacct: str) -> list[Run]:
    rows = (line.split("|") for line in sacct.splitlines()[1:])
    return [
        Run(row[0], int(row[2]), int(row[3]), int(row[4]), row[-1] != "COMPLETED")
        for row in rows
        if "." not in row[0] and row[3].isdigit()
    ]


def simulated_runs(cluster: Cluster, sacct: str) -> list[Run]:
    (cluster.dir / "jobs.sacct").write_text(sacct)
    (cluster.dir / "state.json").write_text(cluster.run("scohort dump"))
    files = (
        "--policy cohort.yaml --state state.json --topology topology.conf --trace jobs.sacct --log runs.jsonl"
    )
    cluster.run(f"scohort simulate {files} --requeue-delay {CREDENTIAL_LIFE + 1}", cwd=cluster.dir)
    lines = map(json.loads, (cluster.dir / "runs.jsonl").read_text().splitlines())
    return [Run(str(run["job"]), run["submit"], run["start"], run["end"], run["preempted"]) for run in lines]


def delays(runs: list[Run]) -> dict[str, int]:
    submitted = {run.job: run.submit for run in sorted(runs, key=lambda run: -run.submit)}
    return {run.job: run.start - submitted[run.job] for run in runs if not run.preempted}


def figures(runs: list[Run]) -> dict[str, float]:
    waits = delays(runs).values()
    return {
        "jobs": len(waits),
        "mean delay (s)": statistics.mean(waits),
        "longest delay (s)": max(waits),
        "preemptions": sum(run.preempted for run in runs),
        "last end (s)": max(run.end for run in runs) - min(run.submit for run in runs),
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seconds", type=int, default=240, help="how long jobs keep arriving")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    spec = Spec(
        nodes=[NODES],
        partitions=dict.fromkeys(TEAMS, ""),
        policy=cohort_policy(TEAMS, NODES.count, {}),
        topology=racks(NODES.names, 4),
        accounting=True,
        requeue_delay=CREDENTIAL_LIFE,
    )
    with Cluster(spec) as cluster:
        submit_workload(cluster, options.seconds, options.seed)
        wait_until(lambda: not cluster.run("squeue --noheader"), "the jobs to end", 1800)
        wait_until(lambda: "RUNNING" not in cluster.run(SACCT), "the accounts")
        sacct = cluster.run(SACCT, env={"SLURM_TIME_FORMAT": "%s"})
        live, simulated = live_runs(sacct), simulated_runs(cluster, sacct)

    print(f"{'':20}{'live':>8}{'simulated':>11}")
    for (label, real), modelled in zip(figures(live).items(), figures(simulated).values()):
        print(f"{label:20}{real:8.1f}{modelled:11.1f}")
    expected = delays(simulated)
    gaps = [abs(delay - expected[job]) for job, delay in delays(live).items()]
    print(f"{sum(gap <= 3 for gap in gaps)} of {len(gaps)} jobs started within 3 s of the simulated time")


if __name__ == "__main__":
    main()

"""Measures on a cluster of two nodes how soon an owner starts, and what a backlog of distinct shapes weighs.

    PYTHONPATH=contrib python3 tests/bench/small_benchmarks.py
"""

import re
import statistics
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

from cluster import Cluster, Nodes, Spec, wait_until
from sites import cohort_policy, gpu_request

TEAMS = ["owner", "borrower"]
RECLAIMS = 10
SHAPES = 20_000


def spec(plugins: bool, scheduler: str | None = None) -> Spec:
    return Spec(
        nodes=[Nodes("n", len(TEAMS), gpus={"a100": 8})],
        partitions=dict.fromkeys(TEAMS, ""),
        policy=cohort_policy(TEAMS, len(TEAMS), {}),
        plugins=plugins,
        settings={"SchedulerParameters": scheduler, "MaxJobCount": "100000"},
    )


def logged_at(cluster: Cluster, pattern: str) -> datetime:
    found = wait_until(lambda: re.search(rf"^\[(\S+)\] .*{pattern}", cluster.log(), re.MULTILINE), pattern)
    return datetime.fromisoformat(found[1])


def seconds_to_reclaim(cluster: Cluster) -> float:
    """From the owner's submission to its start, with no grace time and a victim that exits at once."""
    script = f"touch {cluster.dir}/began-$SLURM_JOB_ID; exec sleep 3600"
    borrowers = [cluster.sbatch(f"-p borrower {gpu_request(8)}", script=script) for _ in TEAMS]
    cluster.wait_state(borrowers, "RUNNING")
    for job in borrowers:
        wait_until((cluster.dir / f"began-{job}").exists, "the script to run")
    owner = cluster.sbatch(f"-p owner {gpu_request(8)}")
    wait = logged_at(cluster, f"Allocate JobId={owner} ") - logged_at(cluster, f"batch_job: JobId={owner} ")
    cluster.run(["scancel", owner, *borrowers])
    wait_until(lambda: not cluster.run("squeue --noheader"), "the jobs to end")
    return wait.total_seconds()


def megabytes_with_backlog(cluster: Cluster) -> float:
    cluster.wait_state([cluster.sbatch(f"-p {team} {gpu_request(8)}") for team in TEAMS], "RUNNING")
    requests = (
        f"-p {TEAMS[job % 2]} --gres=gpu:{1 << job % 4} -c{1 + job % 31} --mem={1000 + job} -t{1 + job % 977}"
        for job in range(SHAPES)
    )
    with ThreadPoolExecutor(4) as pool:
        last = list(pool.map(cluster.sbatch, requests))[-1]
    if cluster.spec.plugins:
        wait_until(lambda: cluster.job(last).reason.startswith("Cohort"), "the last job's reason")
    status = Path(f"/proc/{cluster.daemons['slurmctld'].pid}/status").read_text()
    return int(re.findall(r"RssAnon:\s+(\d+)", status)[0]) / 1000


def main() -> None:
    with Cluster(spec(plugins=True)) as cluster:
        waits = [seconds_to_reclaim(cluster) for _ in range(RECLAIMS)]
    print(f"An owner starts after {statistics.median(waits):.2f} s, at most {max(waits):.2f} s", flush=True)
    sizes = []
    for plugins in (False, True):
        with Cluster(spec(plugins, "defer")) as cluster:  # Or each sbatch waits for a pass.
            sizes.append(megabytes_with_backlog(cluster))
    stock, ours = sizes
    print(f"{SHAPES} distinct shapes: {ours:.0f} MB against {stock:.0f} MB, {ours / stock:.2f} times")


if __name__ == "__main__":
    main()

"""How long whole-rack jobs wait among small ones, in replays by each of the given scohort programs.

    python3 tests/bench/whole_racks.py build/scohort OTHER/scohort
"""

import argparse
import json
import random
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Iterator

from sites import KUEUE, queue, racks

RACKS, RACK_NODES, NODE_GPUS = 8, 18, 4
NODES = [f"n{number:03}" for number in range(RACKS * RACK_NODES)]
GPUS = len(NODES) * NODE_GPUS
HOUR = 3600
SMALL_SIZES = (1, 1, 2, 4, 4, 4, 8, 16)


def policy() -> str:
    """Quota never binds, and nobody is preempted."""
    settings = {"queues": [{"name": "racks", "defaultTopology": {"mode": "required", "level": "level0"}}]}
    manifests = [
        {"apiVersion": KUEUE, "kind": "ResourceFlavor", "metadata": {"name": "any"}},
        {"apiVersion": "slurm-cohort/v1", "kind": "Settings", "spec": settings},
        *(queue(name, GPUS) for name in ("small", "racks")),
    ]
    return "\n---\n".join(map(json.dumps, manifests)) + "\n"


def arrivals(
    draw: random.Random, sizes: tuple[int, ...], load: float, days: int
) -> Iterator[tuple[int, int, int]]:
    """The submit time, seconds and GPUs of jobs that last three hours on average."""
    rate = load * GPUS / (statistics.mean(sizes) * 3 * HOUR)
    time = 0.0
    while (time := time + draw.expovariate(rate)) < days * 24 * HOUR:
        yield int(time), 60 + int(draw.expovariate(1 / (3 * HOUR))), draw.choice(sizes)


def trace(seed: int, days: int, small_load: float, rack_load: float) -> str:
    draw = random.Random(seed)
    jobs = [(*job, "small") for job in arrivals(draw, SMALL_SIZES, small_load, days)]
    jobs += [(*job, "racks") for job in arrivals(draw, (RACK_NODES * NODE_GPUS,), rack_load, days)]
    lines = ["JobID|Partition|Submit|Start|ElapsedRaw|Timelimit|NNodes|AllocTRES|State"]
    for job, (time, seconds, gpus, partition) in enumerate(sorted(jobs), 1):
        submit, nodes = 1_700_000_000 + time, -(-gpus // NODE_GPUS)
        resources = f"cpu={gpus},gres/gpu={gpus},node={nodes}"
        lines.append(f"{job}|{partition}|{submit}|{submit}|{seconds}|UNLIMITED|{nodes}|{resources}|COMPLETED")
    return "\n".join(lines) + "\n"


def waits(scohort: Path, folder: Path) -> Iterator[tuple[str, float]]:
    """The queue of each job, and the minutes that it waited."""
    files = (
        "--policy cohort.yaml --state state.json --topology topology.conf --trace jobs.sacct --log runs.jsonl"
    )
    subprocess.run(
        [scohort.resolve(), "simulate", *files.split()], cwd=folder, check=True, stdout=subprocess.DEVNULL
    )
    for run in map(json.loads, (folder / "runs.jsonl").read_text().splitlines()):
        yield "racks" if len(run["gpus"]) == RACK_NODES else "small", (run["start"] - run["submit"]) / 60


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="+", type=Path)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--days", type=int, default=7)
    parser.add_argument("--small-load", type=float, default=0.1, help="as a part of all GPUs")
    parser.add_argument("--rack-load", type=float, default=0.55)
    arguments = parser.parse_args()
    state = {
        "now": 0,
        "jobs": [],
        "nodes": [{"name": name, "resources": {"cpu": 144, "gres/gpu": NODE_GPUS}} for name in NODES],
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "cohort.yaml").write_text(policy())
        (folder / "state.json").write_text(json.dumps(state))
        (folder / "topology.conf").write_text(racks(NODES, RACK_NODES))
        for scohort in arguments.programs:
            runs: list[tuple[str, float]] = []
            for seed in range(arguments.seeds):
                (folder / "jobs.sacct").write_text(
                    trace(seed, arguments.days, arguments.small_load, arguments.rack_load)
                )
                runs += waits(scohort, folder)
            for kind in ("racks", "small"):
                minutes = [wait for its, wait in runs if its == kind]
                tail = statistics.quantiles(minutes, n=20)[-1]
                mean = statistics.mean(minutes)
                print(f"{scohort} {kind}: {len(minutes)} jobs, mean {mean:.1f} min, 95% {tail:.0f} min")


if __name__ == "__main__":
    main()

"""Compares the victim orders on a trace, and on copies in which each partition's jobs are shifted in time.

    python3 tests/bench/victim_orders.py build/scohort FOLDER

The folder has state.json, topology.conf, jobs.sacct, fixed-quotas.yaml, and a cohort.yaml without Settings.
"""

import argparse
import csv
import json
import random
import subprocess
import tempfile
from collections import defaultdict
from datetime import datetime, timedelta
from pathlib import Path
from statistics import geometric_mean

SPECS = {
    "NewestFirst": "victimOrder: NewestFirst",
    "LeastLostWork": "victimOrder: LeastLostWork",
    "LeastDisruption": "victimOrder: LeastDisruption",
    "guaranteeLevel": "guaranteeLevel: node",
}
SETTINGS = "\n---\napiVersion: slurm-cohort/v1\nkind: Settings\nspec: {%s}\n"
LONGEST_SHIFT = 3 * 24 * 3600
COPIES = 5


def write_shifted(trace: Path, copy: Path, seed: int) -> Path:
    draw = random.Random(seed)
    shifts = defaultdict(lambda: timedelta(seconds=draw.randrange(LONGEST_SHIFT)))
    with trace.open() as source, copy.open("w") as target:
        rows = csv.DictReader(source, delimiter="|")
        writer = csv.DictWriter(target, rows.fieldnames, delimiter="|")
        writer.writeheader()
        for row in rows:
            submit = datetime.fromisoformat(row["Submit"]) + shifts[row["Partition"]]
            writer.writerow(row | {"Submit": submit.isoformat()})
    return copy


def replay(scohort: str, folder: Path, policy: Path, trace: Path) -> dict:
    command = [scohort, "simulate", "--json", "--policy", policy, "--trace", trace]
    command += ["--state", folder / "state.json", "--topology", folder / "topology.conf"]
    return json.loads(subprocess.check_output(command))["policies"][0]["overall"]


def print_row(name: str, runs: list[dict]) -> None:
    real = runs[0]
    delay = geometric_mean(run["delay"]["mean"] for run in runs)
    lost = geometric_mean(run["lostFraction"] for run in runs) if real["preemptions"] else 0
    print(
        f"{name:16} mean {real['delay']['mean']:.0f} s, p99 {real['delay']['p99']:.0f} s, "
        f"{real['preemptions']} preemptions, {real['lostFraction']:.2%} lost, "
        f"{real['denials']['count']} denials; "
        f"shifted {delay:.0f} s, {lost:.2%} lost, {sum(run['denials']['count'] for run in runs)} denials"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scohort")
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    trace = options.folder / "jobs.sacct"
    with tempfile.TemporaryDirectory() as work:
        traces = [trace] + [write_shifted(trace, Path(work, f"{seed}.sacct"), seed) for seed in range(COPIES)]
        policies = [options.folder / "fixed-quotas.yaml"] + [Path(work, f"{name}.yaml") for name in SPECS]
        for policy in policies[1:]:
            policy.write_text((options.folder / "cohort.yaml").read_text() + SETTINGS % SPECS[policy.stem])
        for policy in policies:
            runs = [replay(options.scohort, options.folder, policy, each) for each in traces]
            print_row(policy.stem, runs)


if __name__ == "__main__":
    main()

"""Soaks a private cluster with seeded jobs and faults, and checks Slurm's own output for broken promises."""

import argparse
import dataclasses
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from cluster import Cluster, CommandError, DaemonError, Spec, host

from . import site
from .run import Goal, Soak
from .snapshot import Violation


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("contrib/soak.sh", description=__doc__)

    def number(name: str, default: int, text: str) -> None:
        parser.add_argument(name, type=int, default=default, metavar="N", help=f"{text} (default: {default})")

    number("--seed", 1, "chooses the jobs and the faults")
    number("--jobs", 1000, "jobs to run")
    number("--crashes", 5, "times to kill slurmctld")
    number("--reclaim-time", 20, "seconds that an owner may wait")
    number("--patience", 300, "seconds in which the cluster has to come to rest")
    parser.add_argument("--by-account", action="store_true", help="queues are accounts, not partitions")
    parser.add_argument("--guarantee-level", choices=["none", "node"], default="none", help="(default: none)")
    parser.add_argument("--engine", type=Path, help="another cohort_engine.so, such as one with a sanitizer")
    return parser.parse_args()


def with_engine(spec: Spec, engine: Path, folder: Path) -> Spec:
    """The plugins load the engine that lies beside them. A sanitizer's runtime has to precede slurmctld."""
    for plugin in (host.BUILD / "plugin/.libs").glob("*.so"):
        shutil.copy(plugin, folder)
    shutil.copy(engine, folder / "cohort_engine.so")
    needed = set(re.findall(r"U __([at]san)_", subprocess.check_output(["nm", "-D", engine], text=True)))
    # A sanitizer looks for the C++ runtime's throw at start, and slurmctld is a C program.
    runtimes = [subprocess.getoutput(f"g++ -print-file-name=lib{name}.so") for name in [*needed, "stdc++"]]
    # Without the build's folder: Slurm would silently fall back on it if this engine failed to load.
    stock = host.plugin_path().rpartition(":")[2]
    return dataclasses.replace(
        spec,
        settings={**spec.settings, "PluginDir": f"{folder}:{stock}"},
        controller_env={
            "LD_PRELOAD": " ".join(runtimes),
            "ASAN_OPTIONS": "detect_leaks=0",
            "TSAN_OPTIONS": "detect_deadlocks=0",
        },
    )


def main() -> int:
    arguments = parse_arguments()
    policy = site.Policy(arguments.by_account, arguments.guarantee_level)
    spec = site.spec_of(policy)
    goal = Goal(
        arguments.seed, arguments.jobs, arguments.crashes, arguments.reclaim_time, arguments.patience, policy
    )

    def progress(jobs: int) -> None:
        if sys.stderr.isatty():
            print(f"{jobs} of {goal.jobs} jobs", end="\r", file=sys.stderr)

    with tempfile.TemporaryDirectory() as folder, Cluster(
        with_engine(spec, arguments.engine, Path(folder)) if arguments.engine else spec
    ) as cluster:
        try:
            figures = Soak(cluster, goal, progress).run()
        except (Violation, CommandError, DaemonError) as error:
            os.environ["KEEP_CLUSTER"] = "1"
            for kind in ("jobs", "nodes"):
                shown = cluster.attempt(f"scontrol --details show {kind}")
                (cluster.dir / f"log/{kind}.txt").write_text(shown.stdout)
            print(f"Failed: {error}\nThe logs are in {cluster.dir}/log.", file=sys.stderr)
            return 1
    for name, value in figures.items():
        print(f"{name:32}{value:>8}")
    return 0


sys.exit(main())

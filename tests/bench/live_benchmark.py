"""Measures the plugins against stock Slurm (cons_tres, multifactor, topology/tree and preempt/qos).

Two private clusters get the same jobs. While both are full, with their backlogs waiting, commands go to each
in turn, so that the machine's noise falls on both alike. Then each is emptied, and works on its backlog of
short jobs while the other's controller is paused. Its nodes then keep off the controller's cores, as they do
at a real site.

    PYTHONPATH=contrib python3 tests/bench/live_benchmark.py
"""

import argparse
import contextlib
import getpass
import os
import random
import re
import signal
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable, Iterator

from cluster import Cluster, Nodes, Spec, wait_until
from sites import cohort_policy, gpu_request, racks

LOCK_METRIC = "slurm_cohort_lock_hold"
TIMEOUT = 1200
BATCH = 25  # The backlog has this many jobs of each request.


@dataclass
class Contender:
    name: str
    cluster: Cluster
    fillers: list[str] = field(default_factory=list)
    samples: dict[str, list[float]] = field(default_factory=dict)
    figures: dict[str, float] = field(default_factory=dict)

    def time(self, label: str, action: Callable[[], object]) -> None:
        begin = time.perf_counter()
        action()
        self.samples.setdefault(label, []).append(1000 * (time.perf_counter() - begin))

    def submit(self, request: str) -> str:
        return self.cluster.sbatch(request, script="exec sleep 1", timeout=TIMEOUT)

    def signal_controller(self, number: int) -> None:
        os.kill(self.cluster.daemons["slurmctld"].pid, number)

    def controller_seconds(self) -> float:
        stat = Path(f"/proc/{self.cluster.daemons['slurmctld'].pid}/stat").read_text()
        user, system = stat.rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def controller_megabytes(self) -> float:
        status = Path(f"/proc/{self.cluster.daemons['slurmctld'].pid}/status").read_text()
        return int(re.findall(r"RssAnon:\s+(\d+)", status)[0]) / 1000

    def scheduler_pass(self) -> float:
        """The mean of Slurm's main scheduler, in ms."""
        return int(re.findall(r"Mean cycle: +(\d+)", self.cluster.run("sdiag", timeout=TIMEOUT))[0]) / 1000

    def counters(self) -> dict[str, int]:
        found = re.findall(r"Jobs (started|completed): +(\d+)", self.cluster.run("sdiag", timeout=TIMEOUT))
        return {name: int(count) for name, count in found}


def specs(node_count: int, teams: list[str]) -> dict[str, Spec]:
    nodes = Nodes("n", node_count, gpus={"a100": 8})
    policy = cohort_policy(teams, node_count, {"metricsFile": "@DIR@/cohort.prom"})
    common = {"MaxJobCount": "100000", "MessageTimeout": "100", "AccountingStorageEnforce": "limits,qos"}
    stock = {"PreemptType": "preempt/qos", "PreemptMode": "REQUEUE"}
    qos = [
        "add qos scavenger",
        "modify qos normal set Preempt=scavenger",
        f"modify user {getpass.getuser()} set QOS=normal,scavenger",
    ]
    return {
        name: Spec(
            nodes=[nodes],
            partitions=dict.fromkeys(teams, ""),
            policy=policy,
            topology=racks(nodes.names, 16),
            plugins=plugins,
            settings=common if plugins else common | stock,
            accounting=True,
            sacctmgr=qos,
        )
        for name, plugins in (("cohort", True), ("stock", False))
    }


def separate_cores(clusters: list[Cluster]) -> None:
    """Half of the cores go to the slurmds and their jobs, the rest to the other daemons and the commands."""
    cores = sorted(os.sched_getaffinity(0))
    for_nodes, for_others = cores[: len(cores) // 2], cores[len(cores) // 2 :]

    def pin(pid: int, allowed: list[int]) -> None:
        for thread in os.listdir(f"/proc/{pid}/task"):
            with contextlib.suppress(ProcessLookupError):
                os.sched_setaffinity(int(thread), allowed)

    pin(os.getpid(), for_others)
    for cluster in clusters:
        nodes = set(cluster.spec.nodes[0].names)
        for name, daemon in cluster.daemons.items():
            pin(daemon.pid, for_nodes if name in nodes else for_others)


def requests(teams: list[str]) -> Iterator[str]:
    """One in five is a scavenger, which stock Slurm may preempt."""
    draw = random.Random(1)
    while True:
        (gpus,) = draw.choices([1, 2, 4, 8, 16, 32], [30, 20, 20, 24, 4, 2])
        qos = "scavenger" if draw.random() < 0.2 else "normal"
        yield f"-p {draw.choice(teams)} --qos={qos} --time={draw.choice([10, 60, 240])} {gpu_request(gpus)}"


def fill(contender: Contender, teams: list[str], node_count: int, backlog: list[str]) -> None:
    """Gives every node a long job, and queues the backlog behind them."""
    cluster = contender.cluster
    for node in range(node_count):
        contender.fillers.append(cluster.sbatch(f"-p {teams[node % len(teams)]} --time=120 {gpu_request(8)}"))
    cluster.wait_state(contender.fillers, "RUNNING", timeout=TIMEOUT)
    with ThreadPoolExecutor(4) as pool:
        arrays = pool.map(contender.submit, (f"--array=0-{BATCH - 1} {request}" for request in backlog))
        # An update of some of its tasks gives each a record of its own, far sooner than sbatch would.
        updates = "".join(f"update JobId={array}_[1-{BATCH - 1}] Comment=split\n" for array in arrays)
    cluster.run("scontrol", input=updates, timeout=TIMEOUT)
    records = cluster.run("squeue --noheader --states=PENDING --Format=JobID").split()
    contender.figures["pending job records"] = len(records)
    contender.figures["controller memory (MB)"] = contender.controller_megabytes()


def probe(contender: Contender, request: str, phase: str, whole_queue: bool) -> None:
    cluster = contender.cluster
    contender.time(f"sbatch, {phase}", lambda: contender.submit(request))
    one_job = f"squeue -j {contender.fillers[0]}"
    contender.time(f"squeue -j, {phase}", lambda: cluster.attempt(one_job, timeout=TIMEOUT))
    if whole_queue:
        contender.time(f"squeue, {phase}", lambda: cluster.run("squeue", timeout=TIMEOUT))


def probe_in_turn(contenders: list[Contender], stream: Iterator[str], turns: int) -> None:
    before = [contender.controller_seconds() for contender in contenders]
    for turn in range(turns):
        request = next(stream)
        # A command suffers from the scheduler's pass that the one before it has set off.
        for contender in contenders if turn % 2 else reversed(contenders):
            probe(contender, request, "full", whole_queue=turn % 4 < 2)
            time.sleep(0.05)
    for contender, cpu in zip(contenders, before):
        used = contender.controller_seconds() - cpu
        contender.figures["controller CPU per probe, full (ms)"] = 1000 * used / turns


def drain(contender: Contender, probes: Iterator[str], seconds: float) -> None:
    """Frees every node, and measures how fast the backlog starts."""
    before, cpu, begin = contender.counters(), contender.controller_seconds(), time.monotonic()
    contender.cluster.popen(["scancel", *contender.fillers])
    turn = 0
    while time.monotonic() < begin + seconds:
        probe(contender, next(probes), "busy", whole_queue=turn % 4 == 0)
        turn += 1
        time.sleep(0.5)
    after, cpu, elapsed = contender.counters(), contender.controller_seconds() - cpu, time.monotonic() - begin
    started = after["started"] - before["started"]
    contender.figures["jobs started per second"] = started / elapsed
    contender.figures["jobs completed per second"] = (after["completed"] - before["completed"]) / elapsed
    contender.figures["controller CPU per start (ms)"] = 1000 * cpu / max(started, 1)
    contender.figures["Slurm's own pass, mean (ms)"] = contender.scheduler_pass()


def settle(contender: Contender) -> None:
    """Lets the last jobs end, so that they take no time from the other cluster."""
    cluster = contender.cluster
    closing = "".join(f"update PartitionName={name} State=DOWN\n" for name in cluster.spec.partitions)
    cluster.run("scontrol", input=closing, timeout=TIMEOUT)
    active = "squeue --noheader --states=RUNNING,COMPLETING"
    wait_until(lambda: not cluster.run(active, timeout=TIMEOUT).strip(), "the last jobs to end", TIMEOUT)
    contender.signal_controller(signal.SIGSTOP)


def print_table(ours: Contender, stock: Contender) -> None:
    """Prints what has been measured since the last table."""
    for contender in (ours, stock):
        for label, samples in contender.samples.items():
            contender.figures[f"{label}, median (ms)"] = statistics.median(samples)
            contender.figures[f"{label}, p90 (ms)"] = sorted(samples)[len(samples) * 9 // 10]
    print(f"{'':38}{stock.name:>10}{ours.name:>10}{'ratio':>8}")
    for label, theirs in stock.figures.items():
        mine = ours.figures[label]
        print(f"{label:38}{theirs:10.1f}{mine:10.1f}{mine / theirs if theirs else float('nan'):8.2f}")
    for contender in (ours, stock):
        contender.samples.clear()
        contender.figures.clear()


def lock_holds(cluster: Cluster) -> list[str]:
    path = cluster.dir / "cohort.prom"
    wait_until(path.exists, "the metrics")
    return [
        line for line in path.read_text().splitlines() if LOCK_METRIC in line and not line.startswith("#")
    ]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--nodes", type=int, default=256)
    parser.add_argument("--queues", type=int, default=50)
    parser.add_argument("--pending", type=int, default=10_000)
    parser.add_argument("--probes", type=int, default=100, help="commands timed on each full cluster")
    parser.add_argument("--seconds", type=float, default=120, help="how long each works on its backlog")
    options = parser.parse_args()
    teams = [f"team{number}" for number in range(options.queues)]
    stream = requests(teams)
    backlog = [next(stream) for _ in range(options.pending // BATCH)]

    with contextlib.ExitStack() as stack:
        contenders = [
            Contender(name, stack.enter_context(Cluster(spec)))
            for name, spec in specs(options.nodes, teams).items()
        ]
        pool = stack.enter_context(ThreadPoolExecutor(len(contenders)))
        print("filling both clusters", file=sys.stderr)
        list(pool.map(lambda each: fill(each, teams, options.nodes, backlog), contenders))
        probe_in_turn(contenders, stream, options.probes)
        ours, stock = contenders
        print_table(ours, stock)
        print(*lock_holds(ours.cluster), sep="\n", flush=True)
        separate_cores([each.cluster for each in contenders])
        for each in contenders:
            each.signal_controller(signal.SIGSTOP)
            stack.callback(each.signal_controller, signal.SIGCONT)
        for each in reversed(contenders):
            print(f"emptying {each.name}", file=sys.stderr)
            each.signal_controller(signal.SIGCONT)
            drain(each, requests(teams), options.seconds)
            settle(each)
        print_table(ours, stock)
        print(*lock_holds(ours.cluster), sep="\n")


if __name__ == "__main__":
    main()

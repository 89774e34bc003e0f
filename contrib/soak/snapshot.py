"""All jobs or nodes at one moment, as `scontrol --details show` prints them."""

import re
import time
from collections import Counter
from dataclasses import dataclass
from typing import Iterator

from cluster import Cluster

from .site import FLAVORS, UNQUEUED

HOLDING = ("RUNNING", "SUSPENDED", "CONFIGURING")
HELD = ("JobHeldUser", "JobHeldAdmin", "launch_failed_requeued_held")
Usage = Counter[tuple[str, str]]  # GPUs by partition and flavor


@dataclass(frozen=True)
class Job:
    id: str
    name: str  # One for each submission. Ids will not do: Slurm hands them out again after a crash.
    key: str  # The name, with the array task or the part.
    partition: str
    state: str
    reason: str
    restarts: int
    start: int  # 0 if unknown
    gpus: dict[str, set[int]]  # Device indices by node.

    @property
    def ended(self) -> bool:
        return self.state not in (*HOLDING, "PENDING", "COMPLETING")

    @property
    def held(self) -> bool:
        """By a user or after a failed launch. Any other priority of 0 would be our fault."""
        return self.state == "PENDING" and self.reason in HELD


@dataclass(frozen=True)
class Snapshot:
    time: float
    jobs: list[Job]

    def having(self, *states: str) -> list[Job]:
        return [job for job in self.jobs if job.state in states]

    def usage(self) -> Usage:
        return sum((usage_of(job) for job in self.having(*HOLDING)), Usage())


@dataclass(frozen=True)
class Node:
    name: str
    reason: str  # Why it is down or drained.
    gpus: set[int]  # In use.


def usage_of(job: Job) -> Usage:
    usage = Usage()
    for node, gpus in job.gpus.items() if job.partition != UNQUEUED else ():
        usage[job.partition, FLAVORS[node[0]]] += len(gpus)
    return usage


def _numbers(ranges: str) -> Iterator[int]:
    for part in ranges.split(","):
        first, _, last = part.partition("-")
        yield from range(int(first), int(last or first) + 1)


def _indices(devices: str) -> set[int]:
    return {index for ranges in re.findall(r"IDX:([-,\d]+)", devices) for index in _numbers(ranges)}


def _gpus(line: str) -> dict[str, set[int]]:
    gpus: dict[str, set[int]] = {}
    for hostlist, devices in re.findall(r" Nodes=(\S+) CPU_IDs=\S+ Mem=\d+ GRES=(\S*)", line):
        indices = _indices(devices)
        for prefix, ranges in re.findall(r"([a-z])\[?(\d[-,\d]*\d)", hostlist):
            gpus |= {f"{prefix}{number:02}": indices for number in _numbers(ranges)}
    return gpus


def _fields(line: str) -> dict[str, str]:
    return dict(re.findall(r"(\w+)=(\S*)", line))


def _job(line: str) -> Job:
    fields = _fields(line)
    task = fields.get("ArrayTaskId", "")
    return Job(
        id=f"{fields['ArrayJobId']}_{task}" if task.isdigit() else fields["JobId"],
        name=fields["JobName"],
        key=f"{fields['JobName']}/{task or fields.get('HetJobOffset', '')}",
        partition=fields["Partition"],
        state=fields["JobState"],
        reason=fields["Reason"],
        restarts=int(fields["Restarts"]),
        start=int(fields["StartTime"]) if fields["StartTime"].isdigit() else 0,
        gpus=_gpus(line) if fields["JobState"] in HOLDING else {},
    )


def take(cluster: Cluster) -> Snapshot:
    """It is one request to slurmctld, so the jobs are consistent with each other."""
    text = cluster.run("scontrol --details --oneliner show job", env={"SLURM_TIME_FORMAT": "%s"})
    return Snapshot(time.time(), [_job(line) for line in text.splitlines() if line.startswith("JobId=")])


def take_nodes(cluster: Cluster) -> list[Node]:
    rows = [_fields(line) for line in cluster.run("scontrol --details --oneliner show node").splitlines()]
    return [Node(row["NodeName"], row.get("Reason", ""), _indices(row["GresUsed"])) for row in rows if row]

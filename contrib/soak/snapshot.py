"""All jobs and nodes at one moment, as `scontrol --details show` prints them."""

import re
import time
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Iterator, Sequence

from cluster import Cluster

from .site import FLAVORS, SHARED_PARTITIONS, UNQUEUED

HOLDING = ("RUNNING", "SUSPENDED", "CONFIGURING")
HELD = ("JobHeldUser", "JobHeldAdmin", "launch_failed_requeued_held")
Usage = Counter[tuple[str, str]]  # GPUs by team and flavor


class Violation(Exception):
    """A promise is broken."""


@dataclass(frozen=True)
class Job:
    id: str
    name: str  # One for each submission. Ids will not do: Slurm hands them out again after a crash.
    key: str  # The name, with the array task or the part.
    team: str  # Or UNQUEUED.
    state: str
    reason: str
    restarts: int
    start: int  # 0 if unknown
    gpus: dict[str, set[int]]  # Device indices by node.
    record: str = ""  # The plain number, for an array's task too.
    submitted: int = 0
    end: int = 0
    is_part: bool = False  # Of a heterogeneous job.
    requeueable: bool = True
    request: tuple[str, int] = ("", 0)  # What --gpus=TYPE:COUNT says.
    # The last preemption, from the note in SystemComment.
    preempted_at: int = 0
    preempted_by: str = ""

    @property
    def has_started(self) -> bool:
        return self.state in (*HOLDING, "COMPLETING", "COMPLETED")

    @property
    def waits_to_begin(self) -> bool:
        return self.state == "PENDING" and self.restarts == 0 and not self.held

    @property
    def ended(self) -> bool:
        return self.state not in (*HOLDING, "PENDING", "COMPLETING")

    @property
    def held(self) -> bool:
        """By a user or after a failed launch. Any other priority of 0 would be our fault."""
        return self.state == "PENDING" and self.reason in HELD


@dataclass(frozen=True)
class Node:
    name: str
    reason: str  # Why it is down or drained.
    gpus: set[int]  # In use.


@dataclass(frozen=True)
class Snapshot:
    time: float
    jobs: list[Job]
    nodes: Sequence[Node] = ()

    def having(self, *states: str) -> list[Job]:
        return [job for job in self.jobs if job.state in states]

    @cached_property
    def usage(self) -> Usage:
        return sum((usage_of(job) for job in self.having(*HOLDING)), Usage())


def usage_of(job: Job) -> Usage:
    usage = Usage()
    for node, gpus in job.gpus.items() if job.team != UNQUEUED else ():
        usage[job.team, FLAVORS[node[0]]] += len(gpus)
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


def _time(text: str) -> int:
    return int(text) if text.isdigit() else 0


def _job(line: str) -> Job:
    fields = _fields(line)
    task = fields.get("ArrayTaskId", "")
    partition = fields["Partition"].split(",")[0]
    request = re.search(r"gpu:(\w+):(\d+)", fields.get("TresPerJob", ""))
    return Job(
        id=f"{fields['ArrayJobId']}_{task}" if task.isdigit() else fields["JobId"],
        name=fields["JobName"],
        key=f"{fields['JobName']}/{task or fields.get('HetJobOffset', '')}",
        team=fields["Account"] if partition in SHARED_PARTITIONS else partition,
        state=fields["JobState"],
        reason=fields["Reason"],
        restarts=int(fields["Restarts"]),
        start=_time(fields["StartTime"]),
        gpus=_gpus(line) if fields["JobState"] in HOLDING else {},
        record=fields["JobId"],
        submitted=_time(fields["SubmitTime"]),
        end=_time(fields["EndTime"]),
        is_part="HetJobOffset" in fields,
        requeueable=fields["Requeue"] != "0" and fields["BatchFlag"] != "0",
        request=(request[1], int(request[2])) if request else ("", 0),
        preempted_at=_time(fields.get("at", "")),
        preempted_by=fields.get("by", ""),
    )


def take(cluster: Cluster) -> Snapshot:
    """The jobs come in one request to slurmctld, so they are consistent with each other."""
    jobs = cluster.run("scontrol --details --oneliner show job", env={"SLURM_TIME_FORMAT": "%s"})
    now = time.time()
    nodes = map(_fields, cluster.run("scontrol --details --oneliner show node").splitlines())
    return Snapshot(
        now,
        [_job(line) for line in jobs.splitlines() if line.startswith("JobId=")],
        [Node(row["NodeName"], row.get("Reason", ""), _indices(row["GresUsed"])) for row in nodes if row],
    )

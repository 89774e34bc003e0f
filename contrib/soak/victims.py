"""A victim loses only time, and nobody is preempted in vain."""

import re
from dataclasses import dataclass, replace

from .site import GRACE_TIME, KILL_WAIT
from .snapshot import Job, Snapshot, Violation
from .workload import is_endless

# From the warning until the preemptor has its nodes, and Slurm has saved that.
SECONDS_AT_RISK = GRACE_TIME + KILL_WAIT + 5
CRASH = "crash"
EVERYBODY = "everybody"


@dataclass(frozen=True)
class Preemption:
    victim: str  # The id.
    preemptor: str  # The name, which the tasks of an array share.
    time: int


class Victims:
    def __init__(self, reclaim_time: float) -> None:
        self.seen: set[tuple[str, int]] = set()
        self.in_vain = 0  # Each is explained by a fault.
        self.lost_in_crashes: set[str] = set()
        self._reclaim_time = reclaim_time
        self._open: list[Preemption] = []
        self._faults: list[tuple[str, float, float]] = []
        self._names: dict[str, str] = {}
        self._last_starts: dict[str, int] = {}
        self._gave_up: set[str] = set()

    def excuse(self, subject: str, since: float, until: float) -> None:
        """A fault has struck a job of this name, or it was a CRASH or one that concerns EVERYBODY."""
        self._faults.append((subject, since, until))

    def see(self, snapshot: Snapshot) -> None:
        for job in snapshot.jobs:
            self._names[job.record] = job.name
            # A whole run may have passed between two snapshots.
            ran_at = job.start if job.has_started else job.preempted_at
            self._last_starts[job.name] = max(ran_at, self._last_starts.get(job.name, 0))
            if job.ended and (job.state == "CANCELLED" or job.name.endswith("-srun")):
                self._gave_up.add(job.name)
        for job in snapshot.jobs:
            self._check_requeue(job)
            if job.preempted_at and (job.key, job.preempted_at) not in self.seen:
                self.seen.add((job.key, job.preempted_at))
                self._open.append(Preemption(job.id, self._names.get(job.preempted_by, ""), job.preempted_at))
        heirs = self._heirs(snapshot)
        self._open = [
            replace(each, preemptor=heirs.get(each.preemptor, each.preemptor))
            for each in self._open
            if self._is_open(each, snapshot.time)
        ]

    def _heirs(self, snapshot: Snapshot) -> dict[str, str]:
        """A preemptor may lose its room to a job that could preempt it at once. Then that has to start."""
        rivals = (
            (job, re.search(r"gave_way_to_job_(\d+)", job.reason)) for job in snapshot.having("PENDING")
        )
        return {job.name: self._names[rival[1]] for job, rival in rivals if rival and rival[1] in self._names}

    def _is_explained(self, time: float, *subjects: str, lag: float = 1) -> bool:
        return any(
            subject in subjects and since - SECONDS_AT_RISK <= time <= until + lag
            for subject, since, until in self._faults
        )

    def _check_requeue(self, job: Job) -> None:
        """No script fails by itself, and an endless one does not complete."""
        if job.reason.startswith(("JobHeld", "JobHold")) and job.preempted_at and not self._was_touched(job):
            raise Violation(f"the victim {job.id} is held: {job.reason}")
        if not job.requeueable or job.state not in ("COMPLETED", "FAILED", "PREEMPTED"):
            return
        if job.state == "COMPLETED" and not is_endless(job.name) and job.preempted_at < job.start:
            return
        # An exit that slurmctld has missed is reported again 15 s later.
        if not self._is_explained(job.end, CRASH, lag=20):
            raise Violation(f"job {job.id} could have been requeued, but is {job.state}")
        self.lost_in_crashes.add(job.key)

    def _was_touched(self, job: Job) -> bool:
        return any(who in (job.name, CRASH) and until >= job.preempted_at for who, _, until in self._faults)

    def _is_open(self, preemption: Preemption, now: float) -> bool:
        if self._last_starts.get(preemption.preemptor, 0) >= preemption.time:
            return False
        if preemption.preemptor not in self._gave_up:
            if now <= preemption.time + self._reclaim_time:
                return True
            if not self._is_explained(preemption.time, preemption.preemptor, CRASH, EVERYBODY):
                raise Violation(f"job {preemption.victim} was preempted in vain for {preemption.preemptor}")
        self.in_vain += 1
        return False

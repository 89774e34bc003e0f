"""One soak: rounds of load and faults, each followed by a quiet spell, and at last an empty queue."""

import random
import re
import statistics
import time
from dataclasses import dataclass
from typing import Callable

from cluster import Cluster

from . import site
from .faults import Faults
from .judge import Judge
from .snapshot import HOLDING, Snapshot, Violation, take
from .workload import Workload, is_endless

SECONDS_BETWEEN_SNAPSHOTS = 0.4
SECONDS_BETWEEN_FAULTS = 3
JOBS_IN_A_ROUND = 2000
# A victim can start again after the requeue delay, so a cycle of preemptions would show within this time.
SECONDS_OF_REST = site.REQUEUE_DELAY + site.GRACE_TIME + 5


@dataclass(frozen=True)
class Goal:
    seed: int
    jobs: int
    crashes: int
    reclaim_time: float
    patience: float  # Seconds in which the cluster has to come to rest, or to start any job.
    policy: site.Policy = site.Policy()  # The first. Faults change it.


class Soak:
    def __init__(
        self, cluster: Cluster, goal: Goal, progress: Callable[[int], None] = lambda jobs: None
    ) -> None:
        self._cluster = cluster
        self._goal = goal
        self._progress = progress
        self._judge = Judge(goal.reclaim_time, goal.policy)
        self._workload = Workload(cluster, goal.policy, random.Random(goal.seed))
        self._faults = Faults(cluster, self._judge, random.Random(-goal.seed - 1))
        self._rests = 0

    def run(self) -> dict[str, float]:
        """Returns the figures, or raises Violation."""
        began = time.time()
        while len(self._judge.ran) < self._goal.jobs:
            self._load(min(self._goal.jobs, len(self._judge.ran) + JOBS_IN_A_ROUND))
            self._rest()
        self._drain()
        self._check_output()
        owners, victims = self._judge.owners, self._judge.victims
        waits = owners.waits or [0.0]
        return {
            "seconds": round(time.time() - began),
            "jobs run": len(self._judge.ran),
            "requeues": sum(self._judge.restarts.values()),
            "preemptions": len(victims.seen),
            "in vain, owing to a fault": victims.in_vain,
            "not requeued, owing to a crash": len(victims.lost_in_crashes),
            **self._faults.counts,
            "snapshots checked": self._judge.snapshots,
            "times at rest": self._rests,
            "owners of whole nodes started": len(owners.whole_node_starts),
            "owners seen waiting": len(owners.waits),
            "median wait of those (s)": round(statistics.median(waits), 1),
            "longest wait of those (s)": round(max(waits), 1),
        }

    def _look(self) -> Snapshot:
        time.sleep(SECONDS_BETWEEN_SNAPSHOTS)
        self._cluster.daemons["slurmctld"].check()
        snapshot = take(self._cluster)
        self._judge.see(snapshot)
        self._faults.mend(snapshot)
        self._progress(len(self._judge.ran))
        return snapshot

    def _load(self, jobs: int) -> None:
        ran, progressed, struck = 0, time.time(), time.time()
        while ran < jobs:
            snapshot = self._look()
            if len(self._judge.ran) > ran:
                ran, progressed = len(self._judge.ran), snapshot.time
            if snapshot.time - progressed > self._goal.patience:
                raise Violation("no job starts any more")
            self._workload.top_up(snapshot)
            self._withdraw_hopeless_probe(snapshot)
            crashes_due = min(self._goal.crashes, ran * (self._goal.crashes + 1) // self._goal.jobs)
            if self._faults.counts["controller crashes"] < crashes_due:
                self._faults.crash()
            elif snapshot.time - struck > SECONDS_BETWEEN_FAULTS:
                self._faults.strike(snapshot)
                struck = time.time()

    def _withdraw_hopeless_probe(self, snapshot: Snapshot) -> None:
        """Endless jobs within their quotas may keep it waiting for good, and no other probe would come."""
        for job in snapshot.having("PENDING"):
            if job.team == site.PROBING and not self._judge.owners.is_owed(job):
                if snapshot.time - job.submitted > SECONDS_OF_REST:
                    self._cluster.attempt(["scancel", job.id])

    def _rest(self) -> None:
        """Without new jobs, the same ones have to go on running."""
        began = changed = time.time()
        running: set[tuple[str, int]] = set()
        while time.time() - changed < SECONDS_OF_REST:
            now = {(job.key, job.restarts) for job in self._look().having(*HOLDING)}
            if now != running and time.time() - began > self._goal.patience:
                raise Violation(f"preemption does not come to rest: {sorted(now ^ running)}")
            if now != running:
                running, changed = now, time.time()
        self._rests += 1

    def _drain(self) -> None:
        """Once the endless jobs are gone, every other has to run."""
        began = time.time()
        while left := [job for job in self._look().jobs if not job.ended]:
            if time.time() - began > self._goal.patience:
                raise Violation(
                    f"jobs are held for good: {[(job.id, job.state, job.reason) for job in left]}"
                )
            if endless := [job.id for job in left if is_endless(job.name)]:
                self._cluster.attempt(["scancel", *endless])

    def _check_output(self) -> None:
        """The engine survives an exception by starting afresh, which must not hide it here."""
        controller = self._cluster.daemons["slurmctld"]
        self._cluster.stop_controller()
        # Slurm's own threads race with each other. Who created a thread or a mutex does not matter.
        output = re.sub(
            r"(?s)WARNING: ThreadSanitizer.*?SUMMARY[^\n]*|ThreadSanitizer: reported \d+ warnings",
            lambda race: race[0] if "cohort::" in race[0].partition(" created ")[0] else "",
            controller.output.read_text(errors="replace"),
        )
        if report := re.search(r".*(Sanitizer|reading all jobs again).*", output):
            raise Violation(f"{report[0]}; see {controller.output}")

"""What goes wrong, and what administrators do, while the jobs run."""

import dataclasses
import random
import re
import time
from collections import Counter
from typing import Callable

from cluster import Cluster

from . import site
from .judge import Judge
from .snapshot import Snapshot, Violation, take
from .victims import CRASH, EVERYBODY
from .workload import LONGEST_SLEEP, is_endless

SECONDS_UNTIL_UNDONE = 4
SNAPSHOTS_UNTIL_LEAKED = 3
SECONDS_OF_UNSAVED_STATE = 5


class Faults:
    def __init__(self, cluster: Cluster, judge: Judge, dice: random.Random) -> None:
        self.counts = Counter[str]()
        self._cluster = cluster
        self._judge = judge
        self._dice = dice
        self._undo: str | None = None
        self._undo_at = 0.0
        self._crashed_at = 0.0
        self._unowned: dict[tuple[str, int], int] = {}

    def strike(self, snapshot: Snapshot) -> None:
        """One fault that is no crash, unless the last one still lasts."""
        faults: list[Callable[[Snapshot], str | None]] = [
            self._change_job,
            self._change_job,
            self._fail_node,
            self._add_feature,
            self._close_partition,
            self._change_policy,
            self._break_policy,
        ]
        if self._undo is None:
            self._undo = self._dice.choice(faults)(snapshot)
            self._undo_at = time.time() + SECONDS_UNTIL_UNDONE

    def crash(self) -> None:
        self.counts["controller crashes"] += 1
        unfinished = {job.name for job in take(self._cluster).jobs if not job.ended}
        killed_at = time.time()
        self._cluster.kill_controller()
        state = self._cluster.dir / "state/job_state"
        state = state if state.exists() else state.with_suffix(".old")
        saved = (
            set(re.findall(r"soak\d+-[a-z]+", state.read_text(errors="replace"))) if state.exists() else set()
        )
        self._cluster.start_controller()
        self._crashed_at = time.time()
        self._judge.owners.excuse()
        # The news of jobs that have ended meanwhile takes some seconds more.
        self._judge.victims.excuse(CRASH, killed_at, self._crashed_at + SECONDS_OF_UNSAVED_STATE)
        if lost := unfinished & saved - {job.name for job in take(self._cluster).jobs}:
            raise Violation(f"the saved jobs {sorted(lost)} are lost")

    def mend(self, snapshot: Snapshot) -> None:
        """Undoes the last fault when its time is up, and clears away what a crash has left."""
        if self._undo is not None and snapshot.time >= self._undo_at:
            self._cluster.attempt(self._undo)
            self._undo = None
        if self._crashed_at:
            self._mend_jobs(snapshot)
            self._mend_nodes(snapshot)

    def _explain(self, subject: str = EVERYBODY) -> None:
        """The fault that begins now may keep a preemptor from starting."""
        self._judge.victims.excuse(subject, time.time(), time.time() + SECONDS_UNTIL_UNDONE)

    def _mend_nodes(self, snapshot: Snapshot) -> None:
        """Slurm saves its state late, so after a crash it may launch a job twice, which drains the node.

        A job without a queue that starts before its node registers leaks GPUs, until a partition changes.
        """
        for node in snapshot.nodes:
            if node.reason and (node.reason != "soak" or self._undo is None):
                self._cluster.attempt(f"scontrol update NodeName={node.name} State=RESUME")
                self._judge.owners.excuse()
                self._explain()
        held = {(node, gpu) for job in snapshot.jobs for node, gpus in job.gpus.items() for gpu in gpus}
        unowned = {(node.name, gpu) for node in snapshot.nodes for gpu in node.gpus} - held
        self._unowned = {gpu: self._unowned.get(gpu, 0) + 1 for gpu in unowned}
        if SNAPSHOTS_UNTIL_LEAKED in self._unowned.values():
            self.counts["GPU leaks after a crash"] += 1
            self._cluster.run(f"scontrol update PartitionName={site.UNQUEUED} State=UP")
            self._judge.owners.excuse()
            self._explain()

    def _mend_jobs(self, snapshot: Snapshot) -> None:
        """It also forgets that jobs ended, were released or resumed, and holds those it launched twice."""
        forgotten = [
            job.id
            for job in snapshot.having("RUNNING")
            if not is_endless(job.name)
            and job.start <= self._crashed_at
            and job.start < snapshot.time - 2 * LONGEST_SLEEP
        ]
        remedies = {"scancel": forgotten}
        if self._undo is None:
            remedies["scontrol release"] = [job.id for job in snapshot.jobs if job.held]
            remedies["scontrol resume"] = [job.id for job in snapshot.having("SUSPENDED")]
        for command, jobs in remedies.items():
            if jobs:
                self._cluster.attempt([*command.split(), *jobs])

    def _change_job(self, snapshot: Snapshot) -> str | None:
        running = snapshot.having("RUNNING")
        jobs = [job for job in running + snapshot.having("PENDING") if job.team != site.PROBING]
        if not jobs:
            return None
        job = self._dice.choice(jobs)
        self.counts["changed jobs"] += 1
        self._explain(job.name)
        update = f"scontrol update JobId={job.id}"
        changes = [f"scancel {job.id}", f"{update} Nice={self._dice.randint(0, 12)}", f"{update} TimeLimit=3"]
        if job in running:
            changes += [f"scontrol requeue {job.id}", f"scontrol suspend {job.id}", f"{update} NumNodes=1"]
        else:
            queue = "Account" if self._judge.policy.by_account else "Partition"
            changes += [f"{update} {queue}=speech", f"scontrol hold {job.id}"]
        change = self._dice.choice(changes)
        self._cluster.attempt(change)  # The job may have moved on.
        undo = change.replace("suspend", "resume").replace("hold", "release")
        return undo if undo != change else None

    def _fail_node(self, _: Snapshot) -> str:
        self.counts["node failures and drains"] += 1
        self._explain()
        update = f"scontrol update NodeName={self._dice.choice(site.NODE_NAMES)}"
        self._cluster.run(f"{update} State={self._dice.choice(['DOWN', 'DRAIN'])} Reason=soak")
        return f"{update} State=RESUME"

    def _add_feature(self, _: Snapshot) -> str:
        self.counts["changed features"] += 1
        node = self._dice.choice(site.NODE_NAMES)
        update = f"scontrol update NodeName={node} AvailableFeatures={site.FLAVORS[node[0]]}"
        self._cluster.run(f"{update},new ActiveFeatures={site.FLAVORS[node[0]]},new")
        return f"{update} ActiveFeatures={site.FLAVORS[node[0]]}"

    def _close_partition(self, _: Snapshot) -> str:
        self.counts["closed partitions"] += 1
        self._explain()
        update = f"scontrol update PartitionName={self._dice.choice(self._judge.policy.open_partitions)}"
        self._cluster.run(f"{update} State=DOWN")
        return f"{update} State=UP"

    def _change_policy(self, _: Snapshot) -> None:
        self.counts["new policies"] += 1
        self._explain()
        dice = self._dice
        first, second = dice.sample(["red", "blue", "green"], 2)
        policy = dataclasses.replace(
            self._judge.policy,
            teams=dice.choice([site.TEAMS, site.TEAMS, site.LOWERED]),
            flavor_names=(first, second),
            fair_sharing=dice.random() < 0.7,
            placement=dice.choice(["MostAllocated", "LeastAllocated", "LeastFreeCapacity", "Compact"]),
            victim_order=dice.choice(["NewestFirst", *["LeastLostWork", "LeastDisruption"] * 2]),
        )
        self._cluster.reconfigure(policy=policy.text())
        self._judge.apply(policy)

    def _break_policy(self, _: Snapshot) -> None:
        self.counts["invalid policies"] += 1
        self._cluster.reconfigure(policy="kind: [")
        self._cluster.update(policy=self._judge.policy.text())

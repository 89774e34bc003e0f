"""The guarantee: while the policy owes the probing team's job a start, it must not wait long."""

import itertools
from collections import defaultdict
from typing import Iterable

from .site import FLAVORS, GPUS_PER_NODE, PROBING, UNQUEUED, Policy
from .snapshot import HOLDING, Job, Snapshot, Violation, usage_of


def are_lawful(victims: Iterable[Job], flavor: str, snapshot: Snapshot, policy: Policy) -> bool:
    """Whether some order takes each from a team that is over its quota. Jobs without GPUs are guests."""
    sizes = defaultdict(list)
    for job in victims:
        if job.team == UNQUEUED or job.is_part:  # The other parts would have to be lawful too.
            return False
        if size := usage_of(job)[job.team, flavor]:
            sizes[job.team].append(size)
    return all(
        snapshot.usage[team, flavor] - sum(taken) + max(taken) > policy.teams[team].nominal[flavor]
        for team, taken in sizes.items()
    )


def can_clear(count: int, flavor: str, snapshot: Snapshot, policy: Policy) -> bool:
    """Tries every choice of so many nodes."""
    nodes = [node.name for node in snapshot.nodes if FLAVORS[node.name[0]] == flavor and not node.reason]
    running = snapshot.having(*HOLDING)
    return any(
        are_lawful([job for job in running if job.gpus.keys() & chosen], flavor, snapshot, policy)
        for chosen in itertools.combinations(nodes, count)
    )


def is_owed_a_start(probe: Job, snapshot: Snapshot, policy: Policy) -> bool:
    """A probe is within its team's quota, and the team's only job."""
    if not probe.name.endswith("-whole"):
        return True
    if policy.victim_order == "NewestFirst":
        return False
    flavor, gpus = probe.request
    return policy.guarantee_level == "node" or can_clear(gpus // GPUS_PER_NODE, flavor, snapshot, policy)


class Owners:
    def __init__(self, reclaim_time: float) -> None:
        self.waits: list[float] = []
        self.whole_node_starts: set[str] = set()
        self._reclaim_time = reclaim_time
        self._owed_since: dict[str, float] = {}

    def excuse(self) -> None:
        """The waits begin anew."""
        self._owed_since.clear()

    def is_owed(self, probe: Job) -> bool:
        return probe.key in self._owed_since

    def see(self, snapshot: Snapshot, policy: Policy) -> None:
        for probe in (job for job in snapshot.jobs if job.team == PROBING):
            if probe.has_started:
                if probe.name.endswith("-whole"):
                    self.whole_node_starts.add(probe.key)
                if self.is_owed(probe):
                    self.waits.append(snapshot.time - self._owed_since.pop(probe.key))
            elif probe.waits_to_begin and is_owed_a_start(probe, snapshot, policy):
                waited = snapshot.time - self._owed_since.setdefault(probe.key, snapshot.time)
                if waited > self._reclaim_time:
                    raise Violation(f"the owner's job {probe.id} has waited {waited:.0f} s: {probe.reason}")
            else:
                self._owed_since.pop(probe.key, None)

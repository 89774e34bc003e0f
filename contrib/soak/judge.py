"""The promises that every snapshot has to keep. The judge knows the policy, and nothing of the plugins."""

import time
from collections import Counter
from typing import Iterator

from .owners import Owners
from .site import FLAVORS, TEAMS, Policy, Teams, rack_of
from .snapshot import HOLDING, Job, Snapshot, Usage, Violation, usage_of
from .victims import Victims


def exceeded(teams: Teams, usage: Usage) -> Iterator[tuple[str, set[tuple[str, str]]]]:
    """Each limit that is exceeded, with the teams and flavors that must not grow."""
    for flavor in FLAVORS.values():
        lent = 0
        drawn = {}
        for name, team in teams.items():
            used, nominal = usage[name, flavor], team.nominal[flavor]
            if team.borrowing_limit is not None and used > nominal + team.borrowing_limit:
                yield f"{name} holds {used} {flavor} GPUs, beyond its borrowing limit", {(name, flavor)}
            lendable = nominal if team.lending_limit is None else min(nominal, team.lending_limit)
            lent += lendable
            drawn[name] = max(0, used - (nominal - lendable))
        if sum(drawn.values()) > lent:
            drawing = {(name, flavor) for name in drawn if drawn[name]}
            yield f"the cohort lends {lent} {flavor} GPUs, but its teams draw {drawn}", drawing


class Judge:
    def __init__(self, reclaim_time: float, policy: Policy = Policy()) -> None:
        self.policy = policy
        self.owners = Owners(reclaim_time)
        self.victims = Victims(reclaim_time)
        self.snapshots = 0
        self.ran: set[str] = set()
        self.restarts: dict[str, int] = {}
        self._policy_since = 0.0

    def apply(self, policy: Policy) -> None:
        """The controller has been given this policy."""
        self.policy, self._policy_since = policy, time.time()

    def see(self, snapshot: Snapshot) -> None:
        self.snapshots += 1
        for job in snapshot.having(*HOLDING, "COMPLETED"):
            self.ran.add(job.key)
            self.restarts[job.key] = job.restarts
        self._check_limits(snapshot)
        self._check_placements(snapshot.having(*HOLDING))
        self.owners.see(snapshot, self.policy)
        self.victims.see(snapshot)

    def _check_limits(self, snapshot: Snapshot) -> None:
        usage = snapshot.usage
        for message, _ in exceeded(TEAMS, usage):
            raise Violation(message)
        # Jobs may outlast a quota that is lowered under them, but no new one may add to the excess.
        newer = [job for job in snapshot.having(*HOLDING) if job.start > self._policy_since]
        for message, frozen in exceeded(self.policy.teams, usage):
            if grown := [job.id for job in newer if frozen & usage_of(job).keys()]:
                raise Violation(f"{message}, and yet jobs {', '.join(grown)} were started")

    @staticmethod
    def _check_placements(jobs: list[Job]) -> None:
        devices = Counter((node, gpu) for job in jobs for node, gpus in job.gpus.items() for gpu in gpus)
        if shared := [device for device, holders in devices.items() if holders > 1]:
            raise Violation(f"several jobs hold the GPUs {shared}")
        for job in jobs:
            if len(usage_of(job)) > 1:
                raise Violation(f"job {job.id} spans two flavors")
            if job.name.endswith("-rack") and len({rack_of(node) for node in job.gpus}) > 1:
                raise Violation(f"job {job.id} requires one rack, but runs on {', '.join(job.gpus)}")

"""The cluster under soak: its nodes, its teams and the limits that they must never exceed."""

import json
from dataclasses import dataclass, field
from typing import Mapping

from cluster import Nodes, Spec
from cluster.host import USER

KUEUE = "kueue.x-k8s.io/v1beta2"
GRACE_TIME = 2
KILL_WAIT = 2
GPUS_PER_NODE = 8
REQUEUE_DELAY = 5
NODES_PER_RACK = 4
# A flavor's nodes, by its initial. Two of each are beyond the quotas: one for faults and one for the
# partition without a queue. So an owner's quota always has room behind it.
NODES = [Nodes("a", 12, {"a100": GPUS_PER_NODE}), Nodes("h", 8, {"h100": GPUS_PER_NODE})]
FLAVORS = {"a": "a100", "h": "h100"}
NODE_NAMES = [name for nodes in NODES for name in nodes.names]
UNQUEUED = "debug"
PROBING = "lab"  # Asks only for its own quota, to time the reclaims.
# With queues by account. No fault closes the last, which the probes use.
SHARED_PARTITIONS = ["gpu", "long", "steady"]


@dataclass(frozen=True)
class Team:
    """The amounts are GPUs of each flavor."""

    nominal: Mapping[str, int]
    borrowing_limit: int | None = None
    lending_limit: int | None = None
    weight: int = 1


Teams = Mapping[str, Team]
TEAMS: Teams = {
    "vision": Team({"a100": 32, "h100": 16}, borrowing_limit=16),
    "speech": Team({"a100": 24, "h100": 16}, lending_limit=12),
    PROBING: Team({"a100": 24, "h100": 16}),
    "robotics": Team({"a100": 0, "h100": 0}, weight=3),
    "students": Team({"a100": 0, "h100": 0}, borrowing_limit=24),
}
LOWERED: Teams = {**TEAMS, "vision": Team({"a100": 16, "h100": 8}, borrowing_limit=8)}


def rack_of(node: str) -> str:
    return f"rack{NODE_NAMES.index(node) // NODES_PER_RACK}"


def _manifest(kind: str, name: str, **spec: object) -> dict[str, object]:
    return {"apiVersion": KUEUE, "kind": kind, "metadata": {"name": name}, "spec": spec}


@dataclass(frozen=True)
class Policy:
    by_account: bool = False
    guarantee_level: str = "none"
    teams: Teams = field(default_factory=lambda: TEAMS)
    # What the policy calls the a100 and the h100 nodes. The quotas stay with the hardware.
    flavor_names: tuple[str, str] = ("red", "blue")
    fair_sharing: bool = True
    placement: str = "Compact"
    victim_order: str = "LeastLostWork"

    def options_of(self, team: str) -> str:
        """What puts a job in the team's queue."""
        partition = SHARED_PARTITIONS[-1 if team == PROBING else 0]
        return f"--partition={partition} --account={team}" if self.by_account else f"--partition={team}"

    @property
    def open_partitions(self) -> list[str]:
        """Two that jobs may name together, and that faults may close."""
        return SHARED_PARTITIONS[:2] if self.by_account else ["vision", "students"]

    def text(self) -> str:
        settings: dict[str, object] = {
            "guaranteeLevel": self.guarantee_level,
            "placement": self.placement,
            "victimOrder": self.victim_order,
        }
        if self.by_account:
            settings |= {"queueBy": "Account", "partitions": SHARED_PARTITIONS}
        names = dict(zip(FLAVORS.values(), self.flavor_names))
        levels = [{"nodeLabel": "rack"}, {"nodeLabel": "kubernetes.io/hostname"}]
        manifests = [
            {"apiVersion": "slurm-cohort/v1", "kind": "Settings", "spec": settings},
            _manifest("Topology", "fabric", levels=levels),
            *(_manifest("ResourceFlavor", name, nodeLabels={"gpu": gpu}) for gpu, name in names.items()),
            *(_queue(name, team, names) for name, team in self.teams.items()),
        ]
        if self.fair_sharing:
            strategies = {"preemptionStrategies": ["LessThanOrEqualToFinalShare", "LessThanInitialShare"]}
            manifests.append(
                {"apiVersion": f"config.{KUEUE}", "kind": "Configuration", "fairSharing": strategies}
            )
        return "\n---\n".join(json.dumps(manifest) for manifest in manifests) + "\n"


def _queue(name: str, team: Team, flavor_names: Mapping[str, str]) -> dict[str, object]:
    limits = {"borrowingLimit": team.borrowing_limit, "lendingLimit": team.lending_limit}
    quota: dict[str, object] = {key: limit for key, limit in limits.items() if limit is not None}
    quota["name"] = "gres/gpu"
    flavors = [
        {"name": flavor_names[gpu], "resources": [dict(quota, nominalQuota=amount)]}
        for gpu, amount in team.nominal.items()
    ]
    return _manifest(
        "ClusterQueue",
        name,
        cohortName="research",
        resourceGroups=[{"coveredResources": ["gres/gpu"], "flavors": flavors}],
        preemption={"reclaimWithinCohort": "Any", "withinClusterQueue": "LowerPriority"},
        fairSharing={"weight": team.weight},
    )


def _topology() -> str:
    racks = {rack_of(node): [n for n in NODE_NAMES if rack_of(n) == rack_of(node)] for node in NODE_NAMES}
    lines = [f"SwitchName={rack} Nodes={','.join(nodes)}" for rack, nodes in racks.items()]
    return "\n".join([*lines, f"SwitchName=root Switches={','.join(racks)}", ""])


def spec_of(policy: Policy) -> Spec:
    partitions = {
        name: f"GraceTime={GRACE_TIME}" for name in (SHARED_PARTITIONS if policy.by_account else TEAMS)
    }
    accounts = ",".join(TEAMS)
    return Spec(
        nodes=NODES,
        partitions={**partitions, UNQUEUED: "Nodes=a12,h08"},
        policy=policy.text(),
        topology=_topology(),
        spank=True,
        settings={
            "Licenses": "solver:3",
            "MinJobAge": "15",
            "KillWait": str(KILL_WAIT),
            "SchedulerParameters": "bf_interval=5,batch_sched_delay=1",
        },
        accounting=policy.by_account,
        sacctmgr=[f"add account {accounts}", f"add user {USER} account={accounts}"],
        requeue_delay=REQUEUE_DELAY,
    )

"""The cluster under soak: its nodes, its teams and the limits that they must never exceed."""

import json
from dataclasses import dataclass
from typing import Mapping

from cluster import Nodes, Spec

KUEUE = "kueue.x-k8s.io/v1beta2"
GRACE_TIME = 2
REQUEUE_DELAY = 5
NODES_PER_RACK = 4
# A flavor's nodes, by its initial. Two of each are beyond the quotas: one for faults and one for the
# partition without a queue. So an owner's quota always has room behind it.
NODES = [Nodes("a", 12, {"a100": 8}), Nodes("h", 8, {"h100": 8})]
FLAVORS = {"a": "a100", "h": "h100"}
NODE_NAMES = [name for nodes in NODES for name in nodes.names]
UNQUEUED = "debug"
PROBING = "lab"  # Asks only for its own quota, to time the reclaims.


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


def _queue(name: str, team: Team) -> dict[str, object]:
    limits = {"borrowingLimit": team.borrowing_limit, "lendingLimit": team.lending_limit}
    quota: dict[str, object] = {key: limit for key, limit in limits.items() if limit is not None}
    quota["name"] = "gres/gpu"
    flavors = [{"name": key, "resources": [dict(quota, nominalQuota=n)]} for key, n in team.nominal.items()]
    return _manifest(
        "ClusterQueue",
        name,
        cohortName="research",
        resourceGroups=[{"coveredResources": ["gres/gpu"], "flavors": flavors}],
        preemption={"reclaimWithinCohort": "Any", "withinClusterQueue": "LowerPriority"},
        fairSharing={"weight": team.weight},
    )


def policy(teams: Teams, fair_sharing: bool = True, **settings: str) -> str:
    levels = [{"nodeLabel": "rack"}, {"nodeLabel": "kubernetes.io/hostname"}]
    manifests = [
        {"apiVersion": "slurm-cohort/v1", "kind": "Settings", "spec": settings},
        _manifest("Topology", "fabric", levels=levels),
        *(_manifest("ResourceFlavor", name, nodeLabels={"gpu": name}) for name in FLAVORS.values()),
        *(_queue(name, team) for name, team in teams.items()),
    ]
    if fair_sharing:
        strategies = {"preemptionStrategies": ["LessThanOrEqualToFinalShare", "LessThanInitialShare"]}
        manifests.append(
            {"apiVersion": f"config.{KUEUE}", "kind": "Configuration", "fairSharing": strategies}
        )
    return "\n---\n".join(json.dumps(manifest) for manifest in manifests) + "\n"


def _topology() -> str:
    racks = {rack_of(node): [n for n in NODE_NAMES if rack_of(n) == rack_of(node)] for node in NODE_NAMES}
    lines = [f"SwitchName={rack} Nodes={','.join(nodes)}" for rack, nodes in racks.items()]
    return "\n".join([*lines, f"SwitchName=root Switches={','.join(racks)}", ""])


SPEC = Spec(
    nodes=NODES,
    partitions={**{name: f"GraceTime={GRACE_TIME}" for name in TEAMS}, UNQUEUED: "Nodes=a12,h08"},
    policy=policy(TEAMS),
    topology=_topology(),
    spank=True,
    settings={
        "Licenses": "solver:3",
        "MinJobAge": "15",
        "KillWait": "2",
        "SchedulerParameters": "bf_interval=5,batch_sched_delay=1",
    },
    requeue_delay=REQUEUE_DELAY,
)

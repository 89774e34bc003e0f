"""What the live benchmarks share: the policy and the network of their clusters."""

import json
from typing import Mapping, Sequence

KUEUE = "kueue.x-k8s.io/v1beta2"


def queue(team: str, gpus: int) -> Mapping[str, object]:
    quota = {"name": "any", "resources": [{"name": "gres/gpu", "nominalQuota": gpus}]}
    spec = {
        "cohortName": "research",
        "preemption": {"reclaimWithinCohort": "Any"},
        "resourceGroups": [{"coveredResources": ["gres/gpu"], "flavors": [quota]}],
    }
    return {"apiVersion": KUEUE, "kind": "ClusterQueue", "metadata": {"name": team}, "spec": spec}


def cohort_policy(teams: Sequence[str], nodes: int, settings: Mapping[str, str]) -> str:
    """The nodes are dealt out to the teams in turn, which share fairly and reclaim."""
    strategies = ["LessThanOrEqualToFinalShare", "LessThanInitialShare"]
    manifests: list[Mapping[str, object]] = [
        {"apiVersion": KUEUE, "kind": "ResourceFlavor", "metadata": {"name": "any"}},
        {"apiVersion": "slurm-cohort/v1", "kind": "Settings", "spec": settings},
        {
            "apiVersion": f"config.{KUEUE}",
            "kind": "Configuration",
            "fairSharing": {"preemptionStrategies": strategies},
        },
        *(queue(team, 8 * len(range(turn, nodes, len(teams)))) for turn, team in enumerate(teams)),
    ]
    return "\n---\n".join(map(json.dumps, manifests)) + "\n"


def racks(nodes: Sequence[str], size: int) -> str:
    members = [",".join(nodes[first : first + size]) for first in range(0, len(nodes), size)]
    lines = [f"SwitchName=rack{number} Nodes={names}" for number, names in enumerate(members)]
    return "\n".join([*lines, f"SwitchName=spine Switches=rack[0-{len(members) - 1}]", ""])


def gpu_request(gpus: int) -> str:
    per_node = min(gpus, 8)
    return f"--nodes={gpus // per_node} --gres=gpu:{per_node} --cpus-per-task={2 * per_node}"

"""Twelve nodes in two blocks of two racks, for the topology tests."""

import dataclasses
from collections import Counter

from cluster import Nodes, Spec
from live import flavor, manifest, nodes_of, policy, queue, settings

RACKS = """\
SwitchName=r1 Nodes=n[01-03]
SwitchName=r2 Nodes=n[04-06]
SwitchName=r3 Nodes=n[07-09]
SwitchName=r4 Nodes=n[10-12]
"""
TREE = f"""{RACKS}\
SwitchName=b1 Switches=r[1-2]
SwitchName=b2 Switches=r[3-4]
SwitchName=root Switches=b[1-2]
"""
LEVELS = [{"nodeLabel": name} for name in ("block", "rack", "kubernetes.io/hostname")]
WHOLE_NODES = "--gres=gpu:8 --nodes"


def rack_policy(**fields):
    """With these fields of Settings."""
    queues = [queue(name, {"a100": 96}) for name in ("vision", "speech")]
    return policy(manifest("Topology", "fabric", levels=LEVELS), flavor("a100"), *queues, settings(**fields))


def rack_spec(**changes):
    partitions = {"vision": "", "speech": "", "other": ""}
    spec = Spec([Nodes("n", 12, {"a100": 8})], partitions, rack_policy(), TREE, spank=True)
    return dataclasses.replace(spec, **changes)


def occupy(cluster, *nodes):
    """Fills each node with a job of its own, and returns the jobs."""
    jobs = [cluster.sbatch(f"-p other --exclusive --nodelist={node}") for node in nodes]
    cluster.wait_state(jobs, "RUNNING")
    return jobs


def racks_of(nodes):
    """How many of the nodes each rack has."""
    return dict(Counter(f"r{(int(node[1:]) + 2) // 3}" for node in nodes))


def racks_of_job(cluster, job):
    cluster.wait_state(job, "RUNNING")
    return racks_of(nodes_of(cluster, job))

"""Placement under each of Slurm's ways to describe a network."""

import json
import re
from pathlib import Path

import pytest
from cluster import host, slurm_release
from live import flavor, nodes_of, policy, queue, run_job, wait_reason
from racks import RACKS, WHOLE_NODES, occupy, rack_spec, racks_of_job

BLOCKS = RACKS.replace("SwitchName", "BlockName") + "BlockSizes=3,6\n"
NO_LEVELS = policy(flavor("a100"), queue("vision", {"a100": 96}))
needs_blocks = pytest.mark.skipif(slurm_release() < (24, 5), reason="needs topology/block with --segment")


def reads_topology_yaml():
    stock = Path(host.plugin_path().rpartition(":")[2])
    return slurm_release() >= (25, 5) and all(
        (stock / f"serializer_{kind}.so").exists() for kind in ("json", "yaml")
    )


def test_without_a_topology_plugin_the_file_still_gives_the_levels(start_cluster):
    cluster = start_cluster(rack_spec(settings={"TopologyPlugin": None}))
    blockers = occupy(cluster, "n01", "n06", "n07", "n12")
    job = cluster.sbatch(f"{WHOLE_NODES}=3 --topology-required=rack")
    wait_reason(cluster, job, "CohortTopology")
    cluster.run(["scancel", blockers[1]])
    assert racks_of_job(cluster, job) == {"r2": 3}


def test_without_any_topology_the_node_is_the_only_level(start_cluster):
    cluster = start_cluster(rack_spec(topology=None, policy=NO_LEVELS))
    refused = cluster.attempt("sbatch --wrap=true --topology-required=rack")
    assert refused.stderr.splitlines()[0].endswith("the levels are node")
    first = run_job(cluster, "--nodelist=n05 --gpus=2")
    assert nodes_of(cluster, run_job(cluster, "--gpus=6 --topology-required=node")) == nodes_of(
        cluster, first
    )
    wait_reason(cluster, cluster.sbatch("--gpus=9 --topology-required=node"), "CohortTopology.*can never run")
    run_job(cluster, f"{WHOLE_NODES}=11")


def test_no_job_spans_separate_trees(start_cluster):
    cluster = start_cluster(rack_spec(topology=RACKS, policy=NO_LEVELS))
    blockers = occupy(cluster, "n01", "n04", "n07", "n10")
    job = cluster.sbatch(f"{WHOLE_NODES}=3")
    wait_reason(cluster, job, "Cohort(Topology|Room)")
    cluster.run(["scancel", blockers[3]])
    assert racks_of_job(cluster, job) == {"r4": 3}


@needs_blocks
def test_a_job_stays_in_the_smallest_block_size_that_holds_it(start_cluster):
    cluster = start_cluster(rack_spec(topology=BLOCKS))
    slurms = dict(re.findall(r"BlockName=(r\d) .*Nodes=(\S+)", cluster.run("scontrol show topology")))
    pairs = json.loads(cluster.run("scohort topology --json"))["domains"]
    assert {block["name"]: block["nodelist"] for pair in pairs for block in pair["domains"]} == slurms

    blockers = occupy(cluster, "n01", "n04", "n05", "n07", "n10")
    job = cluster.sbatch(f"{WHOLE_NODES}=3")
    wait_reason(cluster, job, "CohortTopology")
    assert racks_of_job(cluster, cluster.sbatch(f"{WHOLE_NODES}=4")) == {"r3": 2, "r4": 2}
    cluster.run(["scancel", blockers[0]])
    assert racks_of_job(cluster, job) == {"r1": 3}


@needs_blocks
def test_slurms_own_segment_option_works(start_cluster):
    cluster = start_cluster(rack_spec(topology=BLOCKS))
    blockers = occupy(cluster, "n04", "n05", "n07", "n08", "n10", "n11")
    job = cluster.sbatch(f"{WHOLE_NODES}=4 --segment=2")
    wait_reason(cluster, job, "CohortTopology")
    cluster.run(["scancel", blockers[0]])
    assert racks_of_job(cluster, job) == {"r1": 2, "r2": 2}


@pytest.mark.skipif(not reads_topology_yaml(), reason="needs Slurm 25.05, built with JSON and YAML")
def test_topology_yaml_overrides_topology_conf(start_cluster):
    halves = [{"switch": "left", "nodes": "n[01-06]"}, {"switch": "right", "nodes": "n[07-12]"}]
    tree = {"switches": [*halves, {"switch": "top", "children": "left,right"}]}
    text = "- " + json.dumps({"topology": "halves", "cluster_default": True, "tree": tree})
    cluster = start_cluster(rack_spec(files={"topology.yaml": text}))
    occupy(cluster, "n01")
    job = cluster.sbatch(f"{WHOLE_NODES}=6 --topology-required=rack")
    assert racks_of_job(cluster, job) == {"r3": 3, "r4": 3}

"""Placement without a topology plugin, and on separate trees."""

from live import flavor, nodes_of, policy, queue, run_job, wait_reason
from racks import RACKS, WHOLE_NODES, occupy, rack_spec, racks_of_job

NO_LEVELS = policy(flavor("a100"), queue("vision", {"a100": 96}))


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


def test_no_job_spans_separate_trees_unless_topology_is_optional(start_cluster):
    cluster = start_cluster(rack_spec(topology=RACKS, policy=NO_LEVELS))
    blockers = occupy(cluster, "n01", "n04", "n07", "n10")
    job = cluster.sbatch(f"{WHOLE_NODES}=3")
    wait_reason(cluster, job, "Cohort(Topology|Room)")
    cluster.run(["scancel", blockers[3]])
    assert racks_of_job(cluster, job) == {"r4": 3}

    cluster.restart_controller(settings={"TopologyParam": "TopoOptional"})
    assert len(racks_of_job(cluster, cluster.sbatch(f"{WHOLE_NODES}=6"))) == 3

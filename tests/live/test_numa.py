"""Sockets and NUMA nodes as levels, judged by the cores and GPUs that Slurm really allocates."""

import json
import re
from pathlib import Path

import pytest
from cluster import Nodes, Spec
from live import flavor, policy, queue, run_job, settings, wait_reason

# Two sockets, each of two NUMA nodes with four cores and two GPUs.
MACHINE = (Path(__file__).parents[1] / "data/four-numa-nodes.xml").read_text()
HWLOC = settings(hwloc=[{"nodes": "n[01-02],odd01", "file": "machine.xml"}])
SPEC = Spec(
    nodes=[Nodes("n", 2, {"a100": 8}, cores=8, bind_gpus=True), Nodes("odd", 1, {"h100": 4}, cores=8)],
    partitions={"vision": "Nodes=n[01-02]", "other": ""},
    policy=policy(flavor("a100"), queue("vision", {"a100": 16}), HWLOC),
    files={"machine.xml": MACHINE},
    spank=True,
)


def numbers(ranges):
    bounds = (part.split("-") for part in ranges.split(","))
    return {number for bound in bounds for number in range(int(bound[0]), int(bound[-1]) + 1)}


def allocation(cluster, job):
    """The cores and the GPUs of a job on one node."""
    cluster.wait_state(job, "RUNNING")
    [(cores, gpus)] = re.findall(r"CPU_IDs=(\S+) .*IDX:([-,\d]+)", cluster.run(f"scontrol -d show job {job}"))
    return numbers(cores), numbers(gpus)


def numa_nodes(cluster, job):
    cores, gpus = allocation(cluster, job)
    return {core // 4 for core in cores} | {gpu // 2 for gpu in gpus}


def scatter(cluster):
    """Leaves each NUMA node of n01 one core, and returns the jobs that hold the others."""
    return [run_job(cluster, "-w n01 -c3 --gpus=1 --topology-required=numa") for _ in range(4)]


@pytest.mark.parametrize("asking", ["--gpus=2 -c3", "--gres=gpu:a100:2 -n3", "-n2 --gpus-per-task=1"])
def test_cores_and_gpus_come_from_one_numa_node(cluster, asking):
    run_job(cluster, "-p other -w n01 -c2 --gpus=1")
    jobs = [cluster.sbatch(f"-w n01 -N1 {asking} --topology-required=numa") for _ in range(3)]
    assert sorted(sorted(numa_nodes(cluster, job)) for job in jobs) == [[1], [2], [3]]


def test_srun_is_confined_too(cluster):
    run_job(cluster, "-w n01 -c4 --gpus=1 --topology-required=numa")
    shown = cluster.run("srun -w n01 -c2 --gpus=2 --topology-required=numa scontrol -d show job")
    assert re.search(r"CPU_IDs=4-5 .*IDX:2-3", shown)


def test_a_job_waits_for_a_whole_numa_node(cluster):
    blockers = scatter(cluster)
    job = cluster.sbatch("-w n01 -c2 --gpus=2 --topology-required=numa")
    assert "numa" in wait_reason(cluster, job, "CohortTopology")
    freed = numa_nodes(cluster, blockers[2])
    cluster.run(["scancel", blockers[2]])
    assert numa_nodes(cluster, job) == freed


def test_a_job_that_prefers_a_numa_node_settles_for_a_socket(cluster):
    scatter(cluster)
    job = cluster.sbatch("-w n01 -c2 --gpus=2 --topology-preferred=numa")
    assert numa_nodes(cluster, job) in ({0, 1}, {2, 3})


def test_a_socket_can_be_required(cluster):
    run_job(cluster, "-w n01 -c1 --gpus=1")
    assert numa_nodes(cluster, cluster.sbatch("-w n01 -c6 --gpus=4 --topology-required=socket")) == {2, 3}
    wait_reason(
        cluster, cluster.sbatch("--gpus=5 --topology-required=socket"), "CohortTopology.*can never run"
    )


def test_small_jobs_leave_whole_numa_nodes_free(cluster):
    jobs = [run_job(cluster, "-w n01 -c2 --gpus=1") for _ in range(4)]
    assert len(set().union(*(numa_nodes(cluster, job) for job in jobs))) == 2


def test_what_jobs_hold_of_each_numa_node_is_known_after_a_restart(cluster):
    first = run_job(cluster, "-w n01 -c1 --gpus=1 --topology-required=numa")
    cluster.restart_controller()
    second = cluster.sbatch("-w n01 -c4 --gpus=2 --topology-required=numa")
    assert len(numa_nodes(cluster, second) - numa_nodes(cluster, first)) == 1


def test_scohort_shows_the_use_of_each_numa_node(cluster):
    [used] = numa_nodes(cluster, cluster.sbatch("-w n01 -c3 --gpus=2 --topology-required=numa"))
    node = json.loads(cluster.run("scohort topology --json --level=numa"))["domains"][0]
    cells = [cell for socket in node["domains"] for cell in socket["domains"]]
    assert [(cell["cpus"]["used"], cell["gpus"]["used"]) for cell in cells] == [
        (3, 2) if index == used else (0, 0) for index in range(4)
    ]


def test_a_file_that_disagrees_with_slurm_conf_is_reported(cluster):
    message = "machine.xml:1: the file has 16 cores and 8 GPUs, but slurm.conf has 16 and 4"
    assert message in cluster.log()
    assert message in cluster.attempt("scohort check").stderr

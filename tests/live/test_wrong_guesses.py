"""Where the planner chooses nodes or a partition that cons_tres refuses, a job fares as under Slurm alone."""

import re

import pytest
from cluster import Nodes, Spec, slurm_release
from live import manifest, nodes_of, policy, run_job


def team(name, gpus=24):
    quotas = {"gres/gpu": gpus, "cpu": 48, "memory": "256Gi"}
    resources = [{"name": resource, "nominalQuota": amount} for resource, amount in quotas.items()]
    group = {"coveredResources": list(quotas), "flavors": [{"name": "all", "resources": resources}]}
    return manifest("ClusterQueue", name, resourceGroups=[group])


SPEC = Spec(
    nodes=[
        Nodes("a", 2, {"a100": 4}, cores=4, memory=32768, features=["old"]),
        Nodes("b", 2, {"a100": 8}, cores=4, memory=65536, features=["new"]),
        Nodes("c", 2, cores=4, memory=32768, features=["plain"]),
    ],
    partitions={
        "main": "",
        "shared": "OverSubscribe=FORCE:2 PriorityTier=2",
        "whole": "OverSubscribe=EXCLUSIVE",
        "narrow": "MaxCPUsPerNode=6 PriorityTier=2",
        "cpus": "Nodes=c[01-02]",
        "ample": "DefCpuPerGPU=4",
        "open": "",
    },
    policy=policy(
        manifest("ResourceFlavor", "all"),
        team("shared", gpus=8),
        *map(team, ["main", "whole", "narrow", "cpus", "ample"]),
    ),
    settings={
        "DefMemPerCPU": "256",
        "SchedulerParameters": "bf_interval=-1,batch_sched_delay=0,sched_min_interval=0",
    },
)


@pytest.mark.parametrize(
    "busy, options, partition, nodes",
    [
        ("c01", "-p shared -N1-2", "shared", r"\w+ \w+"),
        ("b01", "-p shared --prefer=new", "shared", "b02"),
        ("a01", "-p shared,main -w a01", "main", "a01"),
    ],
)
def test_a_partition_that_shares_cores_cannot_use_a_busy_node(cluster, busy, options, partition, nodes):
    run_job(cluster, f"-w {busy}")
    job = run_job(cluster, options)
    assert cluster.job(job).partition == partition
    assert re.fullmatch(nodes, " ".join(nodes_of(cluster, job)))


def test_an_immediate_job_is_planned_again_when_it_turns_out_larger(cluster):
    shown = cluster.run("salloc --immediate -p whole -n2 --mem-per-cpu=6G printenv SLURM_JOB_NODELIST")
    assert shown in ("b01\n", "b02\n")


def test_an_immediate_job_passes_over_a_partition_whose_nodes_cons_tres_all_refuses(cluster):
    shown = cluster.run("salloc --immediate -p narrow,main --exclusive squeue --noheader --format=%P")
    assert shown == "main\n"


def test_a_preference_replaces_the_constraint_where_only_cons_tres_sees_room(cluster):
    run_job(cluster, "-w a01 --gres=gpu:1 -c6")
    run_job(cluster, "-w a02 --gres=gpu:3 -c2")
    job = run_job(cluster, "-N2 -n4 -c2 --gpus=4 --prefer=old -C plain")
    assert nodes_of(cluster, job) == ["a01", "a02"]


@pytest.mark.skipif(slurm_release() >= (23, 2), reason="the request relies on a quirk of Slurm 22.05")
def test_a_job_starts_although_cons_tres_refuses_its_own_choice(cluster):
    job = run_job(cluster, "-N1 -n3 --ntasks-per-node=2 --gpus-per-task=2 --overcommit -x b02")
    assert nodes_of(cluster, job) == ["b01"]


def test_a_partition_without_a_queue_gets_only_what_a_higher_tier_has_no_quota_for(cluster):
    jobs = [run_job(cluster, "-p shared,open --gres=gpu:1") for _ in range(9)]
    assert [cluster.job(job).partition for job in jobs] == ["shared"] * 8 + ["open"]


def test_a_part_of_a_heterogeneous_job_goes_where_it_has_no_queue_if_only_that_has_room(cluster):
    job = cluster.sbatch("-p main -n1 : -p cpus,open --gres=gpu:1")
    cluster.wait_state([f"{job}+0", f"{job}+1"], "RUNNING")
    assert cluster.job(f"{job}+1").partition == "open"


def test_a_heterogeneous_job_that_is_refused_keeps_no_cores(cluster):
    for _ in range(30):
        assert cluster.attempt("sbatch -n1 : -p cpus -w a01 --wrap=true").returncode != 0
    assert len(nodes_of(cluster, run_job(cluster, "-N6 --exclusive"))) == 6


@pytest.mark.skipif(slurm_release() >= (24, 11), reason="its own plugins do not start it either")
def test_a_count_in_a_constraint_takes_more_nodes_where_slurm_needs_them_for_the_gpus(cluster):
    job = run_job(cluster, "-n6 --gpus=6 -C [old*1&new*2]")
    assert nodes_of(cluster, job) == ["a01", "a02", "b01", "b02"]


def test_tasks_per_gpu_replace_a_partitions_default_cpus_per_gpu(cluster):
    run_job(cluster, "-w a01,a02")
    job = run_job(cluster, "-p ample --gpus-per-node=2 --ntasks-per-gpu=1 --prefer=old -C new")
    assert nodes_of(cluster, job) in (["a01"], ["a02"])

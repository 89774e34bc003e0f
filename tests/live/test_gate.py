"""Where cons_tres gives a job something else than the planner has guessed, the job still runs."""

import re

import pytest
from cluster import Nodes, Spec, wait_until
from live import clear, manifest, policy, run_job, wait_reason


def team(name, quotas):
    resources = [{"name": resource, "nominalQuota": amount} for resource, amount in quotas.items()]
    group = {"coveredResources": list(quotas), "flavors": [{"name": "all", "resources": resources}]}
    return manifest("ClusterQueue", name, resourceGroups=[group])


SPEC = Spec(
    nodes=[Nodes("n", 2, gpus={"a100": 2, "h100": 2}, cores=2, threads=2, memory=32768)],
    partitions={"ample": "", "small": "", "typed": ""},
    policy=policy(
        manifest("ResourceFlavor", "all"),
        team("ample", {"gres/gpu": 8, "cpu": 16, "memory": "64Gi"}),
        team("small", {"gres/gpu": 4}),
        team("typed", {"gres/gpu:a100": 0, "gres/gpu:h100": 2}),
    ),
    settings={"SchedulerParameters": "bf_interval=-1", "EnforcePartLimits": "ALL"},
)


def gpus_in_use(cluster):
    used = cluster.run("sinfo --noheader --Node -p ample --Format=GresUsed:200")
    return sum(int(count) for count in re.findall(r":(\d+)\(", used))


@pytest.mark.parametrize("options", ["-n1", "-n3", "--exclusive"])
def test_an_immediate_job_gets_more_than_it_names(cluster, options):
    run_job(cluster, "-w n01 -n1")
    wait_reason(cluster, cluster.sbatch("-N2 --exclusive --time=1 --nice=1"), "Cohort")
    cluster.run(f"srun --immediate {options} true")


def test_a_job_starts_where_only_cons_tres_sees_room(cluster):
    # The planner ties each task to a GPU. Here one node has the free GPUs, and the other the free cores.
    run_job(cluster, "-w n01 --gres=gpu:1 -c6")
    run_job(cluster, "-w n02 --gres=gpu:3 -c2")
    run_job(cluster, "-N2 -n4 -c2 --gpus=4")
    assert gpus_in_use(cluster) == 8


def test_a_heterogeneous_job_needs_no_backfill_and_leaves_no_gpu_in_use(cluster):
    job = cluster.sbatch("-n1 --gpus=1 : -n1 --gpus=2")
    cluster.wait_state([f"{job}+0", f"{job}+1"], "RUNNING")
    assert gpus_in_use(cluster) == 3
    clear(cluster)
    cluster.run("salloc -N1 --gpus=4 : -N1 --gpus=1 true")
    wait_until(lambda: gpus_in_use(cluster) == 0, "the GPUs to be free")


def test_a_job_that_the_quota_never_allows_is_refused_at_submission(cluster):
    assert cluster.attempt("sbatch -p small -N2 --gres=gpu:4 --wrap=true").returncode != 0
    assert re.search(r"refusing job \d+ in small: Cohort.*can never run", cluster.log())
    run_job(cluster, "-p small --gres=gpu:4")
    wait_reason(cluster, cluster.sbatch("-p small --gres=gpu:4"), "CohortQuota")


def test_a_job_that_names_no_gpu_type_gets_the_one_that_its_queue_has_quota_for(cluster):
    job = run_job(cluster, "-p typed --gres=gpu:1")
    assert "gpu:h100:1(IDX:" in cluster.run(f"scontrol --details show job {job}")
    shown = cluster.run("srun -p typed --gpus=1 sh -c 'scontrol --details show job $SLURM_JOB_ID'")
    assert "gpu:h100:1(IDX:" in shown

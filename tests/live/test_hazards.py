"""Faults that users of other schedulers have reported. Those about waiting are in test_time_limits.py."""

import pytest
from cluster import Nodes, Spec, wait_until
from live import (
    FAIR_SHARING,
    RECLAIM,
    flavor,
    manifest,
    nodes_of,
    policy,
    queue,
    run_job,
    wait_log,
    wait_reason,
)

NODE = "--gres=gpu:8"
FLAVORS = flavor("a100"), flavor("h100")
BOTH = RECLAIM | {"withinClusterQueue": "LowerPriority"}
TOPOLOGY = """
SwitchName=r1 Nodes=a[01-02]
SwitchName=r2 Nodes=a[03-04],h01
SwitchName=top Switches=r[1-2]
"""
SPEC = Spec(
    nodes=[Nodes("a", 4, gpus={"a100": 8}), Nodes("h", 1, gpus={"h100": 8})],
    partitions={name: "QOS=lab" for name in ("red", "blue", "green")},
    topology=TOPOLOGY,
    policy=policy(*FLAVORS),
    spank=True,
    requeue_delay=5,
)


def use(cluster, *manifests):
    cluster.reconfigure(policy=policy(*FLAVORS, *manifests))


def run_jobs(cluster, count, arguments):
    jobs = [cluster.sbatch(arguments) for _ in range(count)]
    cluster.wait_state(jobs, "RUNNING")
    return jobs


def preempted(cluster, jobs):
    known = cluster.jobs()
    return [job for job in jobs if " preempted=" in known[job].system_comment]


def wait_rest(cluster):
    """Waits until all victims are back and every job runs or waits for quota. Returns the preemptions."""

    def rests():
        jobs = [job for job in cluster.jobs().values() if job.state in ("RUNNING", "PENDING", "COMPLETING")]
        return all(job.state == "RUNNING" or job.reason.startswith("CohortQuota") for job in jobs) and jobs

    return sum(int(job.restarts) for job in wait_until(rests, "preemption to come to rest"))


def test_own_victims_do_not_make_foreign_ones_legal_for_ever(cluster):
    red = queue("red", {"a100": 4}, preemption=BOTH, fairSharing={"weight": 0})
    use(cluster, FAIR_SHARING, red, queue("blue", {"a100": 0}, preemption=BOTH), queue("green", {"a100": 8}))
    run_job(cluster, "-p red --gpus=12")
    cluster.sbatch("-p red --gpus=4 --nice=2")
    cluster.sbatch("-p blue --gpus=12 --nice=1")
    assert wait_rest(cluster) <= 3


@pytest.mark.parametrize("weight", [0, "1e15"])
def test_an_eviction_that_leaves_the_shares_equal_does_not_repeat(cluster, weight):
    rivals = [
        queue(name, {"a100": 0}, preemption=RECLAIM, fairSharing={"weight": weight})
        for name in ("red", "blue")
    ]
    use(cluster, FAIR_SHARING, *rivals, queue("green", {"a100": 8}))
    run_job(cluster, f"-p red {NODE}")
    cluster.sbatch(f"-p blue {NODE}")
    assert wait_rest(cluster) <= 1


@pytest.mark.parametrize("gpus", [4, 3])
def test_a_rival_gets_in_among_small_jobs_and_all_settles(cluster, gpus):
    rivals = [queue(name, {"a100": 0}, preemption=RECLAIM) for name in ("red", "blue")]
    use(cluster, FAIR_SHARING, *rivals, queue("green", {"a100": 8}))
    run_jobs(cluster, 4, "-p red --gres=gpu:2")
    rival = run_job(cluster, f"-p blue --gres=gpu:{gpus}")
    assert wait_rest(cluster) == 2
    assert cluster.job(rival).state == "RUNNING"


def test_two_queues_do_not_reclaim_an_odd_remainder_in_turn(cluster):
    rivals = [queue(name, {"a100": 5}, "cpu", preemption=RECLAIM) for name in ("red", "blue")]
    use(cluster, *rivals, queue("green", {"a100": 1}, "cpu"))
    run_jobs(cluster, 5, "-p red -c2")
    for _ in range(3):
        cluster.sbatch("-p blue -c2")
    assert wait_rest(cluster) == 2


def test_a_team_without_cpu_quota_reclaims_its_gpus(cluster):
    red = queue("red", {"a100": 8}, preemption=RECLAIM)
    blue = queue("blue", {"a100": 0})
    group = blue["spec"]["resourceGroups"][0]
    group["coveredResources"].append("cpu")
    group["flavors"][0]["resources"].append({"name": "cpu", "nominalQuota": 64})
    use(cluster, red, blue)
    borrower = run_job(cluster, f"-p blue {NODE}")
    run_job(cluster, f"-p red {NODE}")
    assert preempted(cluster, [borrower])

    group["flavors"][0]["resources"] = [
        {"name": "cpu", "nominalQuota": 0},
        {"name": "nvidia.com/gpu", "nominalQuota": 8},
    ]
    use(cluster, red, blue)
    wait_log(cluster, r"warning: \S*cohort.yaml:\d+: .*blue.*(cpu|CPU)")


def test_a_job_within_its_quota_goes_before_an_older_one_that_borrows(cluster):
    use(cluster, queue("red", {"a100": 8}), queue("blue", {"a100": 8}))
    _, blocker = run_jobs(cluster, 2, f"-p red {NODE}")
    older, within = (cluster.sbatch(f"-p {team} {NODE}") for team in ("red", "blue"))
    cluster.run(f"scancel {blocker}")
    cluster.wait_state(within, "RUNNING")
    wait_reason(cluster, older, "CohortQuota")


def test_reclaim_takes_the_least_important_and_ignores_a_bystander(cluster):
    teams = [queue(name, {"a100": 8}, preemption=RECLAIM) for name in ("red", "blue", "green")]
    use(cluster, FAIR_SHARING, *teams)
    bystander = run_job(cluster, f"-p green {NODE} --nice=9")
    jobs = [run_job(cluster, f"-p blue --gres=gpu:4 --nice={nice}") for nice in (1, 3, 2, 0)]
    run_job(cluster, "-p red --gres=gpu:4")
    assert preempted(cluster, [bystander, *jobs]) == [jobs[1]]


def test_a_flavor_without_a_legal_victim_is_passed_over(cluster):
    use(cluster, queue("red", {"a100": 8, "h100": 8}, preemption=RECLAIM), queue("blue", {"h100": 0}))
    own, borrower = (run_job(cluster, f"-p {team} {NODE}") for team in ("red", "blue"))
    assert nodes_of(cluster, run_job(cluster, f"-p red {NODE}")) == ["h01"]
    assert preempted(cluster, [own, borrower]) == [borrower]


def test_a_drained_flavor_does_not_hide_a_reclaim_in_another(cluster):
    use(cluster, queue("red", {"h100": 8, "a100": 8}, preemption=RECLAIM), queue("blue", {"a100": 0}))
    borrower = run_job(cluster, f"-p blue {NODE}")
    cluster.run("scontrol update NodeName=h01 State=DRAIN Reason=test")
    try:
        run_job(cluster, f"-p red {NODE}")
    finally:
        cluster.run("scontrol update NodeName=h01 State=RESUME")
    assert preempted(cluster, [borrower])


def test_preemption_over_borrowing_reclaims_the_first_flavor(cluster):
    search = {"whenCanBorrow": "TryNextFlavor", "preference": "PreemptionOverBorrowing"}
    red = queue("red", {"a100": 8, "h100": 0}, preemption=RECLAIM, flavorFungibility=search)
    use(cluster, red, queue("blue", {"a100": 0, "h100": 8}))
    borrower = run_job(cluster, f"-p blue {NODE}")
    assert "flavors=a100" in cluster.job(run_job(cluster, f"-p red {NODE}")).system_comment
    assert preempted(cluster, [borrower])


def test_a_job_that_no_victims_can_help_evicts_and_blocks_nobody(cluster):
    use(cluster, queue("red", {"a100": 32}, preemption=BOTH))
    low = []
    for node in SPEC.nodes[0].names:
        run_job(cluster, f"-p red --gres=gpu:6 -w {node}")
        low.append(run_job(cluster, f"-p red --gres=gpu:2 -w {node} --nice=9"))
    wait_reason(cluster, cluster.sbatch(f"-p red {NODE} --nice=5"), "Cohort")
    assert not preempted(cluster, low)
    cluster.run(f"scancel {low[0]}")
    run_job(cluster, "-p red --gres=gpu:1 --nice=9")


def test_a_cpu_job_that_keeps_a_gpu_job_off_its_node_is_a_victim(cluster):
    def team(name, cpus, gpus):
        quotas = [{"name": "cpu", "nominalQuota": cpus}, {"name": "nvidia.com/gpu", "nominalQuota": gpus}]
        group = {
            "coveredResources": ["cpu", "nvidia.com/gpu"],
            "flavors": [{"name": "h100", "resources": quotas}],
        }
        return manifest("ClusterQueue", name, resourceGroups=[group], preemption=RECLAIM)

    use(cluster, team("red", 64, 8), team("blue", 0, 0))
    cpus_only = run_job(cluster, "-p blue -c32")
    run_job(cluster, "-p red --gres=gpu:1")
    assert preempted(cluster, [cpus_only])


def test_a_full_rack_counts_with_its_reclaimable_room(cluster):
    use(
        cluster,
        queue("red", {"a100": 24}, preemption=RECLAIM),
        queue("blue", {"a100": 0}),
        queue("green", {"a100": 8}),
    )
    run_job(cluster, f"-p green {NODE} -w a01")
    borrower = run_job(cluster, f"-p blue {NODE} -w a03")
    job = run_job(cluster, f"-p red -N2 {NODE} --topology-required=level0")
    assert nodes_of(cluster, job) == ["a03", "a04"] and preempted(cluster, [borrower])

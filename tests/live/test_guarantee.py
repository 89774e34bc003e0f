"""An owner gets its quota back, whatever holds it and whatever has changed since that started."""

from cluster import Nodes, Spec, wait_until
from cluster.host import USER
from live import KUEUE, RECLAIM, clear, flavor, manifest, nodes_of, policy, queue, run_job, wait_reason

NODE = "--gres=gpu:4"
SHARDS_ARE_FREE = {
    "apiVersion": f"config.{KUEUE}",
    "kind": "Configuration",
    "resources": {"excludeResourcePrefixes": ["gres/shard"]},
}


def teams(name="a100", **quotas):
    queues = (queue(team, {name: n}, cohortName="all", preemption=RECLAIM) for team, n in quotas.items())
    return policy(SHARDS_ARE_FREE, flavor("a100"), manifest("ResourceFlavor", "any"), *queues)


SPEC = Spec(
    nodes=[Nodes("a", 3, {"a100": 4}, shards=8)],
    partitions={"owner": "", "guest": ""},
    policy=teams(owner=8, guest=4),
)


def victims(cluster):
    return sorted(job.id for job in cluster.jobs().values() if job.state == "PENDING" and job.restarts == "1")


def test_a_node_is_cleared_although_the_borrowers_oldest_jobs_lie_on_each(cluster):
    jobs = [run_job(cluster, f"-p guest -w a0{node} --gres=gpu:{n}") for n in (1, 3) for node in (1, 2, 3)]
    owner = run_job(cluster, f"-p owner {NODE}")
    index = int(nodes_of(cluster, owner)[0][-1]) - 1
    assert victims(cluster) == sorted(jobs[index::3])


def test_jobs_that_are_charged_nothing_are_guests(cluster):
    shards = run_job(cluster, "-p guest -w a01 --gres=shard:1")
    memory = run_job(cluster, "-p guest -w a02 --mem=0")
    run_job(cluster, "-p guest -w a03 --gres=gpu:1")
    run_job(cluster, f"-p owner -N2 {NODE}")
    assert victims(cluster) == sorted([shards, memory])


def test_a_heterogeneous_victim_is_priced_whole(cluster):
    plain = run_job(cluster, f"-p guest {NODE}")
    parts = cluster.sbatch(f"-p guest {NODE} : -p guest {NODE}")
    cluster.wait_state([f"{parts}+0", f"{parts}+1"], "RUNNING")
    run_job(cluster, f"-p owner {NODE}")
    assert victims(cluster) == [plain]


def test_running_jobs_are_charged_to_the_flavor_of_todays_policy(cluster):
    run_job(cluster, f"-p guest -N3 {NODE}")
    cluster.reconfigure(policy=teams("any", owner=8, guest=4))
    wait_reason(cluster, cluster.sbatch("-p guest --gres=gpu:1"), "CohortQuota: .* of any; 0 available")
    run_job(cluster, f"-p owner {NODE}")


def test_a_job_in_a_reservation_is_no_victim_of_one_that_would_run_elsewhere(cluster):
    cluster.reconfigure(policy=teams(owner=4, guest=0))
    cluster.run(f"scontrol create reservation=class start=now duration=60 nodes=a03 users={USER}")
    try:
        inside = run_job(cluster, f"-p guest --reservation=class -t 10 {NODE}")
        run_job(cluster, f"-p owner -t 10 {NODE}")
        assert cluster.job(inside).state == "RUNNING"
    finally:
        clear(cluster)
        wait_until(lambda: cluster.attempt("scontrol delete reservation=class").returncode == 0)

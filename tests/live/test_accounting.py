"""With slurmdbd and MariaDB: QOS, associations and fair share go on working beside the policy."""

import getpass

import pytest
from cluster import Nodes, Spec, wait_until
from live import flavor, policy, queue, run_job, wait_log, wait_reason

NODE = "--gres=gpu:8"
USER = getpass.getuser()
PREEMPTION = {"reclaimWithinCohort": "Any", "withinClusterQueue": "LowerPriority"}
QUEUES = {"vision": 16, "speech": 8, "alone": 8, "tiered": 0, "shared": 0}
ACCOUNTS = "busy,idle,single,capped"
SPEC = Spec(
    nodes=[Nodes("n", 4, {"a100": 8})],
    partitions={
        "vision": "QOS=research",
        "speech": "QOS=research",
        "alone": "",
        "tiered": "QOS=odd PriorityTier=5",
        "shared": "QOS=odd OverSubscribe=FORCE",
    },
    policy=policy(
        flavor("a100"), *(queue(name, {"a100": n}, preemption=PREEMPTION) for name, n in QUEUES.items())
    ),
    accounting=True,
    settings={
        "AccountingStorageEnforce": "associations,limits,qos",
        "PriorityWeightFairshare": "10000",
        "PriorityDecayHalfLife": "0:01:00",
        "PriorityCalcPeriod": "1",
    },
    sacctmgr=[
        "add qos urgent Priority=100",
        "add qos small",
        f"add account {ACCOUNTS}",
        f"add user {USER} account={ACCOUNTS}",
        f"modify user {USER} set qos=normal,urgent,small",
        f"modify user {USER} where account=single set MaxJobs=1",
    ],
    requeue_delay=5,
)


@pytest.fixture(scope="module", autouse=True)
def gpu_limits(module_cluster):
    """The database learns of gres/gpu only from the controller."""
    for holder, gpus in {"qos small": 8, "qos odd": 16, "account capped": 8}.items():
        module_cluster.run(f"sacctmgr --immediate modify {holder} set GrpTRES=gres/gpu={gpus}")
    module_cluster.restart_controller()


def raw_usage(cluster, account):
    return int(cluster.run(f"sshare -nP -A {account} -o RawUsage").split()[0])


def test_partitions_with_one_qos_lend_and_reclaim_and_sacct_records_it(cluster):
    borrowers = [run_job(cluster, f"-p speech {NODE}") for _ in range(3)]
    run_job(cluster, f"-p alone {NODE}")
    wait_reason(cluster, cluster.sbatch("-p alone --gpus=1"), "CohortQuota")
    run_job(cluster, f"-p vision {NODE}")
    [victim] = [job for job in borrowers if cluster.job(job).state != "RUNNING"]
    sacct = f"sacct -nPX --duplicates -j {victim} -o State"
    wait_until(lambda: {"PREEMPTED", "REQUEUED"} & set(cluster.run(sacct).split()), "sacct to show it")


def test_the_priority_of_a_qos_decides_who_preempts(cluster):
    normal = run_job(cluster, f"-p alone {NODE}")
    wait_reason(cluster, cluster.sbatch(f"-p alone {NODE}"), "CohortQuota")
    urgent = run_job(cluster, f"-p alone --qos=urgent {NODE}")
    assert cluster.job(normal).restarts == "1"

    second = cluster.sbatch(f"-p alone --qos=urgent {NODE}")
    wait_reason(cluster, second, "CohortQuota")
    cluster.run(["scancel", urgent])
    cluster.wait_state(second, "RUNNING")


def test_a_changed_qos_priority_takes_effect(cluster):
    run_job(cluster, f"-p alone {NODE}")
    job = cluster.sbatch(f"-p alone --qos=small {NODE}")
    wait_reason(cluster, job, "CohortQuota")
    cluster.run("sacctmgr --immediate modify qos small set Priority=50")
    cluster.wait_state(job, "RUNNING")
    cluster.run("sacctmgr --immediate modify qos small set Priority=0")


def check_limit(cluster, limited, reason):
    """A job that a limit of Slurm's holds back preempts nobody, delays nobody, and starts once it may."""
    first = run_job(cluster, f"-p vision {limited} {NODE}")
    borrowers = [run_job(cluster, f"-p speech {NODE}") for _ in range(2)]
    second = cluster.sbatch(f"-p vision {limited} {NODE}")
    wait_reason(cluster, second, reason)
    run_job(cluster, f"-p alone {NODE}")
    assert [cluster.job(job).restarts for job in borrowers] == ["0", "0"]

    cluster.run(["scancel", borrowers[1]])
    run_job(cluster, f"-p vision {NODE}")
    cluster.run(["scancel", first])
    cluster.wait_state(second, "RUNNING")


def test_max_jobs_of_an_association(cluster):
    check_limit(cluster, "--account=single", "AssocMaxJobsLimit")


def test_promised_starts_count_against_max_jobs(cluster):
    borrowers = [run_job(cluster, f"-p speech {NODE}") for _ in range(3)]
    array = cluster.sbatch(f"-p vision --account=single --array=1-2 {NODE}")
    cluster.wait_state(f"{array}_1", "RUNNING")
    wait_reason(cluster, f"{array}_2", "AssocMaxJobsLimit")
    assert sorted(cluster.job(job).restarts for job in borrowers) == ["0", "0", "1"]


def test_a_limit_that_a_waiting_job_comes_to_exceed_takes_it_out_of_the_queue(cluster):
    run_job(cluster, f"-p alone {NODE}")
    waiting = cluster.sbatch(f"-p alone --qos=small {NODE}")
    wait_reason(cluster, waiting, "CohortQuota")
    run_job(cluster, "-p vision --qos=small --gres=gpu:1")
    wait_reason(cluster, waiting, "QOSGrpGRES")


def test_a_heterogeneous_job_gives_back_its_nodes_if_a_later_part_meets_a_limit(cluster):
    """Only its start shows that --exclusive takes all of a node's GPUs."""
    blocker = run_job(cluster, "-p alone --qos=small --gres=gpu:1")
    job = cluster.sbatch(f"-p vision --qos=normal {NODE} : -p vision --qos=small --exclusive --gres=gpu:1")
    parts = [f"{job}+0", f"{job}+1"]
    wait_log(cluster, rf"Deallocate JobId={job}\+0")
    cluster.wait_state(parts, "PENDING")
    others = run_job(cluster, f"-p speech -N3 {NODE}")
    assert cluster.job(others).restarts == "0"

    cluster.run(["scancel", blocker, others])
    cluster.wait_state(parts, "RUNNING")


def test_grptres_of_an_association(cluster):
    check_limit(cluster, "--account=capped", "AssocGrpGRES")


def test_grptres_of_a_qos(cluster):
    check_limit(cluster, "--qos=small", "QOSGrpGRES")


def test_a_grptres_that_the_whole_cohort_has_reached_does_not_stop_a_reclaim(cluster):
    borrowers = [run_job(cluster, f"-p speech {NODE}") for _ in range(3)]
    cluster.run("sacctmgr --immediate modify qos research set GrpTRES=gres/gpu=24")
    try:
        wait_until(lambda: "gres/gpu=24(" in cluster.run("scontrol show assoc_mgr qos=research flags=qos"))
        run_job(cluster, f"-p vision {NODE}")
        assert sorted(cluster.job(job).restarts for job in borrowers) == ["0", "0", "1"]
    finally:
        cluster.run("sacctmgr --immediate modify qos research set GrpTRES=gres/gpu=-1")


def test_fair_share_orders_a_queue_and_its_usage_decays(cluster):
    job = cluster.sbatch("-p vision -A busy --nodes=2 --exclusive", "sleep 3")
    cluster.wait_state(job, "COMPLETED")
    used = wait_until(lambda: raw_usage(cluster, "busy"), "the usage to be counted")
    # Shares are recomputed once a minute, and when the controller starts.
    cluster.restart_controller()
    wait_until(lambda: 0 < raw_usage(cluster, "busy") < used, "the usage to decay", 90)

    running = run_job(cluster, f"-p alone {NODE}")
    earlier, later = (cluster.sbatch(f"-p alone -A {account} {NODE}") for account in ("busy", "idle"))
    wait_reason(cluster, later, "CohortQuota")
    cluster.run(["scancel", running])
    cluster.wait_state(later, "RUNNING")
    assert cluster.job(earlier).state == "PENDING"


def test_settings_that_defeat_the_policy_are_named_at_start(cluster):
    log = cluster.log()
    assert "'tiered' and 'shared' share a cohort but differ in PriorityTier" in log
    assert "the partition 'shared' has OverSubscribe" in log
    assert "the QOS 'odd' of the partition 'tiered' has GrpTRES=gres/gpu=16" in log

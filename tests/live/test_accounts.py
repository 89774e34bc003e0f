"""The site of docs/admins.md, whose teams are accounts: its way to an enforced policy, and life under one."""

import getpass
import re

import pytest
from cluster import Nodes, Spec, wait_until
from live import RECLAIM, clear, flavor, policy, queue, run_job, settings, wait_log, wait_reason

NODE = "--gres=gpu:8"
USER = getpass.getuser()
ENFORCE = {"AccountingStorageEnforce": "associations,limits,qos"}
SPEC = Spec(
    nodes=[Nodes("n", 4, {"a100": 8})],
    partitions={"gpu": ""},
    plugins=False,
    accounting=True,
    settings=ENFORCE | {"PreemptType": "preempt/qos", "PreemptMode": "REQUEUE"},
    sacctmgr=[
        "add qos scavenger",
        "modify qos normal set Priority=100 Preempt=scavenger",
        "add account science,art",
        "add account physics,biology parent=science",
        "add account lattice parent=physics",
        f"add user {USER} account=lattice,biology,art",
        f"modify user {USER} set qos=normal,scavenger",
    ],
    requeue_delay=5,
)
BY_ACCOUNT = policy(
    flavor("a100"),
    *(
        queue(name, {"a100": gpus}, preemption=RECLAIM)
        for name, gpus in {"physics": 8, "biology": 16}.items()
    ),
    settings(queueBy="Account"),
)


def switch(cluster, **changes):
    """Slurm takes another select plugin only when its daemons restart."""
    cluster.restart_controller(**changes)
    for name in SPEC.nodes[0].names:
        cluster.daemons[name].stop()
    cluster.start_nodes(*SPEC.nodes[0].names)


def preempted(cluster):
    return {job.id for job in cluster.jobs().values() if job.restarts != "0"}


def rows(cluster, arguments):
    return cluster.run(f"scohort --noheader --parsable2 {arguments}").split()


def test_a_site_goes_from_the_stock_plugins_to_enforce_with_its_jobs_running(module_cluster):
    cluster = module_cluster
    for account, gpus in {"physics": 16, "biology": 8}.items():
        cluster.run(f"sacctmgr --immediate modify account {account} set GrpTRES=gres/gpu={gpus}")
    wait_until(lambda: cluster.run("scohort init").count("sacctmgr") == 2, "the limits to arrive", 60)
    physics = [run_job(cluster, f"-A lattice {NODE}") for _ in range(2)]
    art = run_job(cluster, f"-A art {NODE}")
    scavenger = run_job(cluster, f"-A art --qos=scavenger {NODE}")
    beyond = cluster.sbatch(f"-A lattice {NODE}")
    wait_reason(cluster, beyond, "AssocGrpGRES")

    first = cluster.run("scohort init")
    switch(cluster, plugins=True, policy=first.replace("mode: Enforce", "mode: Observe"))
    wait_log(cluster, "observing a policy of 4 queues")
    assert set(rows(cluster, "--flavor a100 -o Name,Quota,Used")) >= {
        "physics|16|16",
        "biology|8|0",
        "general|8|8",
        "scavenger|0|8",
    }

    cluster.restart_controller(policy=first, settings=ENFORCE)
    wait_log(cluster, "enforcing a policy of 4 queues")
    cluster.wait_state([*physics, art, scavenger], "RUNNING")
    biology = run_job(cluster, f"-A biology {NODE}")
    assert preempted(cluster) == {scavenger}
    wait_reason(cluster, scavenger, "CohortQuota")
    cluster.run(["scancel", scavenger, biology])

    assert "beyond which its queue cannot borrow" in cluster.attempt("scohort check").stderr
    for line in re.findall(r"(?m)^# +(sacctmgr .*)", first):
        cluster.run(line)
    cluster.wait_state(beyond, "RUNNING")
    cluster.run("scohort check --strict")
    run_job(cluster, f"-A biology {NODE}")
    assert preempted(cluster) == {scavenger, beyond}


@pytest.fixture
def by_account(module_cluster):
    if not module_cluster.spec.plugins:
        switch(module_cluster, plugins=True, policy=BY_ACCOUNT, settings=ENFORCE)
    module_cluster.reconfigure(policy=BY_ACCOUNT)
    clear(module_cluster)
    return module_cluster


def test_nobody_gets_around_a_quota_with_another_account(by_account):
    cluster = by_account
    running = run_job(cluster, f"-A lattice {NODE}")
    waiting = cluster.sbatch(f"-A lattice {NODE}")
    wait_reason(cluster, waiting, "CohortQuota")
    cluster.run(f"scontrol update JobId={waiting} Account=art")
    wait_reason(cluster, waiting, "CohortNoQueue")
    assert cluster.attempt("srun -A art --immediate=1 --gpus=1 true").returncode != 0

    cluster.attempt(f"scontrol update JobId={running} Account=biology")
    cluster.run(f"scontrol update JobId={waiting} Account=lattice")
    wait_reason(cluster, waiting, "CohortQuota")
    cluster.run(f"scontrol update JobId={waiting} Account=biology")
    cluster.wait_state(waiting, "RUNNING")
    assert sorted(rows(cluster, "-o Name,Used")) == ["biology|8", "physics|8"]


def test_queues_follow_sacctmgr(by_account):
    cluster = by_account
    cluster.run("sacctmgr --immediate add account dance parent=art")
    cluster.run(f"sacctmgr --immediate add user {USER} account=dance")
    wait_until(lambda: "dance" in cluster.run("sshare --noheader --users=" + USER), "the account to arrive")
    job = cluster.sbatch(f"-A dance {NODE}")
    wait_reason(cluster, job, "CohortNoQueue")
    assert "CohortNoQueue" in cluster.run(f"scohort why {job}")
    cluster.run("sacctmgr --immediate modify account dance set parent=biology")
    cluster.wait_state(job, "RUNNING")
    assert sorted(rows(cluster, "-o Name,Used")) == ["biology|8", "physics|0"]

    cluster.run("sacctmgr --immediate modify account dance set parent=physics")
    wait_until(lambda: "queue=physics" in cluster.job(job).system_comment, "the running job to move")
    wait_reason(cluster, cluster.sbatch(f"-A lattice {NODE}"), "CohortQuota")
    assert sorted(rows(cluster, "-o Name,Used")) == ["biology|0", "physics|8"]


def test_an_unknown_account_never_displaces_the_policy_in_force(by_account):
    cluster = by_account
    match = {"name": "lab", "match": [{"accounts": ["latice"]}]}
    cluster.reconfigure(policy=policy(flavor("a100"), queue("lab", {"a100": 32}), settings(queues=[match])))
    cause = "cohort.yaml:5: there is no account named 'latice'; did you mean 'lattice'?"
    wait_log(cluster, re.escape(cause))
    checked = cluster.attempt("scohort check")
    assert checked.returncode == 1 and cause in checked.stderr
    cluster.restart_controller()
    wait_reason(cluster, cluster.sbatch("-A art --gpus=1"), "CohortNoQueue")

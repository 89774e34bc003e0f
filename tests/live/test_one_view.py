"""scohort rebuilds the controller's view from what Slurm tells any user. The two have to be the same."""

import contextlib
import getpass
import json
import re
from collections import Counter

import pytest
from cluster import Nodes, Spec, host, wait_until
from cluster.client import CommandError
from live import manifest, policy, settings

USER = getpass.getuser()
RESOURCES = ["cpu", "memory", "gres/gpu", "gres/shard", "gres/mps", "gres/scratch"]
HARDWARE = {"cores": 32, "threads": 2, "memory": 524288}
OTHER_GRES = "scratch:1000G,lustre:no_consume:1"


def ample(name, **spec):
    quotas = [{"name": resource, "nominalQuota": "10Ti"} for resource in RESOURCES]
    groups = [{"coveredResources": RESOURCES, "flavors": [{"name": "any", "resources": quotas}]}]
    return manifest("ClusterQueue", name, resourceGroups=groups, **spec)


SPEC = Spec(
    nodes=[
        Nodes("a", 3, {"a100": 16}, options=f"Gres=gpu:a100:16,{OTHER_GRES} TmpDisk=9000", **HARDWARE),
        Nodes(
            "b", 2, {"a100": 8, "h100": 8}, bind_gpus=True, options="Weight=7 MemSpecLimit=1024", **HARDWARE
        ),
        # Their weight keeps these free for the jobs that need them.
        Nodes("m", 1, {"": 2}, options="Gres=gpu:2,mps:200 Weight=9", features=["mps"]),
        Nodes("s", 1, {"l40": 2}, shards=8, options="Weight=9"),
        Nodes("x", 4, {"v100": 2}, cores=2, memory=8192, options="Weight=9"),
    ],
    partitions={
        "main": "DefaultTime=90",
        "fat": "Nodes=b01,b02 DefMemPerGPU=2048  DefCpuPerGPU=2",
        "thin": "DefMemPerCPU=300 MaxMemPerCPU=2048 MaxCPUsPerNode=100",
        "whole": "Nodes=x01,x02,x03,x04 OverSubscribe=EXCLUSIVE",
        "short": "MaxTime=30 MaxNodes=1 QOS=brief",
        "first": "PriorityTier=2",
        "closed": "DenyAccounts=users,group",
        "strict": "AllowQos=urgent",
        "paused": "State=DOWN",
        "scavenger": "PriorityTier=0",  # has no queue
    },
    # The account decides whether a job runs or waits.
    policy=policy(
        manifest("ResourceFlavor", "any"),
        ample("users"),
        ample("lab", stopPolicy="Hold"),
        settings(
            queueBy="Account",
            partitions="main fat thin whole short first closed strict paused".split(),
            otherPreemptType="preempt/partition_prio",
        ),
    ),
    spank=True,
    accounting=True,
    sacctmgr=[
        "add qos urgent Priority=100",
        "modify qos brief set PreemptExemptTime=2",
        "add account lab",
        "add account group Parent=lab",
        f"add user {USER} account=group",
        f"modify user {USER} set qos=normal,urgent",
    ],
    settings={
        "GresTypes": "gpu,shard,mps,scratch,lustre",
        "SchedulerParameters": "enable_user_top",
        "DebugFlags": "SelectType",
        "PreemptExemptTime": "5",
        "PriorityWeightAge": "0",
    },
)

REQUESTS = [
    "",
    "-n5 -c3",
    "-n7 -N2 --mem-per-cpu=100",
    "-N2-3",
    "-N2-3 -n6 --gpus-per-node=1",
    "-N2-3 --use-min-nodes",
    "-n3 --spread-job",
    "-N2 --ntasks-per-node=3 --mem=3G",
    "-n6 --ntasks-per-socket=1",
    "-n3 --ntasks-per-core=1",
    "-c3 --threads-per-core=1",
    "-n40 -N2 --overcommit",
    "--mincpus=6",
    "--gres=gpu:2",
    "--gres=gpu:h100:1 --cpus-per-gpu=4",
    "--gres=gpu:a100:1,gpu:h100:1",
    "--gres=gpu:1 --gpus-per-node=2",
    "--gpus=3 -N2 --mem-per-gpu=1G",
    "--gpus=1 -n12",
    "--gpus=2 --ntasks-per-gpu=2",
    "--gpus-per-task=1 -n3",
    "--gpus-per-task=1 --gpus=2",
    "--gpus-per-socket=1 --sockets-per-node=2 -n2 -Ch100",
    "--gres=shard:3",
    "--gres=mps:30",
    "--gres=scratch:10GB",
    "--gres=lustre",
    "--tmp=5000",
    "-C[a100*1&h100*1]",
    "-Ca100|l40 --prefer=h100",
    "-wa02,b01",
    "-xa01,b01",
    "-Cv100 --exclusive",
    "-Cv100 --mem=0",
    "-pwhole",
    "-pfat --gres=gpu:1",
    "-pthin --mem-per-cpu=5G",
    "-pthin -n2 --mem=9G",
    "-pfat,main --gres=gpu:1",
    "-pthin,main -n2",
    "-pshort,main -t200",
    "-pshort,main -t20 -N2",
    "-pshort,main -t20",
    "-pclosed,strict,paused,main",
    "-pstrict --qos=urgent",
    "-pmain,first -t20",
    "-pmain,scavenger",
    "-pscavenger",
    "-t200 --time-min=30",
    "-t30 --nice=-5",
    "-t30 --deadline=now+2days",
    "-t30 --no-requeue --nice=5",
    "--qos=urgent",
    "--reservation=booked -t10",
    "--topology-required=node -n2 --no-borrow",
    "--array=1-2",
    "-n2 : --gres=gpu:1",
]


@pytest.fixture(scope="module", autouse=True)
def reservation(module_cluster):
    module_cluster.run(
        f"scontrol create reservation Reservation=booked Users={USER} StartTime=now Duration=600 Nodes=x04"
    )


def controllers_view(cluster, kind, key):
    lines = map(json.loads, re.findall(rf"sees {kind} (\{{.*)", cluster.log()))
    return {line[key]: line for line in lines}


def comparable(job):
    """Of a running job only what it holds matters, and not how that is cut into tasks."""
    job = {key: value for key, value in job.items() if key != "label"}
    # Slurm does not report --signal=R:, and a variant without a queue means nothing to the planner.
    others = [each for each in job.pop("otherVariants", []) if each.get("queue") != ""]
    job |= {f"variant {number}: {key}": each[key] for number, each in enumerate(others) for key in each}
    for key in job:
        if key.endswith("preemptableClasses"):
            job[key] = [name for name in job[key] if not name.endswith(",R")]
    if job["state"] == "running":
        per_task, per_node, held = job.pop("perTask"), job.pop("perNode", {}), job.pop("held", {})
        job["nodes"] = {
            node: held.get(node)
            or dict(Counter({key: tasks * n for key, n in per_task.items()}) + Counter(per_node))
            for node, tasks in job["nodes"].items()
        }
        for key in "tasks maxTasks maxTasksPerNode minNodes maxNodes wantedNodes exclusive allMemory".split():
            job.pop(key, None)
    return job


def differences(cluster, requests):
    """For each job, the fields in which the two views differ, with the controller's value first."""
    theirs = controllers_view(cluster, "job", "id")
    ours = {job["id"]: job for job in json.loads(cluster.run("scohort dump"))["jobs"]}
    found = {f"{requests[number]}: id": (number, None) for number in requests.keys() - ours.keys()}
    for number, job in ours.items():
        if job["state"] == "pending" and job.get("queue") == "":
            continue
        real, rebuilt = comparable(theirs.get(number, {"state": "unknown"})), comparable(job)
        for key in real.keys() | rebuilt.keys():
            if real.get(key) != rebuilt.get(key):
                found[f"{requests.get(number, number)}: {key}"] = real.get(key), rebuilt.get(key)
    return found


def submit_all(cluster, account):
    def in_account(request):
        return " : ".join(f"--account={account} {part}" for part in request.split(" : "))

    submitted = {}
    for request in REQUESTS:
        # Later releases refuse a few combinations.
        with contextlib.suppress(CommandError):
            submitted[int(cluster.sbatch(in_account(request)))] = request
    refused = set(REQUESTS) - set(submitted.values())
    assert len(refused) <= (3 if host.slurm_release() > (22, 5) else 0), refused
    return submitted


def assert_one_view(cluster, requests):
    try:
        wait_until(lambda: not differences(cluster, requests), "the two views to agree", 20)
    except TimeoutError:
        lines = (
            f"{key}\n  controller: {a}\n  scohort:    {b}"
            for key, (a, b) in differences(cluster, requests).items()
        )
        pytest.fail("\n".join(lines), pytrace=False)


def waiting(cluster):
    return cluster.run(["squeue", "--noheader", "--states=PENDING", "--format=%i %P %r"])


def test_nodes(cluster):
    nodes = json.loads(cluster.run("scohort dump"))["nodes"]
    theirs = controllers_view(cluster, "node", "name")
    for node in [*nodes, *theirs.values()]:
        node.pop("state", None)
    assert {node["name"]: node for node in nodes} == theirs


def test_waiting_jobs(cluster):
    assert_one_view(cluster, submit_all(cluster, "group"))


def test_running_jobs(cluster):
    requests = submit_all(cluster, "users")
    with contextlib.suppress(TimeoutError):
        wait_until(lambda: not waiting(cluster), timeout=40)
    assert not waiting(cluster)
    assert_one_view(cluster, requests)

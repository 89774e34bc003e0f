"""Random small clusters, whose queues each have a quota of all the hardware, or more."""

import json
from collections import Counter
from dataclasses import dataclass
from random import Random

from cluster import Nodes, Spec, host

QUEUES = ("main", "side")  # the partition "open" has none
OTHER_GRES = ("nic:4", "scratch:100G", "lustre:no_consume:1")


@dataclass(frozen=True)
class Site:
    seed: int
    spec: Spec
    reservation: str  # arguments of scontrol create reservation, or nothing
    background: tuple[str, ...]  # arguments of jobs that run throughout

    @property
    def names(self):
        return [name for group in self.spec.nodes for name in group.names]

    def tier(self, partition):
        return int(self.spec.partitions[partition].partition("PriorityTier=")[2][:1] or 1)

    def __str__(self):
        lines = [" ".join(f"{key}={value}" for key, value in self.spec.settings.items() if value)]
        for group in self.spec.nodes:
            lines += [
                f"{group.count} x {group.prefix}: {group.sockets}x{group.cores}x{group.threads} CPUs,"
                f" {group.memory} MiB, GPUs {group.gpus}{' bound' * group.bind_gpus} {group.options}"
            ]
        lines += [f"PartitionName={name} {options}" for name, options in self.spec.partitions.items()]
        lines += [self.spec.topology or "", self.reservation, *(f"running: {job}" for job in self.background)]
        return "\n".join(filter(None, lines))


def some(rng, *chances):
    """Of each (probability, options), with that probability one of the options."""
    return " ".join(rng.choice(options) for chance, options in chances if rng.random() < chance)


def draw_group(rng, prefix, feature, gpus, **alike):
    shards = 4 * sum(gpus.values()) * (rng.random() < 0.2)
    gres = [f"gpu:{kind}:{count}".replace("::", ":") for kind, count in gpus.items()]
    gres += [f"shard:{shards}"] * bool(shards) + [each for each in OTHER_GRES if rng.random() < 0.7]
    options = some(
        rng,
        (0.3, ["Weight=10"]),
        (0.15, ["MemSpecLimit=2048", "CoreSpecCount=1"]),
        (bool(gres), [f"Gres={','.join(gres)}"]),
    )
    size = {"cores": rng.choice([4, 6, 8]), "memory": rng.choice([32768, 65536])}
    return Nodes(
        prefix, rng.choice([2, 3]), gpus, features=[feature], shards=shards, options=options, **size, **alike
    )


def draw_nodes(rng):
    alike = {"threads": rng.choice([1, 2]), "bind_gpus": rng.random() < 0.4}
    types = rng.choice([("", ""), ("a100", "a100"), ("a100", "h100")])
    counts = rng.choice([2, 4, 4]), rng.choice([0, 4, 8])
    return [
        draw_group(rng, prefix, feature, {kind: count} if count else {}, **alike)
        for prefix, feature, kind, count in zip("ab", ("old", "new"), types, counts)
    ]


def draw_partition(rng, nodes):
    return some(
        rng,
        (0.5 * bool(nodes), [f"Nodes={each}" for each in nodes]),
        (0.3, ["DefMemPerCPU=256", "DefMemPerCPU=3072", "DefMemPerNode=4096", "DefMemPerGPU=4096"]),
        (0.25, ["DefCpuPerGPU=1", "DefCpuPerGPU=2", "DefCpuPerGPU=4"]),
        (0.2, ["MaxNodes=1", "MaxNodes=2", "MaxNodes=3", "MinNodes=2"]),
        (0.1, ["MaxCPUsPerNode=6", "MaxMemPerCPU=4096"]),
        (0.2, ["MaxTime=60", "DefaultTime=20"]),
        (0.2, ["OverSubscribe=YES", "OverSubscribe=FORCE:2", "OverSubscribe=EXCLUSIVE", "ExclusiveUser=YES"]),
        (0.15, ["PriorityTier=2"]),
    )


def draw_settings(rng):
    unit = rng.choice(["CR_Core_Memory"] * 5 + ["CR_CPU_Memory", "CR_Socket_Memory", "CR_Core", "CR_CPU"])
    extras = ["CR_Pack_Nodes", "CR_LLN"] + ["CR_ONE_TASK_PER_CORE"] * ("CPU" not in unit)
    return {
        "SelectTypeParameters": ",".join([unit, *some(rng, (0.5, extras)).split()]),
        "DefMemPerCPU": rng.choice([None, "512", "1024", "2048"]),
        "DefCpuPerGPU": rng.choice([None, None, None, "2", "3"]),
        "EnforcePartLimits": rng.choice([None, None, "ANY", "ALL"]),
        "SchedulerParameters": "batch_sched_delay=0,sched_min_interval=0,bf_interval=1",
        "MinJobAge": "30",
        "GresTypes": "gpu,shard,nic,scratch,lustre",
        "AllowSpecResourcesUsage": "YES",
    }


def capacity(nodes):
    total = Counter()
    for group in nodes:
        cpus, gpus = group.sockets * group.cores * group.threads, sum(group.gpus.values())
        each = {"cpu": cpus, "memory": group.memory << 20, "gres/gpu": gpus, "gres/shard": group.shards}
        each |= {"gres/nic": 4, "gres/scratch": 100 << 30}
        total.update({name: group.count * amount for name, amount in each.items()})
    return total


def draw_policy(rng, nodes):
    """A quota of just the hardware shows any estimate that is too high."""
    uncounted, factor = rng.choice([(), ("cpu", "memory")]), rng.choice([1, 1, 100])
    amounts = {name: factor * amount for name, amount in capacity(nodes).items() if name not in uncounted}
    resources = list(amounts)
    quotas = [{"name": name, "nominalQuota": amount} for name, amount in amounts.items()]
    groups = [{"coveredResources": resources, "flavors": [{"name": "all", "resources": quotas}]}]
    manifests = [("ResourceFlavor", "all", {})]
    manifests += [("ClusterQueue", name, {"resourceGroups": groups}) for name in QUEUES]
    return "\n---\n".join(
        json.dumps(
            {"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": kind, "metadata": {"name": name}, "spec": spec}
        )
        for kind, name, spec in manifests
    )


def draw_site(seed: int, rng: Random) -> Site:
    nodes = draw_nodes(rng)
    old, new = (",".join(group.names) for group in nodes)
    partitions = {
        "main": draw_partition(rng, []),
        "side": draw_partition(rng, [old, new, "a02,b01,b02"]),
        "open": "",
    }
    tree = f"SwitchName=top Switches=s[1-2]\nSwitchName=s1 Nodes={old}\nSwitchName=s2 Nodes={new}\n"
    spec = Spec(
        nodes,
        partitions,
        draw_policy(rng, nodes),
        topology=tree if rng.random() < 0.3 else None,
        settings=draw_settings(rng),
    )
    when = rng.choice(["StartTime=now", "StartTime=now Flags=MAGNETIC", "StartTime=now+100minutes"])
    reservation = f"Reservation=booked Users={host.USER} Duration=600 Nodes=a02,b02 {when}"
    background = (f"-wa01 -c{rng.choice([2, 6])} --gres=gpu:1", f"-wb01 -c{rng.choice([1, 4])}")
    return Site(
        seed,
        spec,
        reservation if rng.random() < 0.3 else "",
        tuple(f"-popen --mem=20G {job}" for job in background) if rng.random() < 0.3 else (),
    )

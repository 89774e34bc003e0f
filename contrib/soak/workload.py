"""What the users do: short jobs of every kind, endless ones that take the surplus, and an owner's probes."""

import random
import shlex
import subprocess

from cluster import Cluster

from .site import FLAVORS, GPUS_PER_NODE, NODE_NAMES, PROBING, UNQUEUED, Policy
from .snapshot import Snapshot

BACKLOG = 60  # Short jobs in the queue.
ENDLESS = 22
LONGEST_SLEEP = 3
OWNERS = ["vision", "speech"]
BORROWERS = ["robotics", "students"]

# A kind's name ends its jobs' names. In its options, {n} is a small number.
KINDS = {
    "gpus": "--gpus={n}",
    "spread": "--gpus=1{n}",
    "gres": "--gres=gpu:{n} --cpus-per-task=2",
    "typed": "--gres=gpu:{flavor}:{n}",
    "tasks": "--ntasks={n} --gpus-per-task=1",
    "nodes": "--nodes=2 --gpus-per-node={n}",
    "range": "--nodes=1-3 --gres=gpu:{n}",
    "exclusive": "--exclusive --gres=gpu:1",
    "memory": "--gpus={n} --mem-per-gpu=2G",
    "constraint": "--gpus={n} --constraint={flavor}",
    "either": "--gpus={n} --constraint=a100|h100",
    "prefer": "--gpus={n} --prefer={flavor}",
    "exclude": "--gpus={n} --exclude={node}",
    "nodelist": "--gpus=1 --nodelist={node}",
    "rack": "--nodes=2 --gres=gpu:{n} --topology-required=rack",
    "segments": "--nodes=4 --gres=gpu:1 --topology-segment=2",
    "switches": "--nodes=2 --gres=gpu:{n} --switches=1@0:05",
    "array": "--array=1-24 --gpus=1",
    "throttled": "--array=1-8%{n} --gpus=2",
    "partitions": "--gpus={n} --partition={partitions}",
    "licence": "--gpus=1 --licenses=solver",
    "dependent": "--gpus={n} --dependency=afterany:{earlier}",
    "later": "--gpus={n} --begin=now+{n}",
    "nice": "--gpus={n} --nice={n}",
    "once": "--gpus={n} --no-requeue",
    "cpus": "--ntasks={n}",
    "unqueued": f"--gpus=1 --partition={UNQUEUED}",
    "parts": "--gpus={n} : --job-name={name} {queue} --time=2 --gpus=1",
}
# How an endless job takes the signal that begins its grace time.
ENDLESS_SCRIPTS = [
    "exec sleep 86400",
    "trap '' TERM; exec sleep 86400",
    "trap 'exit 0' TERM; sleep 86400 & wait",
    "trap 'sleep 1; exit 3' TERM; sleep 86400 & wait",
]


def is_endless(name: str) -> bool:
    return name.endswith("-endless")


class Workload:
    def __init__(self, cluster: Cluster, policy: Policy, dice: random.Random) -> None:
        self._cluster = cluster
        self._policy = policy
        self._dice = dice
        self._serial = 0
        self._earlier = "1"

    def top_up(self, snapshot: Snapshot) -> None:
        alive = [job for job in snapshot.jobs if not job.ended]
        endless = sum(is_endless(job.name) for job in alive)
        for _ in range(min(ENDLESS - endless, 4)):
            self._submit_endless()
        for _ in range(min(BACKLOG - len(alive) + endless, 8)):
            self._submit_short()
        if not any(job.team == PROBING for job in alive):
            self._submit_probe()

    def _submit_probe(self) -> None:
        """For some GPUs anywhere, or for whole nodes."""
        dice = self._dice
        options = f"{self._policy.options_of(PROBING)} --time=1 --gpus={dice.choice(list(FLAVORS.values()))}"
        if nodes := dice.choice([0, 0, 1, 2]):
            sharing = dice.choice(["", "--exclusive"])
            self._submit("whole", f"{options}:{nodes * GPUS_PER_NODE} --nodes={nodes} {sharing}", "sleep 1")
        else:
            self._submit("probe", f"{options}:{dice.randint(4, 16)}", "sleep 1")

    def _submit_endless(self) -> None:
        """An owner's give way to its short jobs."""
        dice = self._dice
        queue = self._policy.options_of(dice.choice(OWNERS + BORROWERS * 2))
        options = f"{queue} --nice={dice.randint(10, 12)} --gpus={dice.randint(2, 8)}"
        self._submit("endless", options, dice.choice(ENDLESS_SCRIPTS))

    def _submit_short(self) -> None:
        dice = self._dice
        kind = dice.choice(list(KINDS))
        script = f"exec sleep {dice.uniform(0.2, LONGEST_SLEEP):.1f}"
        if dice.random() < 0.02:
            return self._run_interactive(script.removeprefix("exec "))
        queue = self._policy.options_of(dice.choice(OWNERS * 2 + BORROWERS))
        options = KINDS[kind].format(
            n=dice.randint(1, 4),
            flavor=dice.choice(list(FLAVORS.values())),
            node=dice.choice(NODE_NAMES),
            earlier=self._earlier,
            queue=queue,
            partitions=",".join(self._policy.open_partitions),
            name=self._name(kind),
        )
        self._submit(kind, f"{queue} --time=2 {options}", script)

    def _name(self, kind: str) -> str:
        return f"soak{self._serial}-{kind}"

    def _run_interactive(self, command: str) -> None:
        queue = self._policy.options_of(self._dice.choice(OWNERS))
        options = f"-J {self._name('srun')} {queue} --time=1 --gpus=1 --immediate=20"
        self._cluster.popen(f"srun {options} {command}", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self._serial += 1

    def _submit(self, kind: str, options: str, script: str) -> None:
        """Slurm may refuse a job, as it does one that depends on a job that it has lost."""
        command = [
            "sbatch",
            "--parsable",
            "--output=/dev/null",
            "-J",
            self._name(kind),
            *shlex.split(options),
        ]
        self._serial += 1
        result = self._cluster.attempt(command, input=f"#!/bin/sh\n{script}\n")
        if result.returncode == 0:
            self._earlier = result.stdout.strip()
        elif kind != "dependent":
            raise RuntimeError(f"{shlex.join(command)}: {result.stderr}")

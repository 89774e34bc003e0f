"""Random ways to ask for resources."""

from dataclasses import dataclass
from random import Random

from cluster import slurm_release

from .sites import Site, some


@dataclass(frozen=True)
class Submission:
    command: str  # sbatch, salloc or srun
    parts: tuple[str, ...]  # the options; a heterogeneous job has several sets

    def __str__(self):
        return f"{self.command} {' : '.join(self.parts)}"


def flags(prefix, *values):
    return [f"{prefix}{value}" for value in values]


def draw_gpus(rng, site):
    types = [f"{kind}:" for group in site.spec.nodes for kind in group.gpus if kind]
    kind = rng.choice(["", "", *types])
    each, tasks = rng.choice([1, 2]), rng.choice([1, 2, 3, 4, 6])
    per_node = f"--gpus-per-node={kind}{2 * each}"
    return rng.choice(
        [
            *flags(f"--gpus={kind}", 1, 2, 3, 4, 6, 8),
            *flags(f"--gres=gpu:{kind}", 1, 2, 4),
            *flags(f"--gpus-per-node={kind}", 1, 2, 4),
            *[f"--gpus-per-task={kind}{each} -n{tasks}"] * 3,
            f"--gpus-per-socket={kind}{each} --sockets-per-node={rng.choice([1, 2])}",
            f"{per_node} --gpus-per-task={kind}{each} -n4",
            f"{per_node} --gpus={kind}{4 * each}",
            f"--gpus-per-task={kind}{each} {rng.choice(['', f'--gpus={kind}4', '-N2'])}",
            f"{per_node} --gres=gpu:{kind}{rng.choice([1, 2])}",
        ]
    )


def draw_size(rng, site):
    has_gpus = rng.random() < 0.6
    memory = flags("--mem=", 0, "1G", "8G", "30G", "48G") + flags("--mem-per-cpu=", 100, "1G", "3G", "8G")
    cpus = flags("-c", 1, 2, 3, 4, 8)
    if has_gpus:
        memory += flags("--mem-per-gpu=", "1G", "4G", "16G")
        cpus += flags("--cpus-per-gpu=", 1, 2, 3, 4)
    threads = ["--hint=nomultithread", "--hint=compute_bound", "--threads-per-core=1", "--ntasks-per-core=1"]
    layout = ["--core-spec=1", "--sockets-per-node=2", "--cores-per-socket=6", "-mplane=2"]
    return some(
        rng,
        (0.4, flags("-N", 1, 1, 2, 2, 3, "1-2", "1-4", "2-3", "2-5")),
        (0.4, flags("-n", 1, 2, 3, 4, 5, 8, 12, 16, 24, 40)),
        (0.2, flags("--ntasks-per-node=", 1, 2, 3, 4, 8)),
        (has_gpus, [draw_gpus(rng, site)]),
        (0.1 * has_gpus, [*flags("--ntasks-per-gpu=", 1, 2), "--gres-flags=enforce-binding"]),
        (
            0.1,
            flags("--gres=", "nic", "nic:3", "scratch:60GB", "scratch:20GiB", "lustre", "shard:1", "shard:4"),
        ),
        (0.4, cpus),
        (0.4, memory),
        (0.12, ["--exclusive", "--exclusive", "--exclusive=user", "--oversubscribe"]),
        (0.1, threads),
        (0.1, ["--overcommit", "--spread-job", "--spread-job", "--use-min-nodes", "--contiguous"]),
        (0.08, flags("--mincpus=", 2, 4, 10) + flags("--ntasks-per-socket=", 1, 2) + layout),
    )


def draw_place(rng, site):
    listed = ",".join(sorted(rng.sample(site.names, rng.randint(1, 2))))
    features = flags("-C", "old", "new", "old|new", "[old|new]", "old*2", "[old*1&new*2]")
    return some(
        rng,
        (0.35, flags("-p", "side", "main,side", "side,main", "main,side", "side,open")),
        (0.2, features + flags("--prefer=", "old", "old", "new", "new", "old -Cnew", "new -Cold|new")),
        (0.12, [f"-w{listed}", f"-x{listed}"]),
        (0.3 * bool(site.reservation), ["--reservation=booked"]),
        (0.3, ["-t30", "-t200", "-t200 --time-min=30"]),
    )


def draw_submission(rng: Random, site: Site) -> Submission:
    """salloc is the most frequent because it launches nothing, and so takes the least CPU time."""
    command = rng.choices(["salloc", "sbatch", "srun"], [6, 3, 1])[0]
    count = 2 if rng.random() < 0.06 else 1
    immediate = some(rng, (0.15 * (command != "sbatch" and count == 1), ["--immediate"]))
    parts = (f"{draw_size(rng, site)} {draw_place(rng, site)} {immediate}" for _ in range(count))
    if (24, 5) <= slurm_release() < (25, 5):  # With its own plugins too, slurmctld crashes on these.
        parts = (part.replace("--spread-job", "") if "gpu" in part else part for part in parts)
    return Submission(command, tuple(" ".join(part.split()) for part in parts))

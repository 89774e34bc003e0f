"""The walk-through that demo.sh runs. Every command is real, and every claim is checked."""

import os
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

from cluster import Cluster, Job, Nodes, Spec, wait_until

SPEC = Spec(
    nodes=[Nodes("a", 8, gpus={"a100": 8}), Nodes("h", 8, gpus={"h100": 8})],
    partitions={team: "QOS=research" for team in ("vision", "speech", "robotics", "students")},
    policy=Path(__file__).with_name("demo.yaml").read_text(),
    topology="""
SwitchName=rack1 Nodes=a[01-04]
SwitchName=rack2 Nodes=a[05-08]
SwitchName=rack3 Nodes=h[01-04]
SwitchName=rack4 Nodes=h[05-08]
SwitchName=spine Switches=rack[1-4]
""",
    spank=True,
    files={"work/train.sh": "#!/bin/sh\nexec sleep 3600\n"},
    requeue_delay=20,
)
SQUEUE_FORMAT = "%8i %9P %2t %R"


class Tour:
    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster

    def run(self) -> None:
        for scene in (self.introduce, self.borrow, self.reclaim, self.share, self.pack):
            scene()

    def introduce(self) -> None:
        heading("The cluster")
        say("Sixteen nodes of 8 GPUs stand in four racks. vision and speech each own 32 GPUs of each type.")
        self.show("sinfo -p vision -o '%10N %6D %12G %T'")

    def borrow(self) -> None:
        heading("Borrowing")
        say("speech is idle, so vision gets the whole cluster: its own 64 GPUs, and 64 on loan.")
        self.show("sbatch -p vision --array=1-17 --gpus=8 train.sh")
        self.wait_running("vision", 16)
        wait_until(lambda: self.jobs("vision", "PENDING")[0].reason.startswith("Cohort"), "a reason")
        self.show("scohort status")
        say("The seventeenth job waits, and squeue says why.")
        self.show("squeue -t pending")

    def reclaim(self) -> None:
        heading("Reclaim")
        say("speech comes back for two h100 nodes.")
        submitted = time.monotonic()
        self.show("sbatch -p speech -N2 --gres=gpu:h100:8 train.sh")
        self.wait_running("speech", 1)
        seconds = time.monotonic() - submitted
        self.wait_running("vision", 14)
        say(f"It ran after {seconds:.1f} s. Just two of vision's jobs went back to the queue.")
        self.show("squeue -p speech")
        self.show("squeue -p vision -t pending")
        self.clear()

    def share(self) -> None:
        heading("Fair sharing")
        say(
            "robotics and students own nothing, and have weights of 3 and 1. "
            "While vision is using all eight h100 nodes, both queue for them, students first."
        )
        self.show("sbatch -p vision -N8 --gres=gpu:h100:8 train.sh")
        self.wait_running("vision", 1)
        self.show("sbatch -p students --array=1-8 --gres=gpu:h100:8 train.sh")
        self.show("sbatch -p robotics --array=1-8 --gres=gpu:h100:8 train.sh")
        self.show("scancel -p vision")
        self.wait_running("robotics", 6)
        self.wait_running("students", 2)
        say("The eight freed nodes go 6 to 2.")
        self.show("squeue -t running -S P")
        self.clear()

    def pack(self) -> None:
        heading("Packing")
        say("Small jobs fill one node, and a three-node job takes the rest of that rack.")
        self.show("sbatch -p vision --array=1-4 --gpus=2 train.sh")
        self.wait_running("vision", 4)
        self.show("sbatch -p speech -N3 --gres=gpu:a100:8 train.sh")
        self.wait_running("speech", 1)
        self.show("squeue")
        wait_until(lambda: len(self.nodes_in("idle")) == 12, "twelve idle nodes")
        say("Three racks stay whole, for the next large job.")
        self.show("sinfo -p vision -t idle -o '%20N %6D %T'")

    def show(self, command: str) -> None:
        print(styled(f"$ {command}", "1"), flush=True)
        self.cluster.run(command, stdout=None)

    def jobs(self, partition: str, state: str) -> list[Job]:
        return [
            job for job in self.cluster.jobs().values() if (job.partition, job.state) == (partition, state)
        ]

    def nodes_in(self, state: str) -> list[str]:
        return self.cluster.run(f"sinfo -hN -p vision -t {state} -o %N").split()

    def wait_running(self, partition: str, count: int) -> None:
        wait_until(lambda: len(self.jobs(partition, "RUNNING")) == count, f"{count} jobs of {partition}")

    def clear(self) -> None:
        self.cluster.run("scancel --me --state=pending")
        self.cluster.run("scancel --me")
        wait_until(lambda: not self.cluster.run("squeue -h"), "an empty queue")


def styled(text: str, code: str) -> str:
    return f"\033[{code}m{text}\033[0m" if sys.stdout.isatty() and not os.environ.get("NO_COLOR") else text


def heading(title: str) -> None:
    print("\n" + styled(f"== {title} ".ljust(78, "="), "1;36"))


def say(text: str) -> None:
    print(f"\n{textwrap.fill(text, 78)}\n", flush=True)


def open_shell(cluster: Cluster) -> None:
    heading("Your turn")
    say(f"The policy is {cluster.dir}/cohort.yaml, and `scontrol reconfigure` applies changes. Try:")
    print("  sbatch -p speech --gpus=8 train.sh\n  scohort\n  scohort why JOB\n  exit\n", flush=True)
    # No start-up file is read, because it might put another Slurm first in PATH.
    environment = cluster.env | {"PS1": r"cohort-demo\$ "}
    subprocess.run(["bash", "--norc"], env=environment, cwd=cluster.dir / "work")


def main() -> None:
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    print("Starting a private cluster", flush=True)
    with Cluster(SPEC) as cluster:
        cluster.env["SQUEUE_FORMAT"] = SQUEUE_FORMAT
        if "--no-tour" not in sys.argv:
            Tour(cluster).run()
        if "--shell" in sys.argv:
            open_shell(cluster)
    say("The cluster has stopped. To try it yourself: contrib/demo.sh --shell")


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)

"""What a cluster makes of one submission."""

import itertools
import re
import subprocess
import time
from dataclasses import dataclass

from cluster import Cluster, wait_until

from .submissions import Submission

PAYLOAD = {"sbatch": ["--wrap=true"], "salloc": ["true"], "srun": ["true"]}
NUMBERS = itertools.count()


@dataclass(frozen=True)
class Allocation:
    size: str
    limit: str  # of time
    partition: str
    reservation: str
    nodes: tuple[str, ...]

    def __str__(self):
        place = f"{self.partition} {self.reservation} on {','.join(self.nodes)}"
        return f"{self.size} time={self.limit} in {place}"


@dataclass(frozen=True)
class Outcome:
    verdict: str  # refused, waiting or started
    reason: str = ""
    parts: tuple[Allocation, ...] = ()

    @property
    def has_waited(self):
        """Also until --immediate gave up."""
        return self.verdict == "waiting" or "revoked" in self.reason

    @property
    def sizes(self):
        return [part.size for part in self.parts]

    @property
    def limits(self):
        return [part.limit for part in self.parts]

    def __str__(self):
        return f"{self.verdict} ({self.reason or ' : '.join(map(str, self.parts))})"


def expand(hostlist):
    """Enough of scontrol show hostnames for "a[01-02,04],b01", without a process."""
    for prefix, ranges in re.findall(r"([a-z]+)(\d+|\[[^]]*\])", hostlist):
        for first, last in re.findall(r"(\d+)-?(\d*)", ranges):
            yield from (f"{prefix}{number:02}" for number in range(int(first), int(last or first) + 1))


def allocation_in(record):
    fields = dict(re.findall(r"\s(\w+)=(\S*)", record))
    gpus = sum(map(int, re.findall(r"gpu(?::[a-z]\w*)?:(\d+)", fields.get("JOB_GRES", ""))))
    memory = re.findall(r"\bmem=([\w.]+)", fields.get("AllocTRES") or fields["TRES"])
    size = f"node={fields['NumNodes']} cpu={fields['NumCPUs']} mem={''.join(memory)} gpu={gpus}"
    others = re.findall(r"(?:shard|nic|scratch):[^,]*", fields.get("JOB_GRES", ""))
    # Backfill, which starts a job now and then, turns no limit into a year and may settle for --time-min.
    limit = fields["TimeLimit"].replace("365-00:00:00", "UNLIMITED") if fields["TimeMin"] == "N/A" else "any"
    size = " ".join([size, *sorted(others)])
    nodes = tuple(expand(fields["NodeList"]))
    return Allocation(size, limit, fields["Partition"], fields.get("Reservation", ""), nodes)


class Trial:
    """One submission, from the command until its nodes are free again."""

    def __init__(self, cluster: Cluster, submission: Submission):
        self.cluster, self.submission = cluster, submission
        self.name = f"trial{next(NUMBERS)}"
        self.log = cluster.dir / "log/slurmctld.log"
        self.logged = self.log.stat().st_size
        self.records = []  # of scontrol show job, one for each part

    def run(self, patience: float) -> Outcome:
        command = self.submission.command
        options = f"-J{self.name}" + " -o/dev/null" * (command == "sbatch")
        words = " : ".join(f"{options} {part}" for part in self.submission.parts).split()
        with self.cluster.popen([command, *words, *PAYLOAD[command]], stdout=subprocess.DEVNULL) as client:
            try:
                return self.follow(client, time.monotonic() + patience)
            finally:
                self.end(client)

    def end(self, client):
        try:
            if "JobState=PENDING" in "".join(self.records) or client.poll() is None:
                self.cluster.attempt(["scancel", f"--name={self.name}"])
            if not self.is_over():
                wait_until(self.has_ended, f"{self.submission} to end")
        finally:
            client.kill()

    def news(self) -> str:
        """What slurmctld has logged since the submission."""
        with self.log.open(errors="replace") as log:
            log.seek(self.logged)
            return log.read()

    def look(self):
        records = self.cluster.run("scontrol --details show job").split("\n\n")
        self.records = [record for record in records if f"JobName={self.name}\n" in record]

    def has_ended(self):
        self.look()
        return self.is_over()

    def is_over(self):
        states = re.findall(r"JobState=(\w+)", "".join(self.records))
        return not {"PENDING", "CONFIGURING", "RUNNING", "COMPLETING"} & set(states)

    def follow(self, client, deadline) -> Outcome:
        while True:
            self.doze(client)
            has_exited = client.poll() is not None
            self.look()
            if self.records and all(map(is_allocated, self.records)):
                return Outcome("started", parts=tuple(map(allocation_in, sorted(self.records, key=offset))))
            if has_exited and client.returncode != 0 and self.is_over():
                return Outcome("refused", client.stderr.read().rpartition("error: ")[2].partition("\n")[0])
            if self.records and time.monotonic() > deadline:
                return Outcome("waiting", re.findall(r"Reason=(\S*)", self.records[0])[0])

    def doze(self, client):
        """Waits a little, unless the job seems to be done. Asking slurmctld costs far more than this."""
        for _ in range(30):
            status = client.poll()
            is_done = status or (status == 0 and "_job_complete" in self.news())
            time.sleep(0.05)
            if is_done:
                return


def is_allocated(record):
    """A job that was refused may still have the cores of an attempt."""
    return "CPU_IDs=" in record and re.search(r"\sNodeList=\w", record)


def offset(record):
    return re.findall(r"HetJobOffset=(\d+)", record)

"""Slurm's commands, as a user of one cluster runs them."""

import contextlib
import os
import shlex
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Mapping, Sequence

from . import host
from .processes import wait_until

Command = str | Sequence[str | Path]  # a string is split like a shell's words, but no shell runs
SLURM_VARIABLES = ("SLURM", "SBATCH_", "SALLOC_", "SRUN_", "SQUEUE_", "SINFO_", "SACCT_", "SCOHORT_")
JOB_FIELDS = "JobArrayID Name Partition State Reason NodeList RestartCnt system_comment".split()
SEPARATOR = "\x1f"


class CommandError(subprocess.CalledProcessError):
    def __str__(self) -> str:
        return f"{shlex.join(self.cmd)} exited with {self.returncode}: {self.stderr}"


@dataclass(frozen=True)
class Job:
    """A row of squeue."""

    id: str  # 7, 7_2 or 7+1
    name: str
    partition: str
    state: str
    reason: str
    nodelist: str
    restarts: str
    system_comment: str


def _words(command: Command) -> list[str]:
    return shlex.split(command) if isinstance(command, str) else [str(word) for word in command]


class Client:
    def __init__(self, folder: Path) -> None:
        self.dir = folder
        inherited = {key: value for key, value in os.environ.items() if not key.startswith(SLURM_VARIABLES)}
        own = {"SLURM_CONF": str(folder / "slurm.conf"), "PATH": f"{host.BUILD}:{os.environ['PATH']}"}
        self.env = host.renamed(inherited | own, host.loopback_name())
        self._background: list[subprocess.Popen[str]] = []

    def attempt(
        self, command: Command, timeout: float = 120, **options: Any
    ) -> subprocess.CompletedProcess[str]:
        """Runs a command that may fail. Options are those of subprocess; env adds to the cluster's."""
        return subprocess.run(_words(command), timeout=timeout, **self._options(**options))

    def run(self, command: Command, **options: Any) -> str:
        """Runs a command that must succeed, and returns its output."""
        result = self.attempt(command, **options)
        if result.returncode:
            raise CommandError(result.returncode, result.args, result.stdout, result.stderr)
        return result.stdout

    def popen(self, command: Command, **options: Any) -> subprocess.Popen[str]:
        """Starts a command, such as srun, that ends with the cluster at the latest."""
        self._background.append(
            subprocess.Popen(_words(command), process_group=0, **self._options(**options))
        )
        return self._background[-1]

    def sbatch(self, arguments: Command = "", script: str = "exec sleep 3600", **options: Any) -> str:
        """Submits a job and returns its id."""
        command = ["sbatch", "--parsable", "--output=/dev/null", *_words(arguments)]
        return self.run(command, input=f"#!/bin/sh\n{script}\n", **options).strip()

    def jobs(self) -> dict[str, Job]:
        """Every job that slurmctld knows, ended ones too, by id."""
        columns = ",".join(f"{field}:{SEPARATOR}" for field in JOB_FIELDS)
        rows = self.run(["squeue", "--noheader", "--all", "--array", "--states=all", f"--Format={columns}"])
        jobs = (Job(*row.split(SEPARATOR)[:-1]) for row in rows.split("\n") if row)
        return {job.id: job for job in jobs}

    def job(self, job_id: str) -> Job:
        return self.jobs()[job_id]

    def hostnames(self, hostlist: str) -> list[str]:
        return self.run(["scontrol", "show", "hostnames", hostlist]).split() if hostlist else []

    def wait_state(self, job_ids: str | Sequence[str], state: str, timeout: float = 60) -> None:
        """Waits until one job, or all of several, are in a state such as RUNNING."""
        wanted = [job_ids] if isinstance(job_ids, str) else job_ids

        def reached() -> bool:
            jobs = self.jobs()
            return all(job_id in jobs and jobs[job_id].state == state for job_id in wanted)

        try:
            wait_until(reached, f"{', '.join(wanted)} to be {state}", timeout)
        except TimeoutError as error:
            error.add_note(self.run(["squeue", "--states=all", "--format=%i %P %T %N %r"]))
            raise

    def _options(self, env: Mapping[str, str] = {}, **options: Any) -> dict[str, Any]:
        defaults = {
            "env": {**self.env, **env},
            "cwd": self.dir / "work",
            "stdin": None if "input" in options else subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "text": True,
        }
        return defaults | options

    def _end_background(self) -> None:
        for process in self._background:
            with process, contextlib.suppress(ProcessLookupError):
                if process.returncode is None:
                    os.killpg(process.pid, signal.SIGKILL)

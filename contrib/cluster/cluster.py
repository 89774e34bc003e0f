"""The life of a private cluster: its folder and its daemons."""

import dataclasses
import os
import shutil
import signal
import socket
import tempfile
from pathlib import Path
from typing import Any, Self, Sequence

from . import host
from .accounting import start_accounting
from .client import Client
from .config import Config, needs_accounting
from .processes import Daemon, Keeper, wait_until
from .spec import Spec


class Cluster(Client):
    """Use it in a with statement, or call start() and close(). KEEP_CLUSTER=1 keeps the folder."""

    def __init__(self, spec: Spec) -> None:
        super().__init__(Path(tempfile.mkdtemp(prefix="cohort-")))
        self.spec = spec
        self.daemons: dict[str, Daemon] = {}  # munged, slurmdbd, slurmctld, backup, and slurmd by node
        self._files: set[str] = set()
        self._ports = host.Ports()
        self._keeper = Keeper(self.dir)
        for name in ("log", "run", "spool", "state", "work"):
            (self.dir / name).mkdir()
        # Under root, other users can submit jobs too.
        self.dir.chmod(0o755)
        (self.dir / "work").chmod(0o1777)

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self) -> None:
        """Returns when every node is up. Raises DaemonError if slurmctld refuses to start."""
        self.update()
        self._start_munge()
        if needs_accounting(self.spec):
            self.daemons["slurmdbd"] = start_accounting(self, self._keeper, self.spec)
        self.start_controller()
        if self.spec.backup:
            self.start_controller("backup")
        self.start_nodes(*(name for nodes in self.spec.nodes if nodes.started for name in nodes.names))

    def close(self) -> None:
        self._end_background()
        self._keeper.close()
        self._ports.close()
        if not os.environ.get("KEEP_CLUSTER"):
            shutil.rmtree(self.dir)

    def update(self, **changes: Any) -> None:
        """Changes fields of the Spec and rewrites the files. The daemons are not told."""
        self.spec = dataclasses.replace(self.spec, **changes)
        files = Config(self.spec, self._ports).files()
        for name in self._files - files.keys():
            (self.dir / name).unlink(missing_ok=True)
        for name, text in files.items():
            path = self.dir / name
            path.parent.mkdir(parents=True, exist_ok=True)
            # A job step that is starting reads slurm.conf, and must never see half of it.
            draft = path.with_name(f".{path.name}")
            draft.touch(0o600 if name == "slurmdbd.conf" else 0o644)
            draft.write_text(text.replace("@DIR@", str(self.dir)))
            draft.replace(path)
        self._files = set(files)

    def reconfigure(self, **changes: Any) -> None:
        self.update(**changes)
        self.run("scontrol reconfigure")
        self.daemons["slurmctld"].wait_ready(self._answers)

    def start_controller(self, name: str = "slurmctld") -> None:
        """Starts "slurmctld" or "backup", from the saved state if there is one."""
        # Both run on this machine, and each would kill the process that the file names.
        (self.dir / "run/slurmctld.pid").unlink(missing_ok=True)
        host_name = host.BACKUP_HOST if name == "backup" else host.loopback_name()
        environment = host.renamed(self.env | dict(self.spec.controller_env), host_name)
        command = [str(host.slurm_daemon("slurmctld")), "-D", "-L", f"{self.dir}/log/{name}.log"]
        daemon = self.daemons[name] = self._keeper.start(name, command, environment)
        daemon.wait_ready(lambda: _listens(host_name, self._ports["slurmctld"]))
        if name != "backup":
            daemon.wait_ready(self._answers)

    def start_detached_controller(self) -> None:
        """Starts slurmctld without -D. It leaves `daemons`, but still ends with the cluster."""
        command = [str(host.slurm_daemon("slurmctld")), "-L", f"{self.dir}/log/slurmctld.log"]
        self._keeper.start("slurmctld", command, self.env)
        wait_until(self._answers, "slurmctld to start")

    def stop_controller(self, name: str = "slurmctld") -> None:
        self.daemons[name].stop()

    def kill_controller(self, name: str = "slurmctld") -> None:
        self.daemons[name].stop(signal.SIGKILL)

    def restart_controller(self, **changes: Any) -> None:
        self.stop_controller()
        self.update(**changes)
        self.start_controller()

    def start_nodes(self, *names: str, options: Sequence[str] = ()) -> None:
        """Starts slurmd on each node, and waits until all have registered."""
        for name in names:
            (self.dir / "spool" / name).mkdir(exist_ok=True)
            self.daemons[name] = self._keeper.start(
                name, [host.slurm_daemon("slurmd"), "-D", "-N", name, *options], self.env
            )

        def registered() -> bool:
            self.daemons["slurmctld"].check()
            missing = set(names) - self._registered_nodes()
            for name in missing:
                self.daemons[name].check()
            return not missing

        wait_until(registered, "the nodes to register", 120 + len(names))

    def kill_node(self, name: str) -> None:
        """Kills slurmd. As on a real node, the job steps live on."""
        self.daemons[name].stop(signal.SIGKILL)

    def log(self, name: str = "slurmctld") -> str:
        return (self.dir / "log" / f"{name}.log").read_text(errors="replace")

    def _start_munge(self) -> None:
        run = self.dir / "run"
        (run / "munge.key").touch(0o600)
        (run / "munge.key").write_bytes(os.urandom(128))
        command = [str(host.program("munged")), "--foreground", "--force", f"--socket={run}/munge.socket"]
        command += [f"--{kind}-file={run}/munge.{kind}" for kind in ("key", "pid", "seed")]
        self.daemons["munged"] = self._keeper.start("munged", command, self.env)
        self.daemons["munged"].wait_ready((run / "munge.pid").exists)

    def _answers(self) -> bool:
        return "UP" in self.attempt("scontrol ping").stdout.partition("\n")[0]

    def _registered_nodes(self) -> set[str]:
        rows = (row.split() for row in self.run(["scontrol", "--oneliner", "show", "nodes"]).splitlines())
        return {row[0].removeprefix("NodeName=") for row in rows if row and "SlurmdStartTime=None" not in row}


def _listens(host_name: str, port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((host_name, port)) == 0

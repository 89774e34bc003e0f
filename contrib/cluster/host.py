"""What a private cluster takes from this machine: programs, a loopback name and ports."""

import functools
import getpass
import ipaddress
import os
import re
import shutil
import socket
import subprocess
from pathlib import Path
from typing import Iterator

BUILD = Path(os.environ.get("BUILD_DIR", Path(__file__).resolve().parents[2] / "build")).resolve()
USER = getpass.getuser()
BACKUP_HOST = "127.0.0.2"


def program(name: str) -> Path:
    """Finds a program in PATH or in /usr/sbin, which an ordinary user's PATH lacks."""
    found = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")
    if not found:
        raise FileNotFoundError(f"{name} is not installed; contrib/test.sh installs all that is needed")
    return Path(found)


def slurm_prefix() -> Path:
    return program("scontrol").resolve().parents[1]


def slurm_daemon(name: str) -> Path:
    return slurm_prefix() / "sbin" / name


@functools.cache
def slurm_release() -> tuple[int, int]:
    """The release of the Slurm in PATH: (24, 11) for 24.11.5."""
    major, minor, *_ = re.findall(
        r"\d+", subprocess.check_output([slurm_daemon("slurmctld"), "-V"], text=True)
    )
    return int(major), int(minor)


@functools.cache
def plugin_path() -> str:
    patterns = ("lib*/slurm*/select_cons_tres.so", "lib/*/slurm*/select_cons_tres.so")
    stock = next(path.parent for pattern in patterns for path in slurm_prefix().glob(pattern))
    return ":".join(str(folder) for folder in (BUILD / "plugin/.libs", stock) if folder.is_dir())


@functools.cache
def loopback_name() -> str:
    """The name that the cluster gives this machine.

    Slurm listens either on every address or on that of the host name, so that has to be loopback.
    """
    name = socket.gethostname()
    try:
        return name if ipaddress.ip_address(socket.gethostbyname(name)).is_loopback else "localhost"
    except socket.gaierror:
        return "localhost"


def renamed(environment: dict[str, str], name: str) -> dict[str, str]:
    """The environment of a process to which the host name is `name`."""
    if name == socket.gethostname():
        return environment
    preload = f"{environment.get('LD_PRELOAD', '')} libnss_wrapper.so".strip()
    return environment | {
        "LD_PRELOAD": preload,
        "NSS_WRAPPER_HOSTNAME": name,
        "NSS_WRAPPER_DISABLE_DEEPBIND": "1",  # the sanitizers refuse it
    }


class Ports:
    """Gives each daemon a port that no other cluster on this machine will take.

    Ports come in blocks below the ephemeral range. A cluster owns a block while it has the first one bound.
    """

    BLOCK = 32

    def __init__(self) -> None:
        self._claims: list[socket.socket] = []
        self._assigned: dict[str, int] = {}
        self._free = self._claim()

    def __getitem__(self, daemon: str) -> int:
        if daemon not in self._assigned:
            self._assigned[daemon] = next(self._free)
        return self._assigned[daemon]

    def close(self) -> None:
        for claim in self._claims:
            claim.close()

    def _claim(self) -> Iterator[int]:
        for first in range(12000, 32000, self.BLOCK):
            if claim := self._bind(first, "127.0.0.1"):
                self._claims.append(claim)
                for port in range(first + 1, first + self.BLOCK):
                    if probe := self._bind(port, loopback_name()):
                        probe.close()
                        yield port
        raise OSError("no free port is left")

    @staticmethod
    def _bind(port: int, host: str) -> socket.socket | None:
        try:
            return socket.create_server((host, port))
        except OSError:
            return None

"""configure refuses a Slurm that would not load the plugins, and says what to do."""

import subprocess
from pathlib import Path

import pytest

CONFIGURE = Path(__file__).parents[2] / "configure"


def write_version(folder, version):
    major, minor, micro = map(int, version.split("."))
    (folder / "slurm").mkdir(parents=True)
    header = f"#define SLURM_VERSION_NUMBER 0x{major:02x}{minor:02x}{micro:02x}\n"
    (folder / "slurm/slurm_version.h").write_text(header)


@pytest.mark.parametrize(
    "source, installed, message",
    [
        ("24.11.5", "24.11.6", "give --with-slurm-source the configured source of 24.11.6"),
        ("21.08.8", "21.08.8", "Slurm 21.08.8 is not supported"),
        (None, "24.11.5", "Run Slurm's ./configure there"),
    ],
)
def test_refusal(tmp_path, source, installed, message):
    (tmp_path / "source/src/slurmctld").mkdir(parents=True)
    (tmp_path / "source/src/slurmctld/slurmctld.h").touch()
    if source:
        (tmp_path / "source/config.h").touch()
        write_version(tmp_path / "source", source)
    write_version(tmp_path / "prefix/include", installed)
    command = [CONFIGURE, "--with-slurm-source=source", "--with-slurm=prefix"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode != 0
    assert message in result.stderr

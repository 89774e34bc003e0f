"""The private-cluster launcher itself, with Slurm's stock plugins."""

import ipaddress
import socket
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from cluster import Cluster, DaemonError, Nodes, Spec, wait_until

STOCK = Spec(
    nodes=[Nodes("a", 2, gpus={"a100": 4}, shards=8, bind_gpus=True), Nodes("c", 1, threads=2)],
    partitions={"main": ""},
    topology="SwitchName=rack Nodes=a[01-02],c01",
    plugins=False,
)


def listening_addresses(pid):
    sockets = {path.resolve().name for path in Path(f"/proc/{pid}/fd").iterdir()}
    rows = [row.split() for row in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    own = [row[1][:8] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets]
    return [ipaddress.ip_address(socket.inet_ntoa(int(text, 16).to_bytes(4, sys.byteorder))) for text in own]


def test_jobs_run_and_nothing_is_left():
    with Cluster(STOCK) as cluster:
        assert cluster.run("srun -N2 --gpus-per-node=a100:1 printenv SLURMD_NODENAME").count("a0") == 2
        cluster.sbatch("--gres=shard:1", script="setsid sleep 3600 & echo $! >tmp; mv tmp pid; wait")
        wait_until((cluster.dir / "work/pid").exists)
        pids = [int((cluster.dir / "work/pid").read_text()), *(d.pid for d in cluster.daemons.values())]
    assert not [pid for pid in pids if Path(f"/proc/{pid}").exists()]
    assert not cluster.dir.exists()


def test_a_refused_start_shows_the_cause():
    with pytest.raises(DaemonError, match="NoSuchKey"), Cluster(replace(STOCK, lines=["NoSuchKey=1"])):
        pass


def test_accounting_and_takeover_on_loopback():
    spec = replace(STOCK, partitions={"main": "QOS=research"}, accounting=True, backup=True)
    with Cluster(spec) as cluster:
        for name in ("slurmctld", "backup", "slurmdbd", "a01"):
            addresses = listening_addresses(cluster.daemons[name].pid)
            assert addresses and all(address.is_loopback for address in addresses), name
        job = cluster.sbatch("--gpus=1")
        cluster.wait_state(job, "RUNNING")
        wait_until(lambda: "gres/gpu=1" in cluster.run(f"sacct -PXn -j {job} -o AllocTRES"))
        cluster.run("scontrol takeover")
        wait_until(lambda: "Running as primary" in cluster.log("backup"))
        assert cluster.job(job).state == "RUNNING"


def test_jobs_outlive_a_reconfigure_and_a_crash():
    with Cluster(STOCK) as cluster:
        job = cluster.sbatch()
        cluster.wait_state(job, "RUNNING")
        cluster.reconfigure(partitions={"main": "", "extra": "Nodes=c01"})
        assert cluster.run("sinfo -h -p extra -o %N").strip() == "c01"
        cluster.restart_controller()
        cluster.kill_controller()
        cluster.start_controller()
        assert cluster.job(job).state == "RUNNING"

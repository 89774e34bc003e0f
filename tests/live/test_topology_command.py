"""scohort topology on files, and the lines of --hwloc in a real Slurm."""

import json
import re
import subprocess
from pathlib import Path

from cluster import Nodes, Spec, host
from live import run_job

MACHINE = Path(__file__).parents[1] / "data/four-numa-nodes.xml"
SWITCHES = "SwitchName=top Switches=a,b\nSwitchName=a Nodes=n[1-2]\nSwitchName=b Nodes=n3\n"


def topology(folder, options):
    (folder / "topology.conf").write_text(SWITCHES)
    command = [host.BUILD / "scohort", "topology", *options.split()]
    environment = {"SLURM_CONF": str(folder / "none.conf"), "LC_ALL": "C"}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def test_a_state_is_drawn_with_its_use(tmp_path):
    nodes = [{"name": f"n{number}", "resources": {"cpu": 4, "gres/gpu": 2}} for number in (1, 2, 3)]
    nodes[2]["state"] = "drain"
    job = {
        "id": 1,
        "partition": "p",
        "state": "running",
        "tasks": 3,
        "perTask": {"cpu": 1},
        "nodes": {"n2": 3},
    }
    (tmp_path / "state.json").write_text(json.dumps({"now": 1, "nodes": nodes, "jobs": [job]}))
    files = "--topology topology.conf --state state.json"
    assert topology(tmp_path, files).stdout.splitlines() == [
        "DOMAIN LEVEL  IDLE CPUS GPUS NODELIST",
        "top    level1  1/3 3/12  0/6 n[1-3]",
        "|-a    level0  1/2  3/8  0/4 n[1-2]",
        "| |-n1 node    1/1  0/4  0/2 n1",
        "| `-n2 node    0/1  3/4  0/2 n2",
        "`-b    level0  0/1  0/4  0/2 n3",
        "  `-n3 node    0/1  0/4  0/2 n3",
    ]
    assert topology(tmp_path, f"{files} -nP --level level0 -o Domain,Parent,Drained").stdout.split() == [
        "top||1",
        "a|top|0",
        "b|top|1",
    ]


def test_a_file_alone_is_drawn_with_the_nodes_that_it_names(tmp_path):
    shown = topology(tmp_path, "--topology topology.conf -nP -o Domain")
    assert shown.stdout.split() == ["top", "a", "n1", "n2", "b", "n3"]
    refused = topology(tmp_path, "--topology topology.conf --level rack")
    assert "the levels are level1, level0, node" in refused.stderr


def test_discover_finds_the_cores_that_lstopo_finds(tmp_path):
    cores = subprocess.check_output(["hwloc-calc", "--disallowed", "--number-of", "core", "all"], text=True)
    assert re.search(rf", {int(cores)} cores?, ", topology(tmp_path, "--discover").stdout)


def test_slurm_accepts_the_gres_conf_of_a_recorded_machine(tmp_path, start_cluster):
    (tmp_path / "n01.xml").write_text(MACHINE.read_text())
    described, gres_conf = topology(tmp_path, "--hwloc n01.xml").stdout.split("# For gres.conf:")
    assert "NodeName=n01 Sockets=2 CoresPerSocket=8 ThreadsPerCore=1 Gres=gpu:8" in described
    files = {"gres.conf": gres_conf.replace("/dev/nvidia", "@DIR@/dev/gpu")}
    cluster = start_cluster(Spec([Nodes("n", 1, {"": 8}, cores=8)], {"main": ""}, plugins=False, files=files))
    run_job(cluster, "--gpus=8")
    assert "Gres=gpu:8(S:0-1)" in cluster.run("scontrol show node n01")

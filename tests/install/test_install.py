"""make install and make uninstall, into a staging folder."""

import subprocess

import pytest
from cluster import Cluster, DaemonError, Nodes, Spec, wait_until
from cluster.host import BUILD, stock_plugin_folder

PLUGINS = {"select_cons_tres_cohort.so", "priority_cohort.so", "preempt_cohort.so", "spank_cohort.so"}
POLICY = """
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: any}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: vision}
spec:
  resourceGroups:
  - coveredResources: [gres/gpu]
    flavors: [{name: any, resources: [{name: gres/gpu, nominalQuota: 4}]}]
"""


def make(target, stage):
    subprocess.run(["make", "--silent", "-C", BUILD, target, f"DESTDIR={stage}"], check=True)


@pytest.fixture
def stage(tmp_path):
    make("install", tmp_path)
    return tmp_path


def test_plugins_go_to_slurms_folder_and_uninstall_leaves_no_file(stage):
    folder = stage / stock_plugin_folder().relative_to("/")
    assert {path.name for path in folder.iterdir()} == PLUGINS | {"cohort_engine.so"}
    assert list(stage.rglob("bin/scohort"))
    make("uninstall", stage)
    assert [path for path in stage.rglob("*") if not path.is_dir()] == []


def test_staged_plugins_enforce_the_policy(stage):
    folder = next(stage.rglob("cohort_engine.so")).parent
    settings = {"PluginDir": f"{folder}:{stock_plugin_folder()}"}
    spec = Spec([Nodes("a", 1, gpus={"a100": 8})], {"vision": ""}, POLICY, spank=True, settings=settings)
    with Cluster(spec) as cluster:
        cluster.wait_state(cluster.sbatch("--gpus=4"), "RUNNING")
        second = cluster.sbatch("--gpus=1")
        wait_until(lambda: cluster.job(second).reason.startswith("CohortQuota"), "a reason")
        with open(f"/proc/{cluster.daemons['slurmctld'].pid}/maps") as maps:
            assert f"{folder}/cohort_engine.so" in maps.read()


def test_a_node_needs_no_engine_and_a_controller_says_that_it_does(stage):
    engine = next(stage.rglob("cohort_engine.so"))
    settings = {"PluginDir": f"{engine.parent}:{stock_plugin_folder()}"}
    nodes = [Nodes("a", 1, gpus={"a100": 8}, started=False)]
    with Cluster(Spec(nodes, {"vision": ""}, POLICY, spank=True, settings=settings)) as cluster:
        engine.unlink()
        cluster.start_nodes("a01")
        assert cluster.run("srun --gpus=1 echo ran") == "ran\n"
        with pytest.raises(DaemonError, match="cannot load the engine: .*cohort_engine.so"):
            cluster.restart_controller()

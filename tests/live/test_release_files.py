"""What release 77b3efe stored is still read, and means the same."""

import dataclasses
import json
import shutil
import subprocess

import pytest
from cluster import Cluster
from cluster.host import BUILD
from live import run_job, wait_log, wait_reason
from release import FILES, RELEASE_SPEC


def scohort(command, policy="cohort.yaml"):
    inputs = ["--policy", policy, "--topology", "topology.conf", "--state", "state.json"]
    return json.loads(subprocess.check_output([BUILD / "scohort", command, "--json", *inputs], cwd=FILES))


def as_far_as(old, new):
    """The new answer without the keys that it has gained."""
    if isinstance(old, dict):
        return {key: as_far_as(old[key], new[key]) for key in old}
    if isinstance(old, list) and len(old) == len(new):
        return list(map(as_far_as, old, new))
    return new


@pytest.mark.parametrize("command", ["plan", "status"])
def test_a_policy_and_a_dump_give_the_releases_answers(command):
    old = json.loads((FILES / f"{command}.json").read_text())
    del old["meta"]["version"]
    for wait in old.get("waits", []):
        del wait["message"]
    assert as_far_as(old, scohort(command)) == old


def test_the_policy_that_init_wrote_is_read():
    queues = scohort("status", policy="init.yaml")["queues"]
    assert {queue["name"]: queue["running"] for queue in queues} == {"debug": 0, "speech": 1, "vision": 2}


def test_a_controller_starts_from_the_releases_copy_of_the_last_good_policy():
    cluster = Cluster(dataclasses.replace(RELEASE_SPEC, policy="kind: ["))
    shutil.copy(FILES / "cohort_policy", cluster.dir / "state")
    with cluster:
        wait_log(cluster, "the last good policy stays in force")
        run_job(cluster, "-p vision --gpus=16")
        wait_reason(cluster, cluster.sbatch("-p vision --gpus=1 --no-requeue"), "CohortQuota")

"""No edit of the policy, or of a file that it names, keeps slurmctld from running."""

import re
from pathlib import Path

import pytest
from cluster import DaemonError, Nodes, Spec
from live import flavor, policy, queue, run_job, settings, wait_log, wait_reason, wait_saved

MACHINE = (Path(__file__).parents[1] / "data/four-numa-nodes.xml").read_text()
SPEC = Spec(
    nodes=[Nodes("a", 1, gpus={"a100": 8}, cores=8)],
    partitions={"vision": ""},
    policy=policy(
        flavor("a100"), queue("vision", {"a100": 4}), settings(hwloc=[{"nodes": "a01", "file": "a.xml"}])
    ),
    files={"a.xml": MACHINE},
)


def assert_enforces_the_quota(cluster):
    run_job(cluster, "--gpus=3")
    wait_reason(cluster, cluster.sbatch("--gpus=3"), "CohortQuota")


def test_xml_that_crashes_hwloc_is_refused(cluster):
    cluster.reconfigure(files={"a.xml": re.sub(r' complete_cpuset="[^"]*"', "", MACHINE)})
    wait_log(cluster, r"a\.xml:\d+: .*the last good policy stays in force")
    assert re.search(r"a\.xml:\d+: ", cluster.attempt("scohort check").stderr)
    cluster.restart_controller()
    assert_enforces_the_quota(cluster)


def test_a_crashed_controller_restarts_with_the_last_good_policy(cluster):
    wait_saved(cluster)  # Or the jobs of the last test come back.
    cluster.kill_controller()
    cluster.update(policy="kind: [")
    cluster.start_controller()
    wait_log(cluster, r"cohort\.yaml:\d+: .*the last good policy stays in force")
    assert_enforces_the_quota(cluster)


def test_a_damaged_copy_does_not_hide_what_is_wrong_with_the_policy(cluster):
    cluster.stop_controller()
    (cluster.dir / "state/cohort_policy").write_text("slurm-coh")
    try:
        with pytest.raises(DaemonError, match=r"fatal: .*cohort\.yaml:\d+: "):
            cluster.restart_controller(policy="kind: [")
    finally:
        cluster.restart_controller(policy=SPEC.policy)

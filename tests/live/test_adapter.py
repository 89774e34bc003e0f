"""Where the plugins depend on slurmctld's inner workings: its locks and its life cycle."""

import pytest
from cluster import Nodes, Spec, slurm_release
from cluster.host import USER
from live import flavor, policy, queue, run_job, wait_reason

SPEC = Spec(
    nodes=[Nodes("a", 3, gpus={"a100": 8})],
    partitions={"vision": "", "speech": ""},
    policy=policy(flavor("a100"), queue("vision", {"a100": 8}), queue("speech", {"a100": 8})),
    accounting=slurm_release() >= (24, 11),
    sacctmgr=["add qos high,low", f"modify user {USER} set qos+=high,low"],
)


@pytest.fixture
def reservations(cluster):
    for name, node in (("first", "a01"), ("second", "a02")):
        cluster.run(f"scontrol create reservation={name} nodes={node} user={USER} start=now duration=60")
    yield
    for name in ("first", "second"):
        cluster.attempt(f"scontrol delete reservation={name}")


def runs_and_gets_an_estimate(cluster, options):
    assert cluster.run(f"srun {options} --time=5 --gpus=8 echo ran") == "ran\n"
    estimate = cluster.attempt(f"sbatch {options} --time=5 --test-only --gpus=8 --wrap=true")
    assert "to start at" in estimate.stderr


# Slurm tries each alternative while it holds the lock of their list.
def test_a_job_may_name_several_partitions(cluster):
    runs_and_gets_an_estimate(cluster, "-p vision,speech")


@pytest.mark.skipif(slurm_release() < (24, 11), reason="a job has one QOS")
def test_a_job_may_name_several_qos(cluster):
    runs_and_gets_an_estimate(cluster, "-p vision,speech --qos=high,low")


def test_a_job_may_name_several_reservations(cluster, reservations):
    runs_and_gets_an_estimate(cluster, "--reservation=first,second")


@pytest.mark.skipif(slurm_release() < (23, 11), reason="reconfiguring starts no new process")
def test_the_policy_stays_in_force_when_slurms_own_reconfiguration_fails(start_cluster):
    cluster = start_cluster(Spec(SPEC.nodes, SPEC.partitions, SPEC.policy))
    cluster.stop_controller()
    cluster.start_detached_controller()
    good = (cluster.dir / "slurm.conf").read_text()
    (cluster.dir / "slurm.conf").write_text(f"{good}JobCompType=jobcomp/absent\n")
    assert cluster.attempt("scontrol reconfigure").returncode != 0
    (cluster.dir / "slurm.conf").write_text(good)

    run_job(cluster, "--gpus=8")
    wait_reason(cluster, cluster.sbatch("--gpus=8"), "CohortQuota")

"""A controller that ran release 77b3efe restarts on these plugins. Run it with `contrib/test.sh upgrade`."""

import dataclasses
import os
from types import SimpleNamespace

import pytest
from cluster import wait_until
from cluster.host import stock_plugin_folder
from live import field, run_job, wait_reason
from release import RELEASE_SPEC

RELEASE_BUILD = os.environ.get("RELEASE_BUILD_DIR")
SAVES_ITS_WORK = '[ "$SLURM_RESTART_COUNT" ] && exec sleep 3600; until [ -e saved ]; do sleep 0.2; done'
SET_BY_HAND = 1_500_000_000


def start_release(start_cluster):
    plugins = {"PluginDir": f"{RELEASE_BUILD}/plugin/.libs:{stock_plugin_folder()}"}
    return start_cluster(dataclasses.replace(RELEASE_SPEC, settings=plugins))


def submit_jobs_of_every_standing(cluster):
    jobs = SimpleNamespace()
    shaped = "-N2 --gres=gpu:8 --topology-required=rack --topology-segment=2 --no-borrow"
    jobs.within = run_job(
        cluster, f"-p vision {shaped}", env={"PATH": f"{RELEASE_BUILD}:{os.environ['PATH']}"}
    )
    jobs.leaving = run_job(cluster, "-p vision --gpus=8 --nice=1", script=SAVES_ITS_WORK)
    jobs.requeued = run_job(cluster, "-p vision --gpus=8 --nice=2")
    jobs.owner = run_job(cluster, "-p speech --gpus=8")
    wait_reason(cluster, jobs.requeued, "CohortQuota")
    cluster.run("scontrol update PartitionName=vision GraceTime=600")
    jobs.preempting = cluster.sbatch("-p speech --gpus=8")
    wait_reason(cluster, jobs.preempting, "CohortPreempting")
    jobs.waiting = cluster.sbatch("-p vision -N2-3 --gres=gpu:8 --nice=3")
    jobs.favoured = cluster.sbatch(f"-p vision --gpus=24 --nice=3 --priority={SET_BY_HAND}")
    jobs.held = cluster.sbatch("-p speech --gpus=1 --hold")
    jobs.unqueued = cluster.sbatch("-p debug --gpus=32")
    wait_reason(cluster, jobs.waiting, "CohortQuota")
    return jobs


def facts(cluster):
    deadlines = cluster.run("squeue --noheader --states=RUNNING --format=%i,%S,%e").split()
    jobs = [
        (job.id, job.state, job.nodelist, job.restarts, job.system_comment) for job in cluster.jobs().values()
    ]
    return {*jobs, *deadlines}


def priorities(cluster):
    return {job: int(field(cluster, job, "PriorityLong")) for job in cluster.jobs()}


@pytest.mark.skipif(not RELEASE_BUILD, reason="needs a build of the release: contrib/test.sh upgrade")
def test_nothing_is_lost(start_cluster):
    cluster = start_release(start_cluster)
    jobs = submit_jobs_of_every_standing(cluster)
    before = facts(cluster)
    assert priorities(cluster)[jobs.within] > 2**31

    cluster.restart_controller(settings={})

    newcomer = cluster.sbatch("-p vision --gpus=1 --nice=3")
    wait_reason(cluster, newcomer, "CohortQuota")
    assert before <= facts(cluster)

    # The release added billions to a priority, which would spare a job under min_exempt_priority.
    def are_slurms_own():
        return {job: value for job, value in priorities(cluster).items() if value >= 10**9} == {
            jobs.favoured: SET_BY_HAND
        }

    wait_until(are_slurms_own, "Slurm's own priorities", timeout=20)
    assert cluster.job(jobs.held).reason == "JobHeldUser"
    cluster.run(["scancel", jobs.unqueued, jobs.favoured, newcomer])

    (cluster.dir / "work/saved").touch()
    cluster.wait_state(jobs.preempting, "RUNNING")
    wait_reason(cluster, jobs.leaving, "CohortQuota")
    assert " preempted=1 " in cluster.job(jobs.leaving).system_comment
    assert {cluster.job(job).restarts for job in (jobs.within, jobs.owner)} == {"0"}

    cluster.run(["scancel", jobs.within])
    cluster.wait_state([jobs.leaving, jobs.requeued], "RUNNING")
    cluster.run(["scancel", jobs.owner, jobs.preempting])
    cluster.wait_state(jobs.waiting, "RUNNING")

"""What the live tests share: short ways to write a policy, and to wait for the controller."""

import json
import re

from cluster import wait_until

KUEUE = "kueue.x-k8s.io/v1beta2"
RECLAIM = {"reclaimWithinCohort": "Any"}


def manifest(kind, name, **spec):
    return {"apiVersion": KUEUE, "kind": kind, "metadata": {"name": name}, "spec": spec}


def flavor(name):
    """The nodes with this feature."""
    return manifest("ResourceFlavor", name, nodeLabels={"gpu": name})


def queue(name, quotas, resource="nvidia.com/gpu", **spec):
    """queue("vision", {"a100": 16}, preemption=RECLAIM). A quota may be a dict of its fields."""
    fields = {key: value if isinstance(value, dict) else {"nominalQuota": value} for key, value in quotas.items()}
    flavors = [{"name": key, "resources": [{"name": resource, **value}]} for key, value in fields.items()]
    groups = [{"coveredResources": [resource], "flavors": flavors}]
    return manifest("ClusterQueue", name, resourceGroups=groups, **spec)


def settings(**spec):
    return {"apiVersion": "slurm-cohort/v1", "kind": "Settings", "spec": spec}


FAIR_SHARING = {
    "apiVersion": f"config.{KUEUE}",
    "kind": "Configuration",
    "fairSharing": {"preemptionStrategies": ["LessThanOrEqualToFinalShare", "LessThanInitialShare"]},
}


def policy(*manifests):
    return "\n---\n".join(json.dumps(each) for each in manifests) + "\n"


def run_job(cluster, arguments, **options):
    """Submits a job, waits until it runs, and returns its id."""
    job = cluster.sbatch(arguments, **options)
    cluster.wait_state(job, "RUNNING")
    return job


def wait_reason(cluster, job, pattern):
    """Waits until the job's reason in squeue begins with a match of the pattern, and returns the reason."""
    reasons = [""]

    def matches():
        reasons.append(cluster.job(job).reason)
        return re.match(pattern, reasons[-1])

    try:
        wait_until(matches, f"the reason of job {job} to match {pattern}", 60)
    except TimeoutError as error:
        error.add_note(f"It is {cluster.job(job).state}: {reasons[-1]}")
        raise
    return reasons[-1]


def nodes_of(cluster, job):
    return cluster.hostnames(cluster.job(job).nodelist)


def field(cluster, job, name):
    """One of squeue's --Format fields."""
    return cluster.run(["squeue", "--noheader", "--states=all", f"--jobs={job}", f"--Format={name}:"]).strip()


def clear(cluster):
    """Ends every job."""

    def ended():
        jobs = cluster.run("squeue --noheader --all --format=%A").split()
        if jobs:
            cluster.attempt(["scancel", "--state=PENDING", "--quiet", *jobs])
            cluster.attempt(["scancel", "--signal=KILL", "--quiet", *jobs])
        return not jobs

    wait_until(ended, "the jobs to end", 90)


def running(cluster):
    return [job for job in cluster.jobs().values() if job.state == "RUNNING"]


def wait_log(cluster, pattern):
    return wait_until(lambda: re.search(pattern, cluster.log()), f"slurmctld to log {pattern}")

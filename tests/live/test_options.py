"""Our job options apply to the submission that names them, and are checked once."""

from cluster import Nodes, Spec, wait_until
from live import manifest, policy, queue, run_job


def with_level(name):
    levels = manifest("Topology", "fabric", levels=[{"nodeLabel": name}])
    return policy(manifest("ResourceFlavor", "any"), queue("team", {"any": 8}), levels)


SPEC = Spec(
    nodes=[Nodes("n", 2, {"": 4})],
    partitions={"team": ""},
    policy=with_level("rack"),
    topology="SwitchName=s1 Nodes=n[01-02]\n",
    spank=True,
)


def test_a_job_submitted_from_a_job_inherits_no_option(cluster):
    sleeper = "-N2 --wrap 'sleep 600'"
    nested = f"sbatch -J plain {sleeper} && sbatch -J own --topology-preferred=rack {sleeper}"
    cluster.wait_state(cluster.sbatch("--topology-required=node --no-borrow", script=nested), "COMPLETED")
    cluster.run(["salloc", "--topology-required=node", "--no-borrow", "sh", "-c", nested])

    jobs = [job.id for job in cluster.jobs().values() if job.name in ("plain", "own")]
    cluster.wait_state(jobs, "RUNNING")
    notes = [(job.name, job.system_comment) for job in map(cluster.job, jobs)]
    assert sorted(name for name, note in notes if "topology=preferred:rack" in note) == ["own", "own"]
    assert not any("required" in note or "borrow=never" in note for _, note in notes)


def test_steps_go_on_after_their_jobs_level_is_renamed(cluster):
    script = "touch up; until [ -e go ]; do sleep 0.2; done; srun true"
    job = run_job(cluster, "-N2 --topology-required=rack", script=script)
    wait_until((cluster.dir / "work/up").exists, "the script")
    cluster.reconfigure(policy=with_level("leaf"))
    # From 23.11 the slurmds restart too, and a step that is launched meanwhile can hang.
    cluster.wait_state(cluster.sbatch("-N2", script="true"), "COMPLETED")
    (cluster.dir / "work/go").touch()
    cluster.wait_state(job, "COMPLETED")
    assert "no topology level rack" in cluster.attempt("srun --topology-required=rack true").stderr

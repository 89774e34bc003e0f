"""What a victim may expect: the warning, the requeue, the deadline, and to be told."""

import re
import subprocess
from pathlib import Path

from cluster import Nodes, Spec, slurm_release, wait_until
from live import RECLAIM, field, flavor, policy, queue, run_job, wait_reason

ALL = "-p owner -N2 --gres=gpu:8"
IDLE = "touch up.$SLURM_JOB_ID; while :; do sleep 0.2; done"
POLICY = policy(
    flavor("a100"),
    *(queue(name, {"a100": 0}, cohortName="research") for name in ("guest", "brief")),
    queue("owner", {"a100": 16}, cohortName="research", preemption=RECLAIM),
)
SPEC = Spec(
    nodes=[Nodes("a", 2, gpus={"a100": 8})],
    partitions={"guest": "GraceTime=600", "brief": "GraceTime=8", "owner": ""},
    policy=POLICY,
    settings={"KillWait": "1", "MailProg": "@DIR@/mail"},
    files={"mail": '#!/bin/sh\necho "$2" >>@DIR@/work/mail\n'},
    spank=True,
    accounting=True,
    requeue_delay=5,
)


def read(cluster, name):
    path = cluster.dir / "work" / name
    return path.read_text() if path.exists() else ""


def run_all(cluster, *jobs):
    """Submits pairs of options and a script, and waits until each script has touched its file."""
    ids = [cluster.sbatch(f"--gres=gpu:1 {options}", script=script) for options, script in jobs]
    wait_until(lambda: all((cluster.dir / f"work/up.{job}").exists() for job in ids), "the scripts")
    return ids


def exits(status):
    return f"trap 'exit {status}' TERM; {IDLE}"


def test_a_victim_is_requeued_however_it_exits(cluster):
    (cluster.dir / "mail").chmod(0o755)
    *victims, once = run_all(
        cluster,
        ("--mail-type=END,FAIL,REQUEUE", exits(0)),
        ("--mail-type=END,FAIL", exits(3)),
        ("", IDLE),
        ("", f"srun sh -c '{IDLE}'"),
        ("--no-requeue --mail-type=END,FAIL", exits(0)),
    )
    dependents = [cluster.sbatch(f"-p owner -d {kind}:{victims[0]}") for kind in ("afterok", "afterany")]

    run_job(cluster, ALL)

    for victim in victims:
        wait_reason(cluster, victim, "CohortQuota")
    assert cluster.job(once).state == "PREEMPTED"
    assert [cluster.job(job).reason for job in dependents] == ["Dependency"] * 2

    def runs():
        return cluster.run(f"sacct -D -X -n -P -o State -j {','.join(victims)}").split()

    wait_until(lambda: runs().count("PREEMPTED") == len(victims), "the accounting")
    assert set(runs()) <= {"PREEMPTED", "PENDING"}

    def subjects():
        found = re.findall(r"Job_id=(\d+) Name=\S+ (\w+)", read(cluster, "mail"))
        # From 24.05, Slurm itself reports the end of a preempted run.
        return sorted(each for each in found if each[1] != "Ended" or slurm_release() < (24, 5))

    wait_until(lambda: len(subjects()) >= 2, "the mail")
    assert subjects() == sorted([(victims[0], "Requeued"), (once, "Failed")])


def test_an_array_whose_task_was_preempted_still_succeeds(cluster):
    array = cluster.sbatch(
        "--array=1-2 --gres=gpu:1", script=f'[ "$SLURM_RESTART_COUNT" ] && exit; {exits(3)}'
    )
    dependent = cluster.sbatch(f"-p owner -d afterok:{array}", script="true")
    tasks = [f"{array}_{task}" for task in (1, 2)]
    cluster.wait_state(tasks, "RUNNING")
    wait_until(lambda: all(any(cluster.dir.glob(f"work/up.{field(cluster, t, 'JobID')}")) for t in tasks))

    cluster.sbatch(ALL, script="true")

    cluster.wait_state([*tasks, dependent], "COMPLETED", timeout=120)
    assert [cluster.job(task).restarts for task in tasks] == ["1", "1"]


def test_the_warning_goes_where_the_job_asks(cluster):
    def listens(who):
        return "".join(
            f'trap "echo {who}:{name} >>heard.$SLURM_JOB_ID" {name}; ' for name in ("TERM", "USR1")
        )

    with_step = f"{listens('script')} srun sh -c '{listens('step')} {IDLE}' & while :; do sleep 0.2; done"
    expected = {
        ("", with_step): "step:TERM\n",
        ("", listens("script") + IDLE): "script:TERM\n",
        ("--signal=USR1", with_step): "step:USR1\n",
        ("--signal=B:USR1", with_step): "script:USR1\n",
    }
    victims = run_all(cluster, *((f"-p brief {options}", script) for options, script in expected))

    cluster.sbatch(ALL)

    # All hear SIGTERM once more when their time is up.
    wait_until(lambda: all(read(cluster, f"heard.{job}") for job in victims), "the warnings")
    assert [read(cluster, f"heard.{job}") for job in victims] == list(expected.values())


def test_the_script_in_the_users_guide_loses_no_step(cluster):
    guide = (Path(__file__).parents[2] / "docs/users.md").read_text()
    (cluster.dir / "work/train.sh").write_text(re.search(r"(?s)```bash\n(#!/bin/bash.*?)```", guide)[1])
    job = cluster.run("sbatch --parsable --gres=gpu:8 --output=train.out train.sh 6").strip()
    wait_until(lambda: read(cluster, "train.out"), "the script")

    cluster.sbatch(ALL, script="true")

    cluster.wait_state(job, "COMPLETED", timeout=120)
    output = read(cluster, "train.out")
    assert re.search(
        r"(?s)^Starting at step 0\n.*Saved step ([1-9]\d*)\n.*Starting at step \1\nDone\n", output
    )
    assert re.search(rf"cohort: job {job} is preempted for job \d+ of owner", output)


def test_no_victim_is_held_unless_its_user_has_asked(cluster):
    if slurm_release() >= (23, 2):
        cluster.reconfigure(settings={**SPEC.settings, "MaxBatchRequeue": "1"})
    suspended, weary, held = run_all(cluster, ("", IDLE), ("", exits(0)), ("", exits(0)))
    cluster.run(f"scontrol update JobId={suspended} Priority=7")
    cluster.run(f"scontrol suspend {suspended}")
    cluster.run(f"scontrol uhold {held}")

    cluster.sbatch(ALL, script="true")

    wait_until(lambda: {cluster.job(job).restarts for job in (suspended, weary)} == {"1"}, "the requeues")
    cluster.wait_state([suspended, weary], "RUNNING")
    # Past MaxBatchRequeue, Slurm gives the hold a reason of its own.
    assert re.fullmatch("JobHeldUser|.* requeued held", cluster.job(held).reason)


def test_turning_requeue_off_protects_no_running_job(cluster):
    large = run_job(cluster, "--gres=gpu:8")
    small = run_job(cluster, "--gres=gpu:1 --no-requeue")
    cluster.run(f"scontrol update JobId={large} Requeue=0")
    wait_until(lambda: "requeue=dropped" in cluster.job(large).system_comment, "the note")

    run_job(cluster, "-p owner --gres=gpu:8")

    assert [cluster.job(job).state for job in (large, small)] == ["PREEMPTED", "RUNNING"]


def test_a_heterogeneous_victim_returns_whole(cluster):
    leader = int(cluster.sbatch("-p guest --gres=gpu:8 : -p guest --gres=gpu:8", script=exits(0)))
    wait_until((cluster.dir / f"work/up.{leader}").exists, "the script", timeout=120)
    run_job(cluster, "-p owner --gres=gpu:8")
    parts = [f"{leader}+{offset}" for offset in (0, 1)]
    cluster.wait_state(parts, "PENDING")
    assert [cluster.job(part).restarts for part in parts] == ["1", "1"]


def test_a_restart_changes_neither_the_deadline_nor_the_requeue(cluster):
    stubborn, slow = run_all(
        cluster,
        ("-p brief", f'trap "echo TERM >>heard.$SLURM_JOB_ID" TERM; {IDLE}'),
        ("", f"trap 'until [ -e go ]; do sleep 0.2; done; exit 0' TERM; {IDLE}"),
    )
    owner = cluster.sbatch(ALL)
    wait_until(lambda: read(cluster, f"heard.{stubborn}"), "the warning")
    deadline = field(cluster, slow, "EndTime")

    cluster.restart_controller()

    cluster.wait_state(stubborn, "PENDING")
    assert field(cluster, slow, "EndTime") == deadline
    (cluster.dir / "work/go").touch()
    cluster.wait_state(owner, "RUNNING")
    for victim in (stubborn, slow):
        assert cluster.job(victim).state == "PENDING"
        assert " preempted=1 " in cluster.job(victim).system_comment


def test_srun_and_salloc_tell_their_user(cluster):
    for client in ("srun", "salloc"):
        process = cluster.popen(f"{client} -p brief --gres=gpu:8 sleep 600", stderr=subprocess.STDOUT)
        job = next(
            filter(None, (re.search(r"job (\d+) starts on borrowed", line) for line in process.stdout))
        )
        cluster.wait_state(job[1], "RUNNING")
        owner = cluster.sbatch(ALL, script="true")
        notice = f"job {job[1]} is preempted for job {owner} of owner; it has 8 s to leave"
        assert any(notice in line for line in process.stdout)
        cluster.wait_state(owner, "COMPLETED")
        assert cluster.job(job[1]).state == "PREEMPTED"


def test_a_job_learns_how_it_started(cluster):
    show = "echo $SLURM_COHORT_QUEUE $SLURM_COHORT_FLAVORS $SLURM_COHORT_BORROWING"
    assert cluster.run(["srun", "-p", "owner", "--gpus=1", "/bin/sh", "-c", show]) == "owner a100 0\n"
    assert cluster.run(["salloc", "--gpus=1", "/bin/sh", "-c", show]) == "guest a100 1\n"
    array = cluster.sbatch("--gpus=1 --array=1-2 --export=NONE --output=start.%a", script=show)
    cluster.wait_state([f"{array}_1", f"{array}_2"], "COMPLETED")
    assert [read(cluster, f"start.{task}") for task in (1, 2)] == ["guest a100 1\n"] * 2


def test_a_victim_on_a_booting_node_leaves_at_once_and_runs_later(start_cluster):
    power = {"SuspendProgram": "/bin/true", "ResumeProgram": "/bin/true", "SuspendTime": "3600"}
    nodes = [Nodes("c", 1, {"a100": 16}, options="State=CLOUD", started=False), Nodes("x", 1)]
    cluster = start_cluster(Spec(nodes, SPEC.partitions, POLICY, settings=power, requeue_delay=5))
    victim = cluster.sbatch("--gres=gpu:16", script="true")
    cluster.wait_state(victim, "CONFIGURING")
    wait_until(lambda: "POWERING_UP" in cluster.attempt("scontrol show node c01").stdout, "c01 to power up")

    owner = cluster.sbatch("-p owner --gres=gpu:16", script="true")
    cluster.start_nodes("c01", options=["-b"])

    cluster.wait_state([owner, victim], "COMPLETED", timeout=150)
    assert cluster.job(victim).restarts == "1"

"""scohort against a real controller."""

import json
import os
import pty
import pwd
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from cluster import Nodes, Spec, wait_until
from dashboard import prometheus_scraping, queries_of_dashboard
from live import RECLAIM, flavor, policy, queue, run_job, settings, wait_reason

GPU = "gres/gpu"
COMPLETION = Path(__file__).resolve().parents[2] / "contrib/scohort.bash"
FLAVORS = [flavor("a100"), flavor("h100")]
VISION = queue("vision", {"a100": 16, "h100": 8}, preemption=RECLAIM)
SPEECH = queue("speech", {"a100": 16, "h100": 8}, queueingStrategy="StrictFIFO")
SPEC = Spec(
    nodes=[Nodes("a", 4, gpus={"a100": 8}), Nodes("h", 2, gpus={"h100": 8})],
    partitions={"vision": "QOS=research", "speech": "QOS=research", "other": "Nodes=h[01-02]"},
    policy=policy(*FLAVORS, VISION, SPEECH),
    topology="SwitchName=r1 Nodes=a[01-02]\nSwitchName=r2 Nodes=a[03-04]\nSwitchName=r3 Nodes=h[01-02]\n"
    "SwitchName=top Switches=r[1-3]\n",
    spank=True,
)


def ask(cluster, arguments, **options):
    return json.loads(cluster.run(f"scohort {arguments} --json", **options))


def rows(cluster, arguments, **options):
    return cluster.run(f"scohort {arguments} -n -P", **options).splitlines()


def on_terminal(cluster, arguments):
    """What an 80-column terminal shows."""
    reader, writer = pty.openpty()
    cluster.run(f"scohort {arguments}", stdout=writer, env={"COLUMNS": "80", "LC_ALL": "C.UTF-8"})
    os.write(writer, b"\0")
    shown = b""
    while not shown.endswith(b"\0"):
        shown += os.read(reader, 1 << 16)
    os.close(reader)
    os.close(writer)
    return shown[:-1].decode().splitlines()


@pytest.fixture
def cluster(cluster):
    """From 23.11 on, nodes are away for a moment after a reconfiguration."""
    wait_until(lambda: set(cluster.run("sinfo -h -o %T").split()) == {"idle"}, "the nodes to be idle", 120)
    return cluster


@pytest.fixture
def crowd(cluster):
    """vision holds all 32 A100s, and speech, which may not reclaim, waits for 8."""
    own = run_job(cluster, "-p vision -w a[01-02] --gres=gpu:a100:8 -t 60")
    borrower = run_job(cluster, "-p vision -N2 --gres=gpu:a100:8 -t 30")
    waiting = cluster.sbatch("-p speech --gres=gpu:a100:8 -J 'a|b\x1b[2J'")
    wait_reason(cluster, waiting, "CohortQuota")
    return own, borrower, waiting


def test_status_shows_who_borrows_from_whom(cluster, crowd):
    assert rows(cluster, "--flavor a100 -o Name,Quota,Used,Borrowed,Lent,Run,Wait") == [
        "research|32|32|0|0|2|1",
        "speech|16|0|0|16|0|1",
        "vision|16|32|16|0|2|0",
    ]
    status = ask(cluster, "status")
    assert status["shares"]["queues"] == {"vision": pytest.approx(1000 * 16 / 48), "speech": 0}
    assert status["available"]["speech"] == {"a100": {GPU: 0}, "h100": {GPU: 16}}
    assert status["warnings"] == []


def test_every_view_fits_80_columns(cluster, crowd):
    assert any(re.match("└─vision a100 .* █+▓+$", line) for line in on_terminal(cluster, ""))
    for command in (
        "status",
        "jobs",
        "plan",
        f"why {' '.join(crowd)}",
        "--help",
        "jobs --help",
        "check --help",
    ):
        assert max(map(len, on_terminal(cluster, command))) <= 80, command


def test_jobs_are_listed_with_their_place_and_filtered(cluster, crowd):
    own, borrower, waiting = crowd
    held = cluster.sbatch("-p speech --hold --array=1-3")
    assert rows(cluster, "jobs --me -o JobID,Order,Flavor,Domain,Borrows,Reason") == [
        f"{own}||a100|r1|yes|",
        f"{borrower}||a100|r2|yes|",
        f"{waiting}|1||||{cluster.job(waiting).reason.replace(';', ',')}",
        f"{held}_[1-3]|||||JobHeldUser",
    ]
    assert rows(cluster, f"jobs -p speech -t PD -j {waiting} -o Name") == [r"a\x7cb\x1b[2J"]
    assert rows(cluster, f"jobs -j {held}_2 -o JobID") == [f"{held}_[1-3]"]
    assert rows(cluster, "jobs -u 54321") == []


def test_why_names_the_shortage_the_holders_and_the_time(cluster, crowd):
    own, borrower, waiting = crowd
    (answer,) = ask(cluster, f"why {waiting}")["jobs"]
    a100, h100 = answer["obstacles"]
    assert (a100["needed"], a100["available"], h100["holders"]) == (8, 0, [])
    (holder,) = a100["holders"]
    assert (holder["queue"], holder["amount"], holder["borrowed"]) == ("vision", 32, 16)
    assert holder["jobs"] == [int(own), int(borrower)]
    end = cluster.run(f"squeue -h -j {borrower} -o %e", env={"SLURM_TIME_FORMAT": "%s"})
    assert answer["expected"]["time"] == int(end)
    assert "reclaimWithinCohort: Never" in cluster.run(f"scohort why {waiting}")
    assert "there is no job '999999'" in cluster.attempt("scohort why 999999").stderr


def test_why_explains_a_preemption(cluster):
    victim = run_job(cluster, "-p speech -N4 --gres=gpu:a100:8")
    owner = run_job(cluster, "-p vision --gres=gpu:a100:8")
    assert f"for job {owner} of vision: it ran on borrowed quota" in cluster.run(f"scohort why {victim}")


def test_plan_shows_what_a_new_policy_would_do(cluster, crowd):
    _, borrower, waiting = crowd
    new = cluster.dir / "work/new.yaml"
    new.write_text(policy(*FLAVORS, VISION, queue("speech", {"a100": 16, "h100": 8}, preemption=RECLAIM)))
    assert ask(cluster, "plan")["starts"] == []
    (start,) = ask(cluster, f"plan --policy {new}")["starts"]
    assert start["job"] == int(waiting) and start["preempt"][0] in map(int, crowd[:2])
    assert cluster.job(borrower).state == "RUNNING"

    new.write_text(SPEC.policy.replace('"name": "a100"', '"name": "ampere"'))
    assert rows(cluster, f"--policy {new} -p vision --flavor ampere -o Used") == ["32"]


REQUESTS = [
    "--gpus=12",
    "-N2 --gpus-per-node=3 --mem=3G",
    "-N2-4 --gres=gpu:5",
    "-n6 --gpus-per-task=1 -c3",
    "-n40 --gres=gpu:1 --mem-per-cpu=128",
    "-N2 --ntasks-per-node=2 --gpus-per-task=2 -C h100 --topology-required=level0",
    "--gpus=2 --cpus-per-gpu=3 --mem-per-gpu=5G -x a[01-02]",
    "--exclusive --gres=gpu:1 -w h02",
    "-N2-3 --ntasks-per-node=2 --gres=gpu:2",
    "--ntasks-per-node=2 --gres=gpu:2",
]


@pytest.mark.parametrize("request_", REQUESTS)
def test_dump_and_plan_foretell_the_controller(cluster, request_):
    run_job(cluster, "-p vision --gpus=3 -w a01")
    head = cluster.sbatch("-p speech --gres=gpu:8 -w a01")
    job = cluster.sbatch(f"-p speech {request_}")
    wait_reason(cluster, job, "CohortOrder")
    state = json.loads(cluster.run("scohort dump"))
    state["jobs"] = [each for each in state["jobs"] if each["id"] != int(head)]
    (cluster.dir / "work/state.json").write_text(json.dumps(state))
    cluster.run(f"scancel {head}")
    cluster.wait_state(job, "RUNNING")

    files = f"--policy {cluster.dir}/cohort.yaml --state state.json --topology {cluster.dir}/topology.conf"
    (start,) = ask(cluster, f"plan {files}", env={"SLURM_CONF": "/nonexistent"})["starts"]
    (running,) = ask(cluster, f"jobs -j {job}")["jobs"]
    assert (start["flavors"], list(start["nodes"])) == (
        running["flavors"],
        cluster.hostnames(cluster.job(job).nodelist),
    )
    allocated = cluster.run(f"squeue -h -j {job} -O tres-alloc:200")
    assert set(rows(cluster, f"jobs -j {job} -o TRES")[0].split(",")[:2]) <= set(allocated.split(","))


def test_init_writes_a_policy_that_works(cluster):
    cluster.reconfigure(policy=cluster.run("scohort init"))
    assert "3 queues, 2 cohorts, 2 flavors; checked against" in cluster.run("scohort check --strict")
    assert rows(cluster, "--flavor a100 -p vision -o Name,Quota") == ["vision|16"]
    assert "flavors=h100" in cluster.job(run_job(cluster, "-p other --gpus=2")).system_comment


def test_init_takes_quotas_from_qos_limits(start_cluster):
    partitions = {"big": "QOS=big", "small": "QOS=small", "rest": ""}
    cluster = start_cluster(Spec([Nodes("n", 1, gpus={"": 8})], partitions, plugins=False, accounting=True))
    for name, gpus in (("big", 5), ("small", 1)):
        cluster.run(f"sacctmgr --immediate modify qos {name} set GrpTRES=gres/gpu={gpus}")
    wait_until(lambda: cluster.run("scohort init").count("follows GrpTRES") == 2, "the limits to arrive", 60)
    (cluster.dir / "work/first.yaml").write_text(cluster.run("scohort init"))
    assert rows(cluster, "--policy first.yaml -o Name,Quota") == ["all|8", "big|5", "rest|2", "small|1"]
    assert (
        "the QOS 'big' of the partition 'big' has GrpTRES=gres/gpu=5"
        in cluster.attempt("scohort check first.yaml").stderr
    )


def test_check_compares_a_policy_with_the_cluster(cluster):
    (cluster.dir / "work/bad.yaml").write_text(
        policy(flavor("a100"), flavor("b200"), queue("visoin", {"a100": 33}))
    )
    result = cluster.attempt("scohort check --policy bad.yaml")
    assert result.returncode == 0
    for warning in (
        "bad.yaml:3: the flavor 'b200' has no nodes",
        "add up to 33, but its nodes have 32",
        "did you mean 'vision'?",
    ):
        assert warning in result.stderr
    assert cluster.attempt("scohort check --strict bad.yaml").returncode == 1
    assert cluster.attempt("scohort check --strict --offline bad.yaml").returncode == 0


def test_the_policy_in_force_is_shown_and_not_the_file(cluster):
    cluster.update(policy=policy(*FLAVORS, queue("vision", {"a100": 1}), SPEECH))
    assert rows(cluster, "-p vision --flavor a100 -o Quota") == ["16"]
    assert "'scontrol reconfigure' applies it" in ask(cluster, "status")["warnings"][0]
    changes = ask(cluster, f"diff {cluster.dir}/cohort.yaml")["quotas"]
    quotas = {
        (each["name"], each["flavor"]): (each["old"]["quota"], each["new"]["quota"]) for each in changes
    }
    assert quotas["vision", "a100"] == (16, 1)
    cluster.reconfigure()
    wait_until(lambda: rows(cluster, "-p vision --flavor a100 -o Quota") == ["1"], "the new policy")


def test_a_user_without_jobs_finds_their_queues(cluster):
    cluster.run("scontrol update PartitionName=speech AllowAccounts=ears")
    assert rows(cluster, "-A eyes --flavor a100 -o Name") == ["vision"]
    cluster.run("scontrol update PartitionName=speech AllowAccounts=ALL")
    assert rows(cluster, "--me --flavor a100 -o Name") == ["speech", "vision"]


def test_why_names_a_reservation(cluster):
    cluster.run(
        "scontrol create reservation Reservation=repair Start=now+1hour Duration=60 Nodes=h01 Users=root"
    )
    job = cluster.sbatch("-p vision -N2 --gres=gpu:h100:8 -t 120")
    (answer,) = wait_until(lambda: ask(cluster, f"why {job}")["jobs"][0].get("reserved"), "the reservation")
    cluster.run("scontrol delete ReservationName=repair")
    assert (answer["name"], answer["nodelist"]) == ("repair", "h01")


def test_observe_mode_is_pointed_out_and_summed_up(cluster):
    cluster.reconfigure(policy=policy(*FLAVORS, VISION, SPEECH, settings(mode="Observe")))
    run_job(cluster, "-p speech -N3 --gres=gpu:a100:8")
    status = ask(cluster, "status")
    assert (status["mode"], status["available"]["vision"]["a100"]) == ("Observe", {GPU: 8})
    assert "the mode is Observe" in status["warnings"][0]
    cluster.sbatch("-p vision -N2 --gres=gpu:a100:8")
    expected = ["speech|0|1", "vision|1|0"]
    wait_until(lambda: rows(cluster, "observed -o Name,Sooner,Victims") == expected, "the findings", 60)
    assert "preempted 1 job, at a loss of" in cluster.run("scohort observed")


def test_past_use_is_published(cluster):
    cluster.reconfigure(policy=policy(*FLAVORS, VISION, SPEECH, settings(usageHalfLife="1:00:00")))
    wait_until(lambda: "cohort_usage=" in cluster.run("scontrol show config"), "the item", 90)
    status = ask(cluster, "status")
    assert ([each["history"] for each in status["queues"]], status["warnings"]) == ([0, 0], [])


def test_a_login_node_needs_no_copy_of_the_policy(cluster, crowd):
    elsewhere = {"SCOHORT_POLICY": "/nonexistent/cohort.yaml"}
    assert rows(cluster, "-p vision --flavor a100 -o Used,Quota", env=elsewhere) == ["32|16"]
    assert ask(cluster, "status", env=elsewhere)["warnings"] == []


@pytest.mark.skipif(os.getuid() != 0, reason="needs a second user")
@pytest.mark.parametrize("private", ["jobs", "jobs,nodes,partitions,reservations,usage"])
def test_private_data_is_respected(cluster, private):
    cluster.reconfigure(settings={"PrivateData": private})
    nobody = pwd.getpwnam("nobody")
    user = {"user": nobody.pw_uid, "group": nobody.pw_gid}
    program = shutil.copy(shutil.which("scohort", path=cluster.env["PATH"]), cluster.dir / "work")
    secret = run_job(cluster, "-p vision -N4 --gres=gpu:a100:8")
    own = cluster.sbatch("-p speech --gres=gpu:a100:8", **user)
    reason = wait_reason(cluster, own, "CohortQuota")

    result = cluster.attempt([program, "jobs", "-nP", "-o", "JobID,Reason"], **user)
    assert result.stdout == f"{own}|{reason}\n", result.stderr
    assert "PrivateData hides other users' jobs" in result.stderr
    assert reason in cluster.run([program, "why", own], **user)
    assert "speech" in cluster.run([program], **user)
    if "slurmdbd" not in cluster.daemons:  # It has a PrivateData of its own.
        assert cluster.attempt([program, "why", secret], **user).returncode == 1
    assert ("cohort_policies" in cluster.run("scontrol show config", **user)) == ("partitions" not in private)


def test_metrics_follow_a_reclaim(cluster):
    cluster.reconfigure(policy=policy(*FLAVORS, VISION, SPEECH, settings(metricsFile="work/cohort.prom")))
    path = cluster.dir / "work/cohort.prom"

    def value(sample):
        lines = path.read_text().splitlines() if path.exists() else []
        return next((float(line.split()[-1]) for line in lines if line.startswith(sample)), None)

    evicted = 'kueue_evicted_workloads_total{cluster_queue="speech",reason="Preempted"}'
    wait_until(lambda: value(evicted) is not None, "the metrics file", 60)
    before = value(evicted)
    run_job(cluster, "-p speech -N4 --gres=gpu:a100:8")
    run_job(cluster, "-p vision --gres=gpu:a100:8")
    used = 'kueue_cluster_queue_resource_usage{cluster_queue="vision",cohort="research",flavor="a100"'
    wait_until(lambda: (value(used), value(evicted)) == (8, before + 1), "the metrics to follow", 60)
    wait_until(
        lambda: value('slurm_cohort_reclaim_time_seconds_count{cluster_queue="vision"}'), "the reclaim", 60
    )
    assert value("kueue_admission_attempt_duration_seconds_sum") > 0
    if not shutil.which("promtool"):
        pytest.skip("promtool is not installed")
    subprocess.run(["promtool", "check", "metrics"], input=path.read_bytes(), check=True)


@pytest.mark.skipif(not shutil.which("prometheus"), reason="needs prometheus")
def test_prometheus_answers_every_query_of_the_dashboard(cluster):
    cluster.reconfigure(policy=policy(*FLAVORS, VISION, SPEECH, settings(metricsFile="work/scraped.prom")))
    run_job(cluster, "-p speech -N4 --gres=gpu:a100:8")
    with prometheus_scraping(cluster.dir / "work/scraped.prom") as answer:
        for query in queries_of_dashboard():
            wait_until(lambda: answer(query), f"an answer to {query}", 90)


@pytest.mark.skipif(
    not os.path.exists("/usr/share/bash-completion/bash_completion"), reason="needs bash-completion"
)
def test_completion(cluster):
    def complete(line):
        script = f"""source /usr/share/bash-completion/bash_completion; source {COMPLETION}
            COMP_LINE='{line}' COMP_POINT={len(line)} COMP_WORDS=({line}) COMP_CWORD={line.count(" ")}
            _scohort; echo "${{COMPREPLY[@]}}" """
        return cluster.run(["bash", "-c", script]).split()

    assert complete("scohort s") == ["status", "simulate"]
    assert complete("scohort report --by A") == ["Account"]
    assert complete("scohort jobs --bor") == ["--borrowing"]
    assert complete("scohort -p other,v") == ["other,vision"]
    assert complete("scohort jobs -o Dom") == ["Domain"]

"""Times scohort report against the sacct query beneath it, on a made-up year in a private database.

    PYTHONPATH=contrib:tests/live python3 tests/bench/report_benchmark.py [RUNS]
"""

import resource
import subprocess
import sys
import time

from cluster import Cluster, Nodes, Spec
from live import RECLAIM, flavor, policy, queue

TEAMS = [f"t{number}" for number in range(60)]
YEAR = 365 * 86400
FIELDS = "JobID,JobIDRaw,Partition,Account,QOS,User,Submit,Eligible,Start,End,AllocTRES,NodeList,State"


def fill(cluster: Cluster, runs: int, start: int) -> None:
    """About 400 runs overlap, whatever their number."""
    began = f"{start} + seq * {YEAR} DIV {runs}"
    gpus = "(1 << CRC32(seq) % 4)"
    tres = f"CONCAT('1=', 4 * {gpus}, ',2=', 1024 * (1 + seq % 64), ',4=1,1001=', {gpus})"
    columns = {
        "id_job": "seq",
        "id_assoc": "2",
        "id_qos": "1",
        "id_user": "0",
        "het_job_offset": "4294967294",
        "account": "'users'",
        "`partition`": f"CONCAT('t', CRC32(-seq) % {len(TEAMS)})",
        "nodelist": "'n01'",
        "state": "IF(seq % 50 = 0, 8, 3)",
        "time_submit": f"{began} - 60",
        "time_eligible": f"{began} - 60",
        "time_start": began,
        "time_end": f"{began} + 1 + CRC32(seq + 7) % {800 * YEAR // runs}",
        "tres_alloc": tres,
        "tres_req": tres,
        "admin_comment": f"CONCAT('cohort/1 flavors=a100 held=[gres/gpu=', {gpus}, ']')",
    }
    insert = (
        f"INSERT IGNORE INTO private_job_table ({', '.join(columns)}) SELECT {', '.join(columns.values())}"
    )
    socket = f"--socket={cluster.dir}/mariadb/socket"
    cluster.run(
        ["mariadb", "--no-defaults", socket, "slurm_acct_db"],
        input=f"{insert} FROM seq_1_to_{runs}",
        timeout=3600,
    )


def measure(cluster: Cluster, command: str) -> float:
    before = time.monotonic(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    cluster.run(command, stdout=subprocess.DEVNULL, env={"SLURM_TIME_FORMAT": "%s"}, timeout=3600)
    seconds = time.monotonic() - before[0]
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before[1]
    print(f"{command.split()[0]:8} {seconds:7.1f} s, {cpu:.1f} s of CPU outside the daemons")
    return seconds


def main() -> None:
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 500_000
    queues = (queue(name, {"a100": 24}, cohortName="all", preemption=RECLAIM) for name in TEAMS)
    spec = Spec(
        [Nodes("n", 1, {"a100": 8})],
        {"t0": ""},
        policy(flavor("a100"), *queues),
        plugins=False,
        accounting=True,
    )
    end = int(time.time()) - 30 * 86400
    with Cluster(spec) as cluster:
        fill(cluster, runs, end - YEAR)
        times = f"uts{end - YEAR}", f"uts{end}"
        sacct = measure(
            cluster, "sacct -aXDP --noconvert -S {} -E {} -o ".format(*times) + FIELDS + ",AdminComment"
        )
        report = measure(
            cluster,
            "scohort report --start {} --end {} --period Month --policy ../cohort.yaml".format(*times),
        )
    print(f"For {runs} runs, the report takes {report / sacct:.2f} times as long as sacct.")


if __name__ == "__main__":
    main()

"""topology/block. From Slurm 25.05 the blocks are one partition's topology, beside a tree and a ring."""

import json
import os
import random
import re
from pathlib import Path

import pytest
from cluster import Nodes, Spec, host, slurm_release, wait_until
from live import RECLAIM, flavor, nodes_of, policy, queue, run_job, wait_reason
from racks import WHOLE_NODES

STOCK_PLUGINS = Path(host.plugin_path().rpartition(":")[2])
HAS_YAML = slurm_release() >= (25, 5) and (STOCK_PLUGINS / "serializer_yaml.so").exists()
HAS_RING = HAS_YAML and slurm_release() >= (26, 5)
pytestmark = pytest.mark.skipif(slurm_release() < (24, 5), reason="needs topology/block with --segment")
needs_yaml = pytest.mark.skipif(not HAS_YAML, reason="needs Slurm 25.05, built with YAML")

NODES = Nodes("n", 12, {"a100": 8})
BLOCKS = {f"b{number}": ",".join(NODES.names[2 * number : 2 * number + 2]) for number in range(6)}
LEAVES = {"odd": ",".join(NODES.names[0::2]), "even": ",".join(NODES.names[1::2])}
TOPOLOGIES = [
    {
        "topology": "ib",
        "tree": {
            "switches": [
                *({"switch": name, "nodes": nodes} for name, nodes in LEAVES.items()),
                {"switch": "top", "children": "odd,even"},
            ]
        },
    },
    {
        "topology": "nvl",
        "block": {
            "block_sizes": [2, 8],
            "blocks": [{"block": name, "nodes": nodes} for name, nodes in BLOCKS.items()],
        },
    },
    *[{"topology": "loop", "ring": {"rings": [{"ring": "r", "nodes": "n[01-12]"}]}}] * HAS_RING,
]
PARTITIONS = {"nvl": "nvl", "guest": "nvl", "other": "nvl", "ib": "ib", "ring": "loop" if HAS_RING else "ib"}
SPEC = Spec(
    [NODES],
    {name: f"Topology={topology}" if HAS_YAML else "" for name, topology in PARTITIONS.items()},
    policy(
        flavor("a100"),
        queue("nvl", {"a100": 96}, cohortName="all", preemption=RECLAIM),
        queue("guest", {"a100": 0}, cohortName="all"),
        queue("ib", {"a100": 96}),
        queue("ring", {"a100": 32}),
    ),
    "".join(f"BlockName={name} Nodes={nodes}\n" for name, nodes in BLOCKS.items()) + "BlockSizes=2,8\n",
    spank=True,
    settings={"DebugFlags": "SelectType"},
    files={"topology.yaml": "".join(f"- {json.dumps(each)}\n" for each in TOPOLOGIES)} if HAS_YAML else {},
)


def fill(cluster, *nodes, partition="other"):
    jobs = [cluster.sbatch(f"-p {partition} --gres=gpu:8 --nodelist={node}") for node in nodes]
    cluster.wait_state(jobs, "RUNNING")
    return jobs


def promised(cluster, job):
    """The nodes of each promise that the job was given."""
    lists = re.findall(rf"admitting job {job} in \S+ on (\S+)", cluster.log())
    return [sorted(cluster.hostnames(each)) for each in lists]


def random_request(draw):
    gpus = f"--gres=gpu:{draw.choice([3, 8, 8])}"
    if HAS_YAML and draw.random() < 0.25:
        return f"-p ib {gpus} -N{draw.randint(1, 4)} " + draw.choice(["", "--topology-required=level0"])
    # Older releases refuse a segment that is larger than a block.
    segment = draw.choice([0, 0, 1, 2, 2, 3, 4] if slurm_release() >= (25, 11) else [0, 0, 1, 2, 2])
    if not segment:
        return f"{gpus} -N{draw.choice(['1', '2', '3', '4', '5', '2-5'])} " + draw.choice(
            ["", "", "--exclusive=topo"]
        )
    options = ["", "--spread-segments", "--consolidate-segments", "--spread-segments --consolidate-segments"]
    option = draw.choice(options) if slurm_release() >= (25, 11) else ""
    return f"{gpus} -N{segment * draw.randint(1, 6 // segment)} --segment={segment} {option}"


def test_slurm_takes_every_placement_that_is_promised(cluster):
    draw = random.Random(1)
    running, started = [], 0
    for _ in range(int(os.environ.get("COHORT_TEST_REQUESTS", 25))):
        request = random_request(draw)
        job = cluster.sbatch(request)
        wait_until(
            lambda: re.match("RUNNING|PENDINGCohort", (it := cluster.job(job)).state + it.reason), request, 60
        )
        if cluster.job(job).state == "RUNNING":
            assert promised(cluster, job) == [sorted(nodes_of(cluster, job))], request
            running.append(job)
            started += 1
            continue
        assert promised(cluster, job) == [], request
        ended = [job, *(running.pop(draw.randrange(len(running))) for _ in running[1:3] or running[:1])]
        for each in ended:
            cluster.run(["scancel", each])
        cluster.wait_state(ended, "CANCELLED")
    assert started >= 10


def test_a_job_waits_while_its_nodes_would_lie_in_too_many_blocks(cluster):
    blockers = fill(cluster, *NODES.names[0::2])
    job = cluster.sbatch(f"{WHOLE_NODES}=3")
    assert "too many blocks" in wait_reason(cluster, job, "CohortTopology")
    assert "too many blocks" in cluster.run(f"scohort why {job}")
    cluster.run(["scancel", blockers[4]])
    cluster.wait_state(job, "RUNNING")
    assert nodes_of(cluster, job) == ["n09", "n10", "n12"]


def test_an_owner_reclaims_the_block_of_an_exclusive_borrower(cluster):
    run_job(cluster, f"-p other {WHOLE_NODES}=10 --nodelist=n[01-10]")
    guest = run_job(cluster, "-p guest --gpus=1 --exclusive=topo --nodelist=n11")
    run_job(cluster, "--gpus=8 --nodelist=n12")
    assert cluster.job(guest).state != "RUNNING"


def test_scohort_reads_what_scontrol_prints(cluster):
    def blocks(options):
        rows = cluster.run(f"scohort topology -P --format=Domain,Level,NodeList {options}").splitlines()
        return [row for row in rows if "|level0|" in row]

    expected = blocks("--name=nvl" * HAS_YAML)
    assert len(expected) == len(BLOCKS)
    (cluster.dir / "work/printed").write_text(cluster.run("scontrol show topology" + " nvl" * HAS_YAML))
    assert blocks("--topology=printed") == expected
    if HAS_YAML:
        (cluster.dir / "work/printed").write_text(cluster.run("scontrol show topoconf"))
        assert blocks("--topology=printed --name=nvl") == expected


@pytest.mark.skipif(not HAS_RING, reason="needs Slurm 26.05")
def test_on_a_ring_slurm_places_the_job_and_quota_still_holds(cluster):
    fill(cluster, "n02", "n05", "n08", "n12")
    assert nodes_of(cluster, run_job(cluster, f"-p ring {WHOLE_NODES}=3")) == ["n09", "n10", "n11"]
    wait_reason(cluster, cluster.sbatch(f"-p ring {WHOLE_NODES}=2"), "CohortQuota")


@needs_yaml
def test_a_node_counts_where_its_own_topology_puts_it(start_cluster):
    cluster = start_cluster(SPEC)
    fill(cluster, "n01", "n02")
    job = cluster.sbatch(f"-p ib {WHOLE_NODES}=6 --topology-required=level0")
    wait_reason(cluster, job, "CohortTopology")
    cluster.run("scontrol update NodeName=n12 Topology=ib:odd")
    cluster.wait_state(job, "RUNNING")
    assert nodes_of(cluster, job) == [*NODES.names[2::2], "n12"]

"""The cluster on which release 77b3efe wrote the files in tests/data/77b3efe."""

from pathlib import Path

from cluster import Nodes, Spec

FILES = Path(__file__).parents[1] / "data/77b3efe"
RELEASE_SPEC = Spec(
    nodes=[Nodes("a", 4, gpus={"a100": 8})],
    partitions={"vision": "", "speech": "", "debug": ""},
    policy=(FILES / "cohort.yaml").read_text(),
    topology=(FILES / "topology.conf").read_text(),
    spank=True,
    requeue_delay=5,
)

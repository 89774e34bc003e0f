"""Fixtures for the live tests. Helpers for writing policies and for waiting are in live.py."""

import contextlib

import pytest
from cluster import Cluster
from live import clear


@pytest.fixture
def start_cluster():
    """start_cluster(spec) gives a test a cluster of its own."""
    with contextlib.ExitStack() as clusters:
        yield lambda spec: clusters.enter_context(Cluster(spec))


@pytest.fixture(scope="module")
def module_cluster(request):
    with Cluster(request.module.SPEC) as cluster:
        yield cluster


@pytest.fixture
def cluster(module_cluster):
    """The cluster of the module's SPEC, without jobs. Its tests share it, and may reconfigure it."""
    spec = module_cluster.spec
    yield module_cluster
    print(module_cluster.run(["squeue", "--format=%i %P %T %N %Q %r"]), module_cluster.log()[-6000:])
    clear(module_cluster)
    if module_cluster.spec != spec:
        module_cluster.reconfigure(**vars(spec))

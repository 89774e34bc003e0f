"""A short slice of the differential test. docs/testing.md has the command for a long one."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from .comparison import compare

SEEDS = range(1, 5)
REQUESTS = 25


def test_requests_fare_as_under_slurms_own_plugins():
    with ThreadPoolExecutor(len(SEEDS)) as pool:
        verdicts = sum(pool.map(lambda seed: compare(seed, REQUESTS), SEEDS), Counter())
    assert not verdicts["mismatch"]
    assert verdicts["started"] > verdicts.total() / 3

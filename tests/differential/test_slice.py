"""A short slice of the differential test. docs/testing.md has the command for a long one."""

from concurrent.futures import ThreadPoolExecutor

from .comparison import compare

SEEDS = range(1, 5)
REQUESTS = 25


def test_requests_fare_as_under_slurms_own_plugins():
    with ThreadPoolExecutor(len(SEEDS)) as pool:
        results = list(pool.map(lambda seed: compare(seed, REQUESTS), SEEDS))
    assert not "".join(report for _, report in results)
    assert sum(verdicts["started"] for verdicts, _ in results) > len(SEEDS) * REQUESTS / 3

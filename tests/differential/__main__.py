"""Submits random requests to random clusters, with and without the plugins, and reports each mismatch."""

import argparse
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed

from .comparison import compare
from .submissions import Submission


def submission(line):
    command, _, options = line.partition(" ")
    return Submission(command, tuple(options.split(" : ")))


parser = argparse.ArgumentParser(prog="python3 -m differential", description=__doc__)
parser.add_argument("--seed", type=int, default=1, help="of the first site; the next ones count up")
parser.add_argument("--sites", type=int, default=50)
parser.add_argument("--requests", type=int, default=100, help="for each site")
parser.add_argument("--jobs", type=int, default=8, help="sites at work at once")
parser.add_argument(
    "lines", nargs="*", type=submission, help="requests from a report, in place of random ones"
)
options = parser.parse_args()

total = Counter()
with ThreadPoolExecutor(options.jobs) as pool:
    seeds = range(options.seed, options.seed + options.sites)
    for site in as_completed(pool.submit(compare, seed, options.requests, options.lines) for seed in seeds):
        total += site.result()
        counts = ", ".join(f"{count} {verdict}" for verdict, count in total.most_common())
        print(f"{total.total()} requests: {counts}", flush=True)
sys.exit(total["mismatch"] > 0)

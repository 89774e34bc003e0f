"""Two clusters that differ only in their plugins."""

import contextlib
import dataclasses
import re
from collections import Counter
from random import Random
from typing import Iterator

from cluster import Cluster

from .outcomes import Outcome, Trial
from .sites import Site, draw_site
from .submissions import Submission, draw_submission

GLANCE = 3  # seconds until a job counts as waiting
PATIENCE = 20  # the same, if the other cluster has started it
# Slurm has then started a job without its GPUs, or miscounted them.
SLURMS_OWN_FAULT = r"overallocated resources|underflow|sync loop not progressing"


@contextlib.contextmanager
def running(site: Site, plugins: bool) -> Iterator[Cluster]:
    with Cluster(dataclasses.replace(site.spec, plugins=plugins)) as cluster:
        cluster.wait_state([cluster.sbatch(job) for job in site.background], "RUNNING")
        if site.reservation:
            cluster.run(f"scontrol create reservation {site.reservation}")
        yield cluster


def takes_most_nodes(options: str) -> bool:
    has_range = re.search(r"-N\d+-|--spread-job", options)
    return bool(has_range) and not re.search(r"--use-min-nodes|--gpus=|per-task|per-gpu=\d\b|-C\[", options)


class Comparison:
    def __init__(self, site: Site, stock: Cluster, ours: Cluster):
        self.site, self.stock, self.ours = site, stock, ours

    def judge(self, submission: Submission) -> tuple[str, str]:
        """A verdict, and for a mismatch its description."""
        trial = Trial(self.stock, submission)
        expected = trial.run(GLANCE)
        if re.search(SLURMS_OWN_FAULT, trial.news()):
            return "skipped", ""
        actual = Trial(self.ours, submission).run(PATIENCE if expected.verdict == "started" else GLANCE)
        if expected.verdict == "waiting" and actual.verdict == "started":
            expected = Trial(self.stock, submission).run(PATIENCE)
        if self.agree(submission, expected, actual):
            return actual.verdict, ""
        return "mismatch", f"{submission}\n  Slurm:  {expected}\n  cohort: {actual}"

    def agree(self, submission: Submission, expected: Outcome, actual: Outcome) -> bool:
        if actual.verdict != "started" or expected.verdict == "refused":
            return actual.verdict == expected.verdict
        if not all(map(self.is_as_good, submission.parts, expected.parts, actual.parts)):
            return False
        return actual.sizes == expected.sizes or any(
            Trial(self.stock, replay).run(GLANCE * len(replay.parts)).sizes == actual.sizes
            for replay in self.on_same_nodes(submission, actual)
        )

    def is_as_good(self, options, expected, actual) -> bool:
        """The choice of nodes is ours, except in what the user or the site has asked for."""
        if self.site.tier(actual.partition) < self.site.tier(expected.partition):
            return False
        if actual.partition != expected.partition:
            return True
        if takes_most_nodes(options) and len(actual.nodes) < len(expected.nodes):
            return False
        preferred = {
            name
            for group in self.site.spec.nodes
            for name in group.names
            if f"--prefer={group.features[0]}" in options
        }
        return preferred >= set(actual.nodes) or not preferred >= set(expected.nodes)

    def on_same_nodes(self, submission: Submission, actual: Outcome) -> Iterator[Submission]:
        """The submission with only these nodes to choose from, and then with all of them required."""
        confined, pinned = [], []
        for options, part in zip(submission.parts, actual.parts):
            others = ",".join(name for name in self.site.names if name not in part.nodes)
            confined += [f"{options} -p{part.partition}" + f" -x{others}" * bool(others)]
            pinned += [f"{confined[-1]} -w{','.join(part.nodes)} -N{len(part.nodes)}"]
        yield Submission(submission.command, tuple(confined))
        yield Submission(submission.command, tuple(pinned))


def compare(seed: int, count: int, given: list[Submission] = []) -> tuple[Counter, str]:
    """Tries so many submissions on the seed's site. Returns the verdicts, and a report of any mismatches."""
    rng = Random(seed)
    site = draw_site(rng)
    submissions = given or [draw_submission(rng, site) for _ in range(count)]
    with running(site, plugins=False) as stock, running(site, plugins=True) as ours:
        results = list(map(Comparison(site, stock, ours).judge, submissions))
    mismatches = [text for _, text in results if text]
    report = "\n".join([f"== Seed {seed}", str(site), *mismatches, ""]) if mismatches else ""
    return Counter(verdict for verdict, _ in results), report

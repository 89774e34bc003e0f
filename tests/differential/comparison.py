"""Two clusters that differ only in their plugins."""

import contextlib
import dataclasses
import re
from collections import Counter
from random import Random
from typing import Iterator

from cluster import Cluster, CommandError

from .outcomes import Outcome, Trial
from .sites import Site, draw_site
from .submissions import Submission, draw_submission

GLANCE = 3  # seconds until a job counts as waiting
PATIENCE = 20  # the same, if the other cluster has started it
# Slurm has then started a job without its GPUs, or miscounted them.
SLURMS_OWN_FAULT = r"overallocated resources|underflow|sync loop not progressing|tasks_per_node not set"


@contextlib.contextmanager
def running(site: Site, plugins: bool) -> Iterator[Cluster]:
    with Cluster(dataclasses.replace(site.spec, plugins=plugins)) as cluster:
        cluster.wait_state([cluster.sbatch(job) for job in site.background], "RUNNING")
        if site.reservation:
            cluster.run(f"scontrol create reservation {site.reservation}")
        yield cluster


def is_up(cluster: Cluster) -> bool:
    return "is UP" in cluster.attempt("scontrol ping").stdout


def takes_most_nodes(options: str) -> bool:
    has_range = re.search(r"-N\d+-|--spread-job", options)
    return bool(has_range) and not re.search(r"--use-min-nodes|--gpus=|per-task|per-gpu=\d\b|\*", options)


def nodes_beside(index: int, outcome: Outcome) -> set[str]:
    return {node for other, part in enumerate(outcome.parts) if other != index for node in part.nodes}


class Comparison:
    def __init__(self, site: Site, stock: Cluster, ours: Cluster):
        self.site, self.stock, self.ours = site, stock, ours

    def judge_until_crash(self, submissions: list[Submission]) -> Iterator[str]:
        """A crash of the slurmctld that has our plugins is an error."""
        for submission in submissions:
            try:
                yield self.judge(submission)
            except CommandError:
                if is_up(self.stock) or not is_up(self.ours):
                    print(f"== Seed {self.site.seed}\n{submission}", flush=True)
                    raise
                print(f"Seed {self.site.seed}: Slurm's own slurmctld crashed on {submission}", flush=True)
                yield "skipped"
                return

    def judge(self, submission: Submission) -> str:
        """Returns a verdict, and prints any mismatch."""
        trial = Trial(self.stock, submission)
        expected = trial.run(GLANCE)
        if re.search(SLURMS_OWN_FAULT, trial.news()):
            return "skipped"
        actual = Trial(self.ours, submission).run(PATIENCE if expected.verdict == "started" else GLANCE)

        if actual.verdict == "started" and expected.has_waited:
            expected = Trial(self.stock, submission).run(PATIENCE)
        replays = []
        if self.agree(submission, expected, actual, replays):
            return actual.verdict
        if actual.verdict == "started" and expected.has_waited:
            return "started where Slurm waits"
        if (expected.verdict, actual.verdict) == ("refused", "started") and self.is_reproduced(
            submission, expected, actual, replays
        ):
            return "started on nodes that Slurm overlooks"
        if (expected.reason, actual.verdict) == ("BadConstraints", "refused"):
            return "refused where Slurm holds it for good"
        # Slurm refuses a constraint's counts even for want of nodes that are merely reserved.
        if (expected.verdict, actual.verdict) == ("refused", "waiting") and "*" in str(submission):
            return "waiting for counted nodes where Slurm refuses"
        lines = [
            f"== Seed {self.site.seed}",
            self.site,
            submission,
            f"  Slurm:  {expected}",
            f"  cohort: {actual}",
        ]
        lines += [f"  Slurm, on those nodes: {replay}" for replay in replays]
        print("".join(f"{line}\n" for line in lines), end="", flush=True)
        return "mismatch"

    def agree(
        self, submission: Submission, expected: Outcome, actual: Outcome, replays: list[Outcome]
    ) -> bool:
        if {expected.verdict, actual.verdict} != {"started"}:
            return actual.verdict == expected.verdict
        for index, options in enumerate(submission.parts):
            # The commands pass --prefer on to the parts that have none.
            if "--prefer" not in options:
                options += "".join(re.findall(r" --prefer=\S+", str(submission)))
            # What is left for one part depends on the nodes of the others.
            had_same_choice = nodes_beside(index, expected) == nodes_beside(index, actual)
            if had_same_choice and not self.is_as_good(options, expected.parts[index], actual.parts[index]):
                return False
        is_same = (actual.sizes, actual.limits) == (expected.sizes, expected.limits)
        return is_same or self.is_reproduced(submission, expected, actual, replays)

    def is_reproduced(
        self, submission: Submission, expected: Outcome, actual: Outcome, replays: list[Outcome]
    ) -> bool:
        """Whether Slurm's own plugins give the job the same, once they have only those nodes."""
        for replay in self.on_same_nodes(submission, actual):
            replays.append(Trial(self.stock, replay).run(PATIENCE / 2))
            # A replay names one partition, and a job may have got its time limit from another.
            if replays[-1].sizes == actual.sizes and actual.limits in (replays[-1].limits, expected.limits):
                return True
        return False

    def is_as_good(self, options, expected, actual) -> bool:
        """The choice of nodes is ours, except in what the user or the site has asked for."""
        if self.site.tier(actual.partition) < self.site.tier(expected.partition):
            return False
        if (actual.partition, actual.reservation) != (expected.partition, expected.reservation):
            return True
        has_wish, had_wish = (self.preferred(options) >= set(each.nodes) for each in (actual, expected))
        if has_wish != had_wish:
            return has_wish  # Backfill starts the parts of a heterogeneous job without their --prefer.
        return not takes_most_nodes(options) or len(actual.nodes) >= len(expected.nodes)

    def preferred(self, options: str) -> set[str]:
        groups = (group for group in self.site.spec.nodes if f"--prefer={group.features[0]}" in options)
        return {name for group in groups for name in group.names}

    def on_same_nodes(self, submission: Submission, actual: Outcome) -> Iterator[Submission]:
        """The submission with only these nodes to choose from, and then with all of them required."""
        confined, pinned = [], []
        for options, part in zip(submission.parts, actual.parts):
            others = ",".join(name for name in self.site.names if name not in part.nodes)
            if not self.preferred(options) >= set(part.nodes):  # Slurm would refuse it.
                options = re.sub(r"--prefer=\S+", "", options)
            options += f" --reservation={part.reservation}" * bool(part.reservation)  # It may have been drawn
            confined += [f"{options} -p{part.partition}" + f" -x{others}" * bool(others)]
            pinned += [f"{confined[-1]} -w{','.join(part.nodes)} -N{len(part.nodes)}"]
        yield Submission(submission.command, tuple(confined))
        yield Submission(submission.command, tuple(pinned))
        # Once Slurm has tested a job in an exclusive partition, it gives it whole nodes in any other.
        marks = [" --exclusive" * self.names_exclusive_partition(options) for options in submission.parts]
        if any(marks):
            yield Submission(submission.command, tuple(map(str.__add__, confined, marks)))

    def names_exclusive_partition(self, options: str) -> bool:
        names = "".join(re.findall(r"(?:^| )-p(\S+)", options)).split(",")
        return any("=EXCLUSIVE" in self.site.spec.partitions.get(name, "") for name in names)


def compare(seed: int, count: int, given: list[Submission] = []) -> Counter:
    """Tries so many submissions on the seed's site, and counts the verdicts."""
    rng = Random(seed)
    site = draw_site(seed, rng)
    submissions = given or [draw_submission(rng, site) for _ in range(count)]
    verdicts = Counter()
    while remaining := submissions[verdicts.total() :]:
        with running(site, plugins=False) as stock, running(site, plugins=True) as ours:
            verdicts.update(Comparison(site, stock, ours).judge_until_crash(remaining))
    return verdicts

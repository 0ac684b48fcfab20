"""Folded stacks, as flame graph tools read them."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from zhtop.model.sample import Sample
from zhtop.model.text import clean


def folded(samples: Iterable[Sample], cpus: Collection[int] | None) -> Iterator[str]:
    counts: Counter[tuple[str, str]] = Counter()
    for sample in samples:
        for cpu, runs in sample.profile.runs.items() if sample.profile and not sample.profile.estimated else ():
            for run in runs if cpus is None or cpu in cpus else ():
                if run.user:
                    counts[run.task.comm, "[user]"] += run.user
                for stack, count in run.stacks.items():
                    counts[run.task.comm, stack] += count
    for (comm, stack), count in sorted(counts.items()):
        yield clean(f"{comm.replace(';', ':')};{stack} {count}")

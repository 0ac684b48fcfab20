"""Lays stacks out as a flame graph, for the screen and the report alike."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from zhtop.diagnosis.cpu.causes import past_entry
from zhtop.model.profile import Stack

Path = tuple[tuple[str, ...], int]


class Box(NamedTuple):
    depth: int
    start: float  # as fractions of the whole width
    width: float
    name: str


def paths(root: str, stacks: dict[Stack, int]) -> Iterator[Path]:
    for stack, count in stacks.items():
        yield (root, *past_entry(stack).split(";")), count


def boxes(all_paths: Iterable[Path], narrowest: float) -> Iterator[Box]:
    ordered = sorted(all_paths)
    total = sum(count for _, count in ordered)
    work = [(0, 0.0, ordered)] if total else []
    while work:
        depth, start, below = work.pop()
        groups = [(name, list(group)) for name, group in groupby(below, key=lambda path: path[0][depth])]
        weighed = [(sum(count for _, count in group) / total, name, group) for name, group in groups]
        for width, name, group in sorted(weighed, key=lambda item: -item[0]):
            if width >= narrowest:
                yield Box(depth, start, width, name)
                work.append((depth + 1, start, [path for path in group if len(path[0]) > depth + 1]))
            start += width

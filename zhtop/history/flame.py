"""Lays stacks out as a flame graph, for the screen and the report alike."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from zhtop.model.profile import Stack

_ENTRY_CODE = re.compile(
    r"((entry_\w+|do_syscall_64|x64_sys_call|asm_\w+|ret_from_fork\w*|(do_)?el0\w*|invoke_syscall);)*"
)

Path = tuple[tuple[str, ...], int]


class Box(NamedTuple):
    depth: int
    start: float  # as fractions of the whole width
    width: float
    name: str


def paths(root: str, stacks: dict[Stack, int]) -> Iterator[Path]:
    """Leaves out the entry code that every stack begins with."""
    for stack, count in stacks.items():
        entry = _ENTRY_CODE.match(stack)
        yield (root, *stack[entry.end() if entry else 0 :].split(";")), count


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

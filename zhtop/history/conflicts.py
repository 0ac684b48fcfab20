"""Keeps recordings that are not one time line from being read as one."""

import os
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple
from weakref import WeakKeyDictionary

from zhtop.history.block import Block
from zhtop.history.journal import BLOCK_SECONDS
from zhtop.history.reader import host_name, last_time

# Kept, since a followed recording is checked at every refresh.
_hosts: WeakKeyDictionary[Block, str] = WeakKeyDictionary()
_ends: WeakKeyDictionary[Block, tuple[int, float]] = WeakKeyDictionary()  # with the block's size then


class _Stretch(NamedTuple):
    file: str
    host: str
    blocks: Sequence[Block]


def _host(block: Block) -> str:
    if not _hosts.get(block):
        _hosts[block] = host_name(block)
    return _hosts[block]


def _stretches(file: str, blocks: Sequence[Block]) -> Iterator[_Stretch]:
    """A file has several if it was joined from others. Bisection spares reading every block of a long one."""
    seams = [index for index, (a, b) in enumerate(pairwise(blocks), 1) if b.start <= a.start]
    for low, high in pairwise((0, *seams, len(blocks))):
        while low < high:
            host = _host(blocks[low])
            end = high
            if not host:
                end = low + 1
            elif _host(blocks[high - 1]) != host:
                end = bisect_left(blocks, True, low + 1, high - 1, key=lambda block: _host(block) != host)
            if host:
                yield _Stretch(file, host, blocks[low:end])
            low = end


def _end(block: Block) -> float:
    if block not in _ends or _ends[block][0] != block.size:
        _ends[block] = block.size, last_time(block) or block.start
    return _ends[block][1]


def _ends_before(earlier: _Stretch, later: _Stretch) -> bool:
    return _end(earlier.blocks[-1]) < later.blocks[0].start


def several_hosts(files: Mapping[str, Sequence[Block]], from_recorder: Callable[[str], object]) -> str:
    """Names two hosts, if there are several.

    A name that takes over from another within one file, or within a recorder's files, is a host that was renamed.
    """
    stretches = [part for path, blocks in files.items() for part in _stretches(os.path.basename(path), blocks)]
    for a, b in pairwise(sorted(stretches, key=lambda stretch: stretch.blocks[0].start)):
        if a.host == b.host or ((a.file == b.file or from_recorder(b.file)) and _ends_before(a, b)):
            continue
        if a.file == b.file:
            return f"{a.host} and {b.host} at the same time; open the files that it was joined from"
        return f"{a.file} is of {a.host}, and {b.file} of {b.host}; name one file"
    return ""


def overlap(files: Mapping[str, Sequence[Block]]) -> str:
    """Names two files that cover the same time with different blocks, as a recording and a part exported from it do."""
    owned = ((block, os.path.basename(path)) for path, blocks in files.items() for block in blocks)
    for (a, a_file), (b, b_file) in pairwise(sorted(owned, key=lambda item: (item[0].start, item[0].size))):
        if a_file != b_file and a.start < b.start < a.start + BLOCK_SECONDS and _end(a) >= b.start:
            return f"{a_file} and {b_file}"
    return ""

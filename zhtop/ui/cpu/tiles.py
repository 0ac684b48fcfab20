"""Where each core goes in the grid."""

from functools import lru_cache
from typing import NamedTuple

from zhtop.model.sample import Sample

Nodes = tuple[tuple[int | None, tuple[int, ...]], ...]
# Tile widths and heights, gaps included, from the roomiest down.
_SHAPES = ((24, 4), (16, 4), (12, 3), (8, 3), (9, 1), (5, 1), (4, 1), (3, 1), (2, 1), (1, 1))
LABELLED = 9  # from this width on, a tile has room for its core's number
_LABEL_WIDTH = 7
_WIDEST = 36


class Tile(NamedTuple):
    x: int
    y: int
    cpus: tuple[int, ...]


class Plan(NamedTuple):
    width: int
    height: int
    rows: int
    tiles: list[Tile]
    labels: list[tuple[int, str, str]]  # a row, its node and its first core


def nodes_of(sample: Sample) -> Nodes:
    count = len(sample.cpus.user) if sample.cpus else 0
    return _nodes(sample.host.nodes, count)


@lru_cache(maxsize=4)
def _nodes(known: Nodes, count: int) -> Nodes:
    nodes = [(node, tuple(cpu for cpu in cpus if cpu < count)) for node, cpus in known]
    placed = {cpu for _, cpus in nodes for cpu in cpus}
    nodes.append((None, tuple(cpu for cpu in range(count) if cpu not in placed)))
    return tuple(node for node in nodes if node[1])


def _margin(width: int, digits: int) -> int:
    """For the labels at the left of rows of tiles."""
    if width == LABELLED:
        return 4
    return _LABEL_WIDTH + (digits > 3) if width > 3 else max(digits, 2) + 1


def _arrange(nodes: Nodes, width: int, height: int, room: int, merged: int, spaced: bool) -> Plan:
    large = height > 2
    digits = len(str(max(cpus[-1] for _, cpus in nodes)))
    margin = _margin(width, digits) if not large and room >= 24 else 0
    across = max((room - margin + (width > 3)) // width, 1)
    most = -(-max(len(cpus) for _, cpus in nodes) // merged)
    across = next((even for even in range(across, across * 3 // 5, -1) if most % even == 0), across)
    if width > 3:
        width = min(
            max((room - margin + 1) // min(across, most), width),
            _WIDEST if large else LABELLED + 4 if width == LABELLED else LABELLED - 1,
        )
    tiles = []
    labels = []
    y = 0
    for node, cpus in nodes:
        groups = [cpus[at : at + merged] for at in range(0, len(cpus), merged)]
        named = "" if node is None or len(nodes) == 1 else f"N{node}"
        if named and not margin and height > 1:
            labels.append((y, f"node {node}", ""))
            y += 1
        for at in range(0, len(groups), across):
            if margin:
                first = "" if width >= LABELLED or (named and not at and width <= 3) else str(groups[at][0])
                labels.append((y, named if at == 0 else "", first.rjust(margin - 1)))
            tiles += [Tile(margin + n * width, y, group) for n, group in enumerate(groups[at : at + across])]
            y += height
        y += spaced
    return Plan(width, height, y - spaced - (height > 2), tiles, labels)


@lru_cache(maxsize=8)
def plan(nodes: Nodes, room: int, rows: int) -> Plan:
    """The roomiest tiles that fit. Past one cell a core, cores share a cell, which shows their maximum."""
    count = sum(len(cpus) for _, cpus in nodes)
    for width, height in _SHAPES if nodes else ():
        for spaced in (True, False):
            if count * width * height <= (room + 1) * (rows + 1) and width <= room + 1:
                found = _arrange(nodes, width, height, room, 1, spaced)
                if found.rows <= rows:
                    return found
    flat: Nodes = ((None, tuple(range(count))),)
    merged = 1
    while count and (found := _arrange(flat, 1, 1, max(room, 1), merged, False)).rows > max(rows, 1):
        merged *= 2
    return found if count else Plan(1, 1, 1, [], [])

"""Every core now, grouped by NUMA node."""

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING, NamedTuple

from zhtop.diagnosis.cpu.heat import MODES, heat_percent, heat_row
from zhtop.model.sample import Sample
from zhtop.model.text import percent
from zhtop.model.trace import heat_level
from zhtop.ui import heat
from zhtop.ui.canvas import Rect, Span
from zhtop.ui.frame import Frame
from zhtop.ui.pane import Pane

if TYPE_CHECKING:
    from zhtop.ui.controller import Controller

Nodes = tuple[tuple[int | None, tuple[int, ...]], ...]
# Tile widths and heights, gaps included, from the roomiest down.
_SHAPES = ((24, 4), (16, 4), (12, 3), (8, 3), (9, 1), (5, 1), (4, 1), (3, 1), (2, 1), (1, 1))
_LABELLED = 9  # from this width on, a tile has room for its core's number
_LABEL_WIDTH, _WIDEST = 7, 36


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


def _arrange(nodes: Nodes, width: int, height: int, room: int, merged: int, spaced: bool) -> Plan:
    large, digits = height > 2, len(str(max(cpus[-1] for _, cpus in nodes)))
    margin = 4 if width == _LABELLED else _LABEL_WIDTH + (digits > 3) if width > 3 else max(digits, 2) + 1
    margin *= not large and room >= 24
    across = max((room - margin + (width > 3)) // width, 1)
    most = -(-max(len(cpus) for _, cpus in nodes) // merged)
    across = next((even for even in range(across, across * 3 // 5, -1) if most % even == 0), across)
    if width > 3:
        width = min(
            max((room - margin + 1) // min(across, most), width),
            _WIDEST if large else _LABELLED + 4 if width == _LABELLED else _LABELLED - 1,
        )
    tiles, labels, y = [], [], 0
    for node, cpus in nodes:
        groups = [cpus[at : at + merged] for at in range(0, len(cpus), merged)]
        named = "" if node is None or len(nodes) == 1 else f"N{node}"
        if named and not margin and height > 1:
            labels.append((y, f"node {node}", ""))
            y += 1
        for at in range(0, len(groups), across):
            if margin:
                first = "" if width >= _LABELLED or (named and not at and width <= 3) else str(groups[at][0])
                labels.append((y, named * (at == 0), first.rjust(margin - 1)))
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


@lru_cache(maxsize=4096)
def _cell(value: int, width: int, label: str) -> tuple[str, list[str]]:
    """For a Trace byte. Narrow tiles show a bar in place of the number."""
    if width <= 2:
        glyphs, styles = heat.bar_tables(1, 0)
        return (glyphs[value] if value else "?") * width, [styles[value]] * width
    number = min(value - 1, 100) if value else None
    text = "?" if number is None else str(number)
    style = heat.tile_style(number)
    if label:
        quiet = style if number and number >= 8 else f"dim/{style.partition('/')[2]}"
        return f" {label}".ljust(width - 5) + f"{text:>3} ", [quiet.lstrip("*")] * (width - 5) + [style] * 4
    return text.rjust(max(width // 2 + 1, 3)).ljust(width - (width > 4)), [style.replace("text/heat0", "dim/heat0")] * (
        width - (width > 4)
    )


class CoreGrid(Pane):
    hint = "open core"

    def __init__(self) -> None:
        self._plan = Plan(1, 1, 1, [], [])
        self.marked: set[int] | None = None

    def title(self, frame: Frame) -> str:
        return f"{MODES[frame.ui.mode]} % now"

    def note(self, frame: Frame) -> Sequence[Span]:
        hottest, value = frame.ui.hottest
        if hottest is None:
            return ()
        spans = [("hottest ", "dim"), (f"cpu{hottest} {value}%", f"*{heat.text_style(value).lstrip('*')}")]
        if (cpu := frame.ui.cpu) is not None and cpu != hottest:
            spans.append((f"  [cpu{cpu} {percent(heat_percent(frame.ui.trace, frame.ui.mode, cpu))}]", "accent"))
        return spans

    def draw(self, frame: Frame, area: Rect) -> None:
        ticks, canvas, ui = frame.sample.cpus, frame.canvas, frame.ui
        if ticks is None or (MODES[ui.mode] == "waiting" and frame.sample.waits is None):
            frame.missing(area, "waits" if ticks else "cpus")
            return
        values = heat_row(ui.trace, ui.mode)
        self._plan = layout = plan(nodes_of(frame.sample), area.width, area.height)
        for y, node, first in layout.labels:
            canvas.put(area.x, area.y + y, first, "dim")
            canvas.put(area.x, area.y + y, node, "panes0")
        offline, chosen = set(ticks.offline), None
        for tile in layout.tiles:
            x, y, cpu = area.x + tile.x, area.y + tile.y, max(tile.cpus, key=values.__getitem__)
            chosen = tile if ui.cpu in tile.cpus else chosen
            if layout.height > 2:
                self._draw_large(frame, Rect(x, y, layout.width - 1, layout.height - 1), cpu, cpu in offline)
                continue
            text, styles = _cell(values[cpu], layout.width, str(cpu) if layout.width >= _LABELLED else "")
            if cpu in offline and not values[cpu]:
                text, styles = ("off" if layout.width > 2 else "×").center(len(text)), ["faint"] * len(text)
            elif self.marked is not None:
                styles = ["*_ink/accent" if self.marked.intersection(tile.cpus) else "faint"] * len(text)
            canvas.paint(x, y, text, styles)
        if chosen and self.marked is None:
            self._draw_selection(frame, area.x + chosen.x, area.y + chosen.y)
        if self.boxed and area.width > 34:
            canvas.spans(area.right - 30, area.bottom, heat.legend())
        canvas.on_click(area, partial(self._click, ui, area))

    def _draw_large(self, frame: Frame, area: Rect, cpu: int, offline: bool) -> None:
        canvas, profile, value = frame.canvas, frame.sample.profile, heat_percent(frame.ui.trace, frame.ui.mode, cpu)
        style = heat.tile_style(value) if value and heat_level(value) else "text/heat0"
        if self.marked is not None:
            style = "*_ink/accent" if cpu in self.marked else "faint"
        run = profile.busiest(cpu) if profile else None
        figure, name, running = "off" if offline else percent(value), f"cpu{cpu}", run.task.comm if run else ""
        if area.width < 11:
            lines = [name, figure]
        else:
            lines = [name + figure.rjust(area.width - 2 - len(name)), heat.meter(value or 0, area.width - 2), running]
            lines = lines if area.height > 2 else [lines[0], running]
        for y, line in enumerate(lines, area.y):
            canvas.fill(area.x, y, area.width, style)
            canvas.put(area.x + 1, y, line, style, area.right)

    def _draw_selection(self, frame: Frame, x: int, y: int) -> None:
        canvas, (width, height) = frame.canvas, self._plan[:2]
        if width <= 2:
            canvas.shade(x, y, width, "accent")
            return
        right = x + width - (width > 3)
        for row in range(y, min(y + (height - 1 if height > 2 else 1), canvas.height)):
            for column, bracket in ((x - 1, "["), (right, "]")):
                if 0 <= column < canvas.width and canvas.chars[row][column] == " ":
                    canvas.put(column, row, bracket, "*accent")
        if width == 3:  # a neighbour at 100 leaves no room for a bracket
            canvas.styles[y][x : x + 3] = [f"*_{style.lstrip('*')}" for style in canvas.styles[y][x : x + 3]]

    def _click(self, ui: Controller, area: Rect, x: int, y: int) -> None:
        for tile in self._plan.tiles:
            if Rect(area.x + tile.x, area.y + tile.y, *self._plan[:2]).holds(x, y):
                if ui.chosen_cpu in tile.cpus:
                    ui.open_core()
                else:
                    ui.chosen_cpu = max(tile.cpus, key=lambda cpu: heat_percent(ui.trace, ui.mode, cpu) or 0)

    def press(self, key: str, ui: Controller) -> bool:
        tiles = self._plan.tiles
        here = next((tile for tile in tiles if ui.cpu in tile.cpus), None)
        if key == "enter":
            ui.open_core()
        elif here and key in ("left", "right"):
            order = [cpu for tile in tiles for cpu in tile.cpus]
            ui.chosen_cpu = order[(order.index(ui.cpu or 0) + (1 if key == "right" else -1)) % len(order)]
        elif here and key in ("up", "k", "down", "j"):
            beyond = [tile for tile in tiles if (tile.y > here.y if key in ("down", "j") else tile.y < here.y)]
            ui.chosen_cpu = min(beyond or [here], key=lambda tile: (abs(tile.y - here.y), abs(tile.x - here.x))).cpus[0]
        else:
            return False
        return True

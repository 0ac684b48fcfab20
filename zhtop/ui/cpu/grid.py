"""Every core now, grouped by NUMA node."""

from collections.abc import Sequence
from functools import lru_cache, partial

from zhtop.diagnosis.cpu.heat import MODES, heat_percent, heat_row
from zhtop.model.text import percent
from zhtop.model.trace import heat_level
from zhtop.ui.cpu.tiles import LABELLED, Plan, nodes_of, plan
from zhtop.ui.kit import heat
from zhtop.ui.kit.canvas import Rect, Span
from zhtop.ui.kit.pane import Pane
from zhtop.ui.kit.requests import DONE, ChooseCore, OpenCore, Request
from zhtop.ui.kit.scene import Scene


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
    filled = width - (width > 4)
    return text.rjust(max(width // 2 + 1, 3)).ljust(filled), [style.replace("text/heat0", "dim/heat0")] * filled


class CoreGrid(Pane):
    hint = "open core"

    def __init__(self) -> None:
        self._plan = Plan(1, 1, 1, [], [])
        self._selected: int | None = None
        self.marked: set[int] | None = None

    def title(self, scene: Scene) -> str:
        return f"{MODES[scene.mode]} % now"

    def note(self, scene: Scene) -> Sequence[Span]:
        hottest, value = scene.hottest
        if hottest is None:
            return ()
        spans = [("hottest ", "dim"), (f"cpu{hottest} {value}%", f"*{heat.text_style(value).lstrip('*')}")]
        if (cpu := scene.cpu) is not None and cpu != hottest:
            spans.append((f"  [cpu{cpu} {percent(heat_percent(scene.trace, scene.mode, cpu))}]", "accent"))
        return spans

    def draw(self, scene: Scene, area: Rect) -> None:
        ticks, canvas = scene.sample.cpus, scene.canvas
        self._selected = scene.cpu
        if ticks is None or (MODES[scene.mode] == "waiting" and scene.sample.waits is None):
            scene.missing(area, "waits" if ticks else "cpus")
            return
        values = heat_row(scene.trace, scene.mode)
        self._plan = layout = plan(nodes_of(scene.sample), area.width, area.height)
        for y, node, first in layout.labels:
            canvas.put(area.x, area.y + y, first, "dim")
            canvas.put(area.x, area.y + y, node, "panes0")
        offline = set(ticks.offline)
        chosen = None
        for tile in layout.tiles:
            x = area.x + tile.x
            y = area.y + tile.y
            cpu = max(tile.cpus, key=values.__getitem__)
            chosen = tile if scene.cpu in tile.cpus else chosen
            if layout.height > 2:
                self._draw_large(scene, Rect(x, y, layout.width - 1, layout.height - 1), cpu, cpu in offline)
                continue
            text, styles = _cell(values[cpu], layout.width, str(cpu) if layout.width >= LABELLED else "")
            if cpu in offline and not values[cpu]:
                text = ("off" if layout.width > 2 else "×").center(len(text))
                styles = ["faint"] * len(text)
            elif self.marked is not None:
                styles = ["*_ink/accent" if self.marked.intersection(tile.cpus) else "faint"] * len(text)
            canvas.paint(x, y, text, styles)
        if chosen and self.marked is None:
            self._draw_selection(scene, area.x + chosen.x, area.y + chosen.y)
        if self.boxed and area.width > 34:
            canvas.spans(area.right - 30, area.bottom, heat.legend())
        canvas.on_click(area, partial(self._click, scene, area))

    def _draw_large(self, scene: Scene, area: Rect, cpu: int, offline: bool) -> None:
        canvas = scene.canvas
        profile = scene.sample.profile
        value = heat_percent(scene.trace, scene.mode, cpu)
        style = heat.tile_style(value) if value and heat_level(value) else "text/heat0"
        if self.marked is not None:
            style = "*_ink/accent" if cpu in self.marked else "faint"
        run = profile.busiest(cpu) if profile else None
        figure = "off" if offline else percent(value)
        name = f"cpu{cpu}"
        running = run.task.comm if run else ""
        if area.width < 11:
            lines = [name, figure]
        else:
            lines = [name + figure.rjust(area.width - 2 - len(name)), heat.meter(value or 0, area.width - 2), running]
            lines = lines if area.height > 2 else [lines[0], running]
        for y, line in enumerate(lines, area.y):
            canvas.fill(area.x, y, area.width, style)
            canvas.put(area.x + 1, y, line, style, area.right)

    def _draw_selection(self, scene: Scene, x: int, y: int) -> None:
        canvas = scene.canvas
        (width, height) = self._plan[:2]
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

    def _click(self, scene: Scene, area: Rect, x: int, y: int) -> Request:
        for tile in self._plan.tiles:
            if Rect(area.x + tile.x, area.y + tile.y, self._plan.width, self._plan.height).holds(x, y):
                if scene.chosen_cpu in tile.cpus:
                    return OpenCore()
                return ChooseCore(max(tile.cpus, key=lambda cpu: heat_percent(scene.trace, scene.mode, cpu) or 0))
        return DONE

    def act(self, action: str) -> Request | None:
        tiles = self._plan.tiles
        here = next((tile for tile in tiles if self._selected in tile.cpus), None)
        if action == "open":
            return OpenCore()
        if here and action in ("left", "right"):
            order = [cpu for tile in tiles for cpu in tile.cpus]
            step = 1 if action == "right" else -1
            return ChooseCore(order[(order.index(self._selected or 0) + step) % len(order)])
        if here and action in ("up", "down"):
            beyond = [tile for tile in tiles if (tile.y > here.y if action == "down" else tile.y < here.y)]
            nearest = min(beyond or [here], key=lambda tile: (abs(tile.y - here.y), abs(tile.x - here.x)))
            return ChooseCore(nearest.cpus[0])
        return None

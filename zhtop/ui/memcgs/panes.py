"""Memory cgroups: the counts, their plot, and who makes them."""

from collections.abc import Hashable, Sequence

from zhtop.diagnosis import cadence
from zhtop.diagnosis.memcgs import trend
from zhtop.diagnosis.memcgs.ledger import Maker
from zhtop.diagnosis.memcgs.rules import lifetime_rate
from zhtop.diagnosis.memcgs.tracker import MEMCGS
from zhtop.model.text import compact, growth, number, size
from zhtop.ui.kit.canvas import Rect, Span
from zhtop.ui.kit.heat import BARS
from zhtop.ui.kit.pane import Pane
from zhtop.ui.kit.plot import LABEL_WIDTH, draw_plot
from zhtop.ui.kit.requests import Request, Show
from zhtop.ui.kit.scene import SEVERITY_STYLES, Scene
from zhtop.ui.kit.table import Column, Table


def dying_span(scene: Scene) -> Span:
    memcg = scene.sample.memcg
    leak = next((finding for finding in scene.verdict.findings if finding.kind == "memcg_leak"), None)
    text = ("~" if memcg and memcg.estimate else "") + number(memcg.dying if memcg else None)
    return text, f"*{SEVERITY_STYLES[leak.severity]}" if leak and leak.severity else "*text"


def _figures(scene: Scene) -> list[list[Span]]:
    memcg = scene.sample.memcg
    grown = trend.growth(scene.moment.state(MEMCGS).trend)
    assert memcg
    dying, style = dying_span(scene)
    width = max(len(dying), len(number(memcg.live)))
    return [
        [("dying ", "dim"), (dying.rjust(width), style), (f" {growth(grown.dying_rate if grown else None)}", "dim")],
        [
            ("live  ", "dim"),
            (number(memcg.live).rjust(width), "*text"),
            (f" {growth(grown.live_rate if grown else None)}", "dim"),
        ],
    ]


def _limits(values: Sequence[float | None]) -> tuple[float, float]:
    known = [value for value in values if value is not None] or [0]
    low = min(known)
    high = max(known)
    pad = max(8 - (high - low), 1)
    return max(low - pad // 2 - 1, 0), high + pad // 2


class MemcgSummary(Pane):
    colour = "panes1"
    hint = "who leaks"

    def title(self, scene: Scene) -> str:
        return "memcgs"

    def note(self, scene: Scene) -> Sequence[Span]:
        rate = lifetime_rate(scene.sample)
        return [(f"{growth(rate)} since boot", "dim")] if rate else ()

    def draw(self, scene: Scene, area: Rect) -> None:
        if scene.sample.memcg is None:
            scene.missing(area, "memcg")
            return
        area = scene.lines(area, _figures(scene))
        leak = next((finding for finding in scene.verdict.findings if finding.kind == "memcg_leak"), None)
        if leak and leak.culprit and area.height:
            area = scene.lines(area, [[("leak  ", "dim"), (leak.culprit, "*warning")]])
        margin = 7 if area.width > 30 and area.height > 1 else 0
        if area.height < 1 or area.width < 8:
            return
        axis = scene.axis(area.width - margin)
        values = [trace.number("dying") if trace else None for trace in axis.columns]
        low, high = _limits(values)
        heights = {
            value: 1 + int((value - low) * (8 * area.height - 1) // (high - low))
            for value in set(values)
            if value is not None
        }
        for row in range(area.height):
            glyph = {value: BARS[min(max(height - 8 * row, 0), 8)] for value, height in heights.items()}
            glyphs = [" " if value is None else glyph[value] for value in values]
            scene.canvas.paint(area.x + margin, area.bottom - 1 - row, glyphs, ["heat4"] * len(glyphs))
        for y, value in ((area.y, high), (area.bottom - 1, low)) if margin else ():
            scene.canvas.put(area.x, y, _label(value).rjust(margin - 1), "dim")

    def act(self, action: str) -> Request | None:
        return Show("memcgs") if action == "open" else None


def _label(value: float) -> str:
    return number(value) if value < 1e5 else compact(value)


class MemcgPlot(Pane):
    colour = "panes1"

    def __init__(self, which: str) -> None:
        self._which = which

    def title(self, scene: Scene) -> str:
        return f"{self._which} memcgs"

    def draw(self, scene: Scene, area: Rect) -> None:
        axis = scene.axis(max(area.width - LABEL_WIDTH, 1))
        values = [trace.number(self._which) if trace else None for trace in axis.columns]
        if any(value is not None for value in values):
            draw_plot(
                scene, area, axis, [(values, "panes1" if self._which == "dying" else "panes0")], _limits(values), _label
            )
        else:
            scene.missing(area, "memcg")


class MemcgFacts(Pane):
    colour = "panes1"
    focusable = False

    def title(self, scene: Scene) -> str:
        return "memcgs"

    def draw(self, scene: Scene, area: Rect) -> None:
        memcg, vitals = scene.sample.memcg, scene.sample.vitals
        if memcg is None:
            scene.missing(area, "memcg")
            return
        percpu = vitals.percpu_kib * 1024 if vitals and vitals.percpu_kib is not None else None
        facts = [
            [("since boot ", "dim"), (growth(lifetime_rate(scene.sample)), "text")],
            [("per-CPU memory ", "dim"), (size(percpu), "text")],
        ]
        area = scene.lines(area, _figures(scene) + facts)
        if memcg.parents:
            rows = [
                [(f"{count:>7,} ", "text"), (path, "panes1")]
                for path, count in memcg.parents[: max(area.height - 3, 1)]
            ]
            area = scene.lines(area, [[("dying, by parent", "dim")], *rows])
        notes = (
            memcg.method,
            memcg.estimate and f"an estimate: {memcg.estimate}",
            memcg.missed and f"{memcg.missed:,} changes came too fast to follow",
        )
        scene.say(area.top(area.height > 4)[1], "; ".join(note for note in notes if isinstance(note, str) and note))


class MakerTable(Table[Maker]):
    colour = "panes1"

    def title(self, scene: Scene) -> str:
        return "who makes cgroups"

    def identity(self, row: Maker) -> Hashable:
        return row.name, row.nested

    def draw(self, scene: Scene, area: Rect) -> None:
        memcg, now = scene.sample.memcg, scene.sample.time
        if memcg is None:
            scene.missing(area, "memcg")
            return

        def rate(maker: Maker) -> float | None:
            return cadence.per_minute(maker.starts, now)

        def verdict(maker: Maker) -> Span:
            if maker.leaks(memcg.dying):
                return ("leaked, stopped", "warning") if maker.stopped(now) else ("LEAKS", "*critical")
            return ("freed", "good") if maker.innocent else ("not proven" if maker.removed else "", "dim")

        columns = (
            Column("name", 16, lambda maker: (maker.title, "*text"), grow=1),
            Column("a minute", 9, lambda maker: compact(rate(maker)), lambda maker: rate(maker) or 0),
            Column("made", 6, lambda maker: number(maker.made), lambda maker: maker.made, drop=3),
            Column("removed", 8, lambda maker: number(maker.removed), lambda maker: maker.removed, drop=1),
            Column("left dying", 11, lambda maker: number(maker.leaked), lambda maker: maker.leaked),
            Column("freed", 6, lambda maker: number(maker.cleared), lambda maker: maker.cleared, drop=2),
            Column("last", 9, lambda maker: (scene.clock(maker.last), "dim"), lambda maker: maker.last, drop=4),
            Column(" verdict", 16, lambda maker: (f" {verdict(maker)[0]}", verdict(maker)[1])),
        )
        makers = sorted(
            scene.moment.state(MEMCGS).ledger.makers.values(), key=lambda maker: (-maker.leaked, -maker.removed)
        )
        self.table(scene, area, columns, makers, "No cgroup was made or removed while zhtop watched.")

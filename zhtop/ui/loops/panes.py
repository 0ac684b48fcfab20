"""Crashing units, and beside them the containers that are recreated in a loop."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from zhtop.diagnosis import cadence
from zhtop.diagnosis.loops.rules import recreated
from zhtop.diagnosis.loops.tracker import LOOPS
from zhtop.model.detail import Watch
from zhtop.model.text import compact, number, plural
from zhtop.ui.kit.canvas import Rect, Span
from zhtop.ui.kit.requests import Request, Show
from zhtop.ui.kit.scene import Scene
from zhtop.ui.kit.table import Column, Table
from zhtop.ui.kit.text_panes import TextView
from zhtop.ui.kit.view import Open


class Row(NamedTuple):
    name: str
    kind: str
    rate: float | None
    restarts: int | None
    state: str
    exit: str


class RestartTable(Table[Row]):
    colour = "panes2"

    def title(self, scene: Scene) -> str:
        return "restarts"

    def note(self, scene: Scene) -> Sequence[Span]:
        units = scene.sample.units
        return [(plural(units.services, "service") if units else "no systemd data", "dim")]

    def inputs(self, scene: Scene) -> object:
        # Rates fall off with time, so with any on show it is drawn anew.
        return (
            None
            if scene.moment.state(LOOPS).restarts or recreated(scene.moment.known)
            else (scene.sample.units, scene.sample.unavailable)
        )

    def identity(self, row: Row) -> Hashable:
        return row.name

    def open(self, row: Row) -> Request:
        if row.kind == "unit":
            return Open(TextView(f"journal of {row.name}", Watch("journal", row.name)))
        return Show("memcgs")

    def draw(self, scene: Scene, area: Rect) -> None:
        sample = scene.sample
        restarts = scene.moment.state(LOOPS).restarts
        rows = [
            Row(
                u.name,
                "unit",
                cadence.per_minute(restarts.get(u.name, ()), sample.time),
                u.restarts,
                u.sub,
                u.exit or u.result,
            )
            for u in (sample.units.troubled if sample.units else ())
        ]
        rows += [
            Row(
                m.owner.label if m.owner.kind == "pod" else m.name,
                m.owner.kind,
                cadence.per_minute(m.starts, sample.time),
                m.recreated,
                "recreated",
                "",
            )
            for m in recreated(scene.moment.known)
        ]
        looping = {finding.subject for finding in scene.verdict.findings if finding.kind == "crash_loop"}
        rows.sort(key=lambda row: (row.name not in looping, -(row.rate or 0), -(row.restarts or 0)))
        columns = (
            Column(
                "name",
                min(max(area.width // 3, 12), 24),
                lambda row: (row.name.replace("\\x2d", "-"), "*warning" if row.name in looping else "text"),
                grow=1,
            ),
            Column("kind", 9, lambda row: (row.kind, "dim"), drop=4),
            Column("/min", 5, lambda row: compact(row.rate), lambda row: row.rate or 0),
            Column("total", 6, lambda row: number(row.restarts), lambda row: row.restarts or 0, drop=1),
            Column("state", 12, lambda row: (row.state, "critical" if row.state == "failed" else "dim"), drop=3),
            Column("last exit", 11, lambda row: row.exit, drop=2),
        )
        problem = sample.unavailable.get("units")
        if problem and rows and area.height > 3:
            area, below = area.top(area.height - 1)
            scene.say(below, f"units: {problem}")
        self.table(
            scene, area, columns, rows, f"not known: {problem}" if problem else "No unit has restarted or failed."
        )
        self.hint = "" if self.selected is None else "last log lines" if self.selected.kind == "unit" else "who leaks"

"""Crashing units, and beside them the containers that are recreated in a loop."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from zhtop.diagnosis import cadence
from zhtop.diagnosis.loops.rules import recreated
from zhtop.diagnosis.loops.tracker import LOOPS
from zhtop.model.detail import Watch
from zhtop.model.text import compact, number, plural
from zhtop.ui.canvas import Rect, Span
from zhtop.ui.frame import Frame
from zhtop.ui.table import Column, Table

if TYPE_CHECKING:
    from zhtop.ui.controller import Controller


class Row(NamedTuple):
    name: str
    kind: str
    rate: float | None
    restarts: int | None
    state: str
    exit: str


class RestartTable(Table[Row]):
    colour = "panes2"

    def title(self, frame: Frame) -> str:
        return "restarts"

    def note(self, frame: Frame) -> Sequence[Span]:
        units = frame.sample.units
        return [(plural(units.services, "service") if units else "no systemd data", "dim")]

    def inputs(self, frame: Frame) -> object:
        # Rates fall off with time, so with any on show it is drawn anew.
        return (
            None
            if frame.moment.state(LOOPS).restarts or recreated(frame.moment.known)
            else (frame.sample.units, frame.sample.unavailable)
        )

    def identity(self, row: Row) -> Hashable:
        return row.name

    def open(self, row: Row, ui: Controller) -> None:
        if row.kind == "unit":
            ui.open_text(f"journal of {row.name}", Watch("journal", row.name))
        else:
            ui.show("2")

    def draw(self, frame: Frame, area: Rect) -> None:
        sample = frame.sample
        restarts = frame.moment.state(LOOPS).restarts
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
            for m in recreated(frame.moment.known)
        ]
        looping = {finding.subject for finding in frame.verdict.findings if finding.kind == "crash_loop"}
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
            frame.say(below, f"units: {problem}")
        self.table(
            frame, area, columns, rows, f"not known: {problem}" if problem else "No unit has restarted or failed."
        )
        self.hint = "" if self.selected is None else "last log lines" if self.selected.kind == "unit" else "who leaks"

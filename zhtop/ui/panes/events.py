"""The time line: spikes, waits, restarts, pods, notes and the kernel log."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING

from zhtop.diagnosis.trackers import time_line
from zhtop.model.detail import Watch
from zhtop.model.event_kinds import describe_event, describe_repeats
from zhtop.model.events import Event
from zhtop.ui.canvas import Rect, Span
from zhtop.ui.frame import SEVERITY_STYLES, Frame
from zhtop.ui.table import Column, Table

if TYPE_CHECKING:
    from zhtop.ui.controller import Controller


class EventTable(Table[Event]):
    hint = "go there"

    def __init__(self, cpu: int | None = None) -> None:
        super().__init__()
        self._cpu = cpu

    def title(self, frame: Frame) -> str:
        return "events" if self._cpu is None else f"events on cpu{self._cpu}"

    def note(self, frame: Frame) -> Sequence[Span]:
        if problem := frame.sample.unavailable.get("kmsg"):
            return [(f"no kernel log: {problem}", "dim")]
        return [("l raw kernel log", "dim")] * self.focused

    def inputs(self, frame: Frame) -> object:
        sample = frame.sample
        return time_line(frame.moment.known), sample.unavailable, sample.skew, sample.time // 600

    def identity(self, row: Event) -> Hashable:
        return row.kind, row.subject, row.first or row.time

    def open(self, row: Event, ui: Controller) -> None:
        ui.open_event(row)

    def press(self, key: str, ui: Controller) -> bool:
        if key == "l" and self.selected:
            ui.open_text("kernel log, from the event's time", Watch("kernel_log", time=self.selected.time))
            return True
        return super().press(key, ui)

    def draw(self, frame: Frame, area: Rect) -> None:
        rows = [event for event in time_line(frame.moment.known) if self._cpu in (None, event.cpu)]
        far = any(abs(frame.sample.time - event.time) > 12 * 3600 for event in rows)
        columns = (
            Column("", 14 if far else 8, lambda event: (frame.clock(event.time), "dim"), lambda event: event.time),
            Column("", 2, lambda event: (("·", "!", "!!")[event.level], f"*{SEVERITY_STYLES[event.level]}")),
            Column("", 11, lambda event: (event.kind.replace("_", " "), SEVERITY_STYLES[event.level]), drop=2),
            Column("", 56, lambda event: (describe_event(event), "*text" if event.kind == "note" else "text"), grow=1),
            Column("", 22, lambda event: (describe_repeats(event), "dim"), lambda event: event.count, drop=1),
        )
        self.table(frame, area, columns, rows, "Nothing has happened yet.")

"""The time line: spikes, waits, restarts, pods, notes and the kernel log."""

from collections.abc import Hashable, Sequence

from zhtop.diagnosis.trackers import time_line
from zhtop.model.detail import Watch
from zhtop.model.event_kinds import describe_event, describe_repeats
from zhtop.model.events import Event
from zhtop.ui.kit.canvas import Rect, Span
from zhtop.ui.kit.requests import OpenEvent, Request
from zhtop.ui.kit.scene import SEVERITY_STYLES, Scene
from zhtop.ui.kit.table import Column, Table
from zhtop.ui.kit.text_panes import TextView
from zhtop.ui.kit.view import Open


class EventTable(Table[Event]):
    hint = "go there"

    def __init__(self, cpu: int | None = None) -> None:
        super().__init__()
        self._cpu = cpu

    def title(self, scene: Scene) -> str:
        return "events" if self._cpu is None else f"events on cpu{self._cpu}"

    def note(self, scene: Scene) -> Sequence[Span]:
        if problem := scene.sample.unavailable.get("kmsg"):
            return [(f"no kernel log: {problem}", "dim")]
        return [("l raw kernel log", "dim")] if self.focused else []

    def inputs(self, scene: Scene) -> object:
        sample = scene.sample
        return time_line(scene.moment.known), sample.unavailable, sample.skew, sample.time // 600

    def identity(self, row: Event) -> Hashable:
        return row.kind, row.subject, row.first or row.time

    def open(self, row: Event) -> Request:
        return OpenEvent(row)

    def act(self, action: str) -> Request | None:
        if action == "kernel_log" and self.selected:
            return Open(TextView("kernel log, from the event's time", Watch("kernel_log", time=self.selected.time)))
        return super().act(action)

    def draw(self, scene: Scene, area: Rect) -> None:
        rows = [event for event in time_line(scene.moment.known) if self._cpu in (None, event.cpu)]
        far = any(abs(scene.sample.time - event.time) > 12 * 3600 for event in rows)
        columns = (
            Column("", 14 if far else 8, lambda event: (scene.clock(event.time), "dim"), lambda event: event.time),
            Column("", 2, lambda event: (("·", "!", "!!")[event.level], f"*{SEVERITY_STYLES[event.level]}")),
            Column("", 11, lambda event: (event.kind.replace("_", " "), SEVERITY_STYLES[event.level]), drop=2),
            Column("", 56, lambda event: (describe_event(event), "*text" if event.kind == "note" else "text"), grow=1),
            Column("", 22, lambda event: (describe_repeats(event), "dim"), lambda event: event.count, drop=1),
        )
        self.table(scene, area, columns, rows, "Nothing has happened yet.")

"""The other zombies: defunct processes, PID limits and blocked tasks."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING

from zhtop.diagnosis.tasks.rules import pid_usage
from zhtop.model.detail import Watch
from zhtop.model.tasks import Parent
from zhtop.model.text import duration, number, percent
from zhtop.ui import heat
from zhtop.ui.canvas import Rect, Span
from zhtop.ui.frame import Frame
from zhtop.ui.panes.text import TextPane
from zhtop.ui.table import Column, Table

if TYPE_CHECKING:
    from zhtop.ui.controller import Controller

PidUse = tuple[str, int, int]


class DefunctTable(Table[Parent]):
    colour = "panes1"

    def title(self, frame: Frame) -> str:
        return "defunct processes by parent"

    def note(self, frame: Frame) -> Sequence[Span]:
        if (census := frame.sample.census) is None:
            return ()
        age = duration(round(frame.sample.time - census.at) or 1)
        return [(f"{census.defunct:,} of {census.processes:,}", "text"), (f", swept {age} ago", "dim")]

    def identity(self, row: Parent) -> Hashable:
        return row.pid

    def draw(self, frame: Frame, area: Rect) -> None:
        if (census := frame.sample.census) is None:
            frame.missing(area, "census")
            return
        columns = (
            Column("defunct", 8, lambda row: (number(row.defunct), "*warning"), lambda row: row.defunct),
            Column("pid", 8, lambda row: (str(row.pid), "dim"), lambda row: row.pid),
            Column("parent", 12, lambda row: row.comm, grow=1),
        )
        self.table(frame, area, columns, census.parents, "No process is defunct.")


class PidTable(Table[PidUse]):
    colour = "panes2"

    def title(self, frame: Frame) -> str:
        return "tasks against PID limits"

    def identity(self, row: PidUse) -> Hashable:
        return row[0]

    def draw(self, frame: Frame, area: Rect) -> None:
        def share(row: PidUse) -> float:
            return 100 * row[1] / row[2]

        columns = (
            Column("limit of", 14, lambda row: row[0], grow=1),
            Column("tasks", 8, lambda row: number(row[1]), lambda row: row[1]),
            Column("limit", 10, lambda row: (number(row[2]), "dim"), lambda row: row[2]),
            Column("used", 5, lambda row: (percent(share(row)), heat.text_style(share(row))), share),
            Column("", 12, lambda row: (heat.meter(share(row), 12), "panes2"), drop=1),
        )
        rows = sorted(pid_usage(frame.sample), key=share, reverse=True)
        self.table(
            frame, area, columns, rows, f"not known: {frame.sample.unavailable.get('vitals', 'no limit was read')}"
        )


class BlockedTasks(TextPane):
    hint = "list blocked tasks"

    def __init__(self) -> None:
        super().__init__("blocked tasks, by where they wait", Watch("blocked"))

    def draw(self, frame: Frame, area: Rect) -> None:
        if self.watch.number:
            super().draw(frame, area)
        else:
            frame.say(area, "Press Enter to list them. That reads every thread once, so it is done only when you ask.")

    def press(self, key: str, ui: Controller) -> bool:
        if key == "enter":
            self.watch = Watch("blocked", number=self.watch.number + 1)
        return key == "enter" or super().press(key, ui)

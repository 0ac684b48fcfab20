"""The other zombies: defunct processes, PID limits and blocked tasks."""

from collections.abc import Hashable, Sequence

from zhtop.diagnosis.tasks.rules import pid_usage
from zhtop.model.tasks import Parent
from zhtop.model.text import duration, number, percent
from zhtop.ui.kit import heat
from zhtop.ui.kit.canvas import Rect, Span
from zhtop.ui.kit.requests import DONE, Request
from zhtop.ui.kit.scene import Scene
from zhtop.ui.kit.table import Column, Table
from zhtop.ui.kit.text_panes import TextPane

PidUse = tuple[str, int, int]


class DefunctTable(Table[Parent]):
    colour = "panes1"

    def title(self, scene: Scene) -> str:
        return "defunct processes by parent"

    def note(self, scene: Scene) -> Sequence[Span]:
        if (census := scene.sample.census) is None:
            return ()
        age = duration(round(scene.sample.time - census.at) or 1)
        return [(f"{census.defunct:,} of {census.processes:,}", "text"), (f", swept {age} ago", "dim")]

    def identity(self, row: Parent) -> Hashable:
        return row.pid

    def draw(self, scene: Scene, area: Rect) -> None:
        if (census := scene.sample.census) is None:
            scene.missing(area, "census")
            return
        columns = (
            Column("defunct", 8, lambda row: (number(row.defunct), "*warning"), lambda row: row.defunct),
            Column("pid", 8, lambda row: (str(row.pid), "dim"), lambda row: row.pid),
            Column("parent", 12, lambda row: row.comm, grow=1),
        )
        self.table(scene, area, columns, census.parents, "No process is defunct.")


class PidTable(Table[PidUse]):
    colour = "panes2"

    def title(self, scene: Scene) -> str:
        return "tasks against PID limits"

    def identity(self, row: PidUse) -> Hashable:
        return row[0]

    def draw(self, scene: Scene, area: Rect) -> None:
        def share(row: PidUse) -> float:
            return 100 * row[1] / row[2]

        columns = (
            Column("limit of", 14, lambda row: row[0], grow=1),
            Column("tasks", 8, lambda row: number(row[1]), lambda row: row[1]),
            Column("limit", 10, lambda row: (number(row[2]), "dim"), lambda row: row[2]),
            Column("used", 5, lambda row: (percent(share(row)), heat.text_style(share(row))), share),
            Column("", 12, lambda row: (heat.meter(share(row), 12), "panes2"), drop=1),
        )
        rows = sorted(pid_usage(scene.sample), key=share, reverse=True)
        self.table(
            scene, area, columns, rows, f"not known: {scene.sample.unavailable.get('vitals', 'no limit was read')}"
        )


class BlockedTasks(TextPane):
    hint = "list blocked tasks"

    def __init__(self) -> None:
        super().__init__("blocked tasks, by where they wait")
        self.asked = 0

    def draw(self, scene: Scene, area: Rect) -> None:
        if self.asked:
            super().draw(scene, area)
        else:
            scene.say(area, "Press Enter to list them. That reads every thread once, so it is done only when you ask.")

    def act(self, action: str) -> Request | None:
        if action == "open":
            self.asked += 1
            return DONE
        return super().act(action)

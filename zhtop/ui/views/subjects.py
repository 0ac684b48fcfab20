"""The views behind the number keys."""

from collections.abc import Callable

from zhtop.diagnosis.memcgs.tracker import MEMCGS
from zhtop.ui.canvas import Rect
from zhtop.ui.frame import Frame
from zhtop.ui.pane import Layout, View
from zhtop.ui.panes.events import EventTable
from zhtop.ui.panes.findings import FindingDetail, FindingList
from zhtop.ui.panes.grid import CoreGrid, nodes_of, plan
from zhtop.ui.panes.history import HeatHistory
from zhtop.ui.panes.memcgs import MakerTable, MemcgFacts, MemcgPlot
from zhtop.ui.panes.nics import NetworkPath, NicTable, QueueTable
from zhtop.ui.panes.owners import OwnerTable
from zhtop.ui.panes.restarts import RestartTable
from zhtop.ui.panes.tasks import BlockedTasks, DefunctTable, PidTable


class MemcgView(View):
    name = "memcgs"

    def __init__(self) -> None:
        super().__init__(MakerTable())
        self._makers, self._facts = self.focus, MemcgFacts()
        self._dying, self._live = MemcgPlot("dying"), MemcgPlot("live")
        self._advice = FindingDetail(
            lambda frame: next((f for f in frame.verdict.findings if f.kind == "memcg_leak"), None)
        )

    def layout(self, frame: Frame, area: Rect) -> Layout:
        leaking = any(finding.kind == "memcg_leak" for finding in frame.verdict.findings)
        top, area = area.top(max(area.height * 2 // 5, 8) if area.height > 13 else 0)
        facts, plots = top.left(min(max(top.width // 4, 30), 50) if top.width > 60 else top.width)
        dying, live = plots.left(plots.width * 2 // 3 if plots.width > 110 else plots.width)
        makers, advice = area.top(
            min(len(frame.moment.state(MEMCGS).ledger.makers) + 3, area.height // 2)
            if leaking and area.height > 11
            else area.height
        )
        return [
            (self._facts, facts),
            (self._dying, dying),
            (self._live, live),
            (self._makers, makers),
            (self._advice, advice),
        ]


class RestartView(View):
    name = "restarts"

    def __init__(self) -> None:
        super().__init__(RestartTable())


class NicView(View):
    name = "network"

    def __init__(self) -> None:
        self._nics, self._path = NicTable(), NetworkPath()
        self._queues = QueueTable(self._nics)
        super().__init__(self._queues)

    def layout(self, frame: Frame, area: Rect) -> Layout:
        sample = frame.sample
        nics, area = area.top(min(len(sample.nics.devices) if sample.nics else 1, max(area.height // 4, 2)) + 3)
        fabric = len(sample.network.fabric_errors) if sample.network else 0
        queues, path = area.top(area.height - (min(6 + fabric, area.height // 2) if area.height > 11 else 0))
        return [(self._nics, nics), (self._queues, queues), (self._path, path)]


class EventView(View):
    name = "events"

    def __init__(self) -> None:
        super().__init__(EventTable())
        self._events, self._history = self.focus, HeatHistory()

    def layout(self, frame: Frame, area: Rect) -> Layout:
        history, events = area.top(area.height * 2 // 5 if area.height > 20 else 0)
        return [(self._history, history), (self._events, events)]


class FindingView(View):
    name = "findings"

    def __init__(self) -> None:
        self._list = FindingList()
        super().__init__(self._list)
        self._detail = FindingDetail(lambda frame: self._list.selected)

    def layout(self, frame: Frame, area: Rect) -> Layout:
        count = len(frame.verdict.findings) + bool(frame.verdict.story)
        findings, detail = area.top(max(min(count + 2, area.height // 3), 3))
        return [(self._list, findings), (self._detail, detail)]


class OwnerView(View):
    name = "owners"

    def __init__(self) -> None:
        self._owners, self._grid = (
            OwnerTable(),
            _MarkedGrid(lambda: self._owners.selected.cpus if self._owners.selected else set()),
        )
        super().__init__(self._owners)

    def layout(self, frame: Frame, area: Rect) -> Layout:
        rows = (
            plan(nodes_of(frame.sample), area.width - 4, max(area.height // 5, 4)).rows + 2 if area.height > 14 else 0
        )
        owners, grid = area.top(area.height - rows)
        return [(self._owners, owners), (self._grid, grid)]


class _MarkedGrid(CoreGrid):
    def __init__(self, cpus: Callable[[], set[int]]) -> None:
        super().__init__()
        self._cpus = cpus

    def title(self, frame: Frame) -> str:
        return f"cores of the selected row, {super().title(frame)}"

    def draw(self, frame: Frame, area: Rect) -> None:
        self.marked = None if self.focused else self._cpus()
        super().draw(frame, area)


class TaskView(View):
    name = "tasks"

    def __init__(self) -> None:
        self._defunct, self._pids, self._blocked = DefunctTable(), PidTable(), BlockedTasks()
        super().__init__(self._blocked)

    def layout(self, frame: Frame, area: Rect) -> Layout:
        top, blocked = area.top(area.height * 3 // 5)
        defunct, pids = top.left(top.width // 2) if top.width >= 120 else top.top(top.height // 2)
        return [(self._defunct, defunct), (self._pids, pids), (self._blocked, blocked)]


VIEWS: dict[str, Callable[[], View]] = {
    "2": MemcgView,
    "3": RestartView,
    "4": NicView,
    "5": EventView,
    "6": FindingView,
    "7": OwnerView,
    "8": TaskView,
}

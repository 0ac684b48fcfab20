"""The view of tasks."""

from zhtop.model.detail import Watch
from zhtop.ui.kit.canvas import Rect
from zhtop.ui.kit.scene import Scene
from zhtop.ui.kit.view import Layout, View
from zhtop.ui.tasks.panes import BlockedTasks, DefunctTable, PidTable


class TaskView(View):
    name = "tasks"

    def __init__(self) -> None:
        self._defunct = DefunctTable()
        self._pids = PidTable()
        self._blocked = BlockedTasks()
        super().__init__(self._blocked)

    def watch(self) -> Watch | None:
        return Watch("blocked", number=self._blocked.asked) if self._blocked.asked else None

    def layout(self, scene: Scene, area: Rect) -> Layout:
        top, blocked = area.top(area.height * 3 // 5)
        defunct, pids = top.left(top.width // 2) if top.width >= 120 else top.top(top.height // 2)
        return [(self._defunct, defunct), (self._pids, pids), (self._blocked, blocked)]

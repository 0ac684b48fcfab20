"""The view of events."""

from zhtop.ui.cpu.history import HeatHistory
from zhtop.ui.kit.canvas import Rect
from zhtop.ui.kit.scene import Scene
from zhtop.ui.kit.view import Layout, View
from zhtop.ui.log.panes import EventTable


class EventView(View):
    name = "events"

    def __init__(self) -> None:
        super().__init__(EventTable())
        self._events = self.focus
        self._history = HeatHistory()

    def layout(self, scene: Scene, area: Rect) -> Layout:
        history, events = area.top(area.height * 2 // 5 if area.height > 20 else 0)
        return [(self._history, history), (self._events, events)]

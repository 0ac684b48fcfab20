"""The view of the network."""

from zhtop.ui.kit.canvas import Rect
from zhtop.ui.kit.scene import Scene
from zhtop.ui.kit.view import Layout, View
from zhtop.ui.network.panes import NetworkPath, NicTable, QueueTable


class NicView(View):
    name = "network"

    def __init__(self) -> None:
        self._nics = NicTable()
        self._path = NetworkPath()
        self._queues = QueueTable(self._nics)
        super().__init__(self._queues)

    def layout(self, scene: Scene, area: Rect) -> Layout:
        sample = scene.sample
        nics, area = area.top(min(len(sample.nics.devices) if sample.nics else 1, max(area.height // 4, 2)) + 3)
        fabric = len(sample.network.fabric_errors) if sample.network else 0
        queues, path = area.top(area.height - (min(6 + fabric, area.height // 2) if area.height > 11 else 0))
        return [(self._nics, nics), (self._queues, queues), (self._path, path)]

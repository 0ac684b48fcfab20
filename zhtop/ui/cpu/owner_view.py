"""The view of owners, with the cores of the selected one."""

from collections.abc import Callable

from zhtop.ui.cpu.grid import CoreGrid
from zhtop.ui.cpu.owners import OwnerTable
from zhtop.ui.cpu.tiles import nodes_of, plan
from zhtop.ui.kit.canvas import Rect
from zhtop.ui.kit.scene import Scene
from zhtop.ui.kit.view import Layout, View


class OwnerView(View):
    name = "owners"

    def __init__(self) -> None:
        self._owners = OwnerTable()
        self._grid = _MarkedGrid(lambda: self._owners.selected.cpus if self._owners.selected else set())
        super().__init__(self._owners)

    def layout(self, scene: Scene, area: Rect) -> Layout:
        tiles = plan(nodes_of(scene.sample), area.width - 4, max(area.height // 5, 4))
        rows = tiles.rows + 2 if area.height > 14 else 0
        owners, grid = area.top(area.height - rows)
        return [(self._owners, owners), (self._grid, grid)]


class _MarkedGrid(CoreGrid):
    def __init__(self, cpus: Callable[[], set[int]]) -> None:
        super().__init__()
        self._cpus = cpus

    def title(self, scene: Scene) -> str:
        return f"cores of the selected row, {super().title(scene)}"

    def draw(self, scene: Scene, area: Rect) -> None:
        self.marked = None if self.focused else self._cpus()
        super().draw(scene, area)

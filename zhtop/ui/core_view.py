"""The view of one core. Like the overview, it has panes of several subjects."""

from zhtop.model.detail import Watch
from zhtop.ui.cpu.core import Dependants, ModePlot
from zhtop.ui.cpu.span_usage import usage_of
from zhtop.ui.cpu.stacks import FlameGraph, Stacks, TopFunctions
from zhtop.ui.cpu.threads import ThreadTable
from zhtop.ui.kit.canvas import Rect
from zhtop.ui.kit.scene import Scene
from zhtop.ui.kit.view import Layout, View
from zhtop.ui.log.panes import EventTable


class CoreView(View):
    def __init__(self, cpu: int) -> None:
        self._threads = ThreadTable(cpu)
        super().__init__(self._threads)
        self.name = f"cpu{cpu}"
        self._cpu = cpu
        self._plot = ModePlot(cpu)
        self._dependants = Dependants(cpu)
        self._events = EventTable(cpu)
        stacks = Stacks(lambda scene: list(usage_of(scene, cpu).shares.values()))
        self._flame = FlameGraph(stacks)
        self._functions = TopFunctions(stacks)

    def watch(self) -> Watch:
        return Watch("core", number=self._cpu)

    def layout(self, scene: Scene, area: Rect) -> Layout:
        width, height = area.width, area.height
        plot, area = area.top(0 if height < 16 else max(height // 4, 6) + (2 if height > 30 else 0))
        threads, area = area.top(max(height // 5, 6) if height >= 12 else height)
        area, events = area.top(area.height - (height // 8 + 1 if height >= 34 else 0))
        if width < 76:
            flame, dependants = area.top(area.height - (6 if area.height > 13 else 0))
            return [(self._plot, plot), (self._threads, threads), (self._flame, flame), (self._dependants, dependants)]
        flame, side = area.left(width - min(max(width * 30 // 100, 34), 60))
        functions, dependants = side.top(side.height * 2 // 5 if side.height >= 13 else 0)
        panes = (self._plot, self._threads, self._flame, self._functions, self._dependants, self._events)
        return list(zip(panes, (plot, threads, flame, functions, dependants, events)))

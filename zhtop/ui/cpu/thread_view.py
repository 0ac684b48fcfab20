"""The view of one thread."""

from functools import partial

from zhtop.model.detail import Watch
from zhtop.model.profile import Task
from zhtop.ui.cpu.stacks import FlameGraph, Stacks, TopFunctions
from zhtop.ui.cpu.thread import ThreadFacts, ThreadPlot, shares_of
from zhtop.ui.kit.canvas import Rect
from zhtop.ui.kit.scene import Scene
from zhtop.ui.kit.view import Layout, View


class ThreadView(View):
    def __init__(self, task: Task) -> None:
        stacks = Stacks(partial(shares_of, task))
        self._flame = FlameGraph(stacks)
        self._functions = TopFunctions(stacks)
        super().__init__(self._flame)
        self.name = task.comm
        self._task = task
        self._facts = ThreadFacts(task)
        self._plot = ThreadPlot(task)

    def watch(self) -> Watch | None:
        task = self._task
        return Watch("task", f"{task.pid}/{task.tid}", task.started) if task.tid else None

    def layout(self, scene: Scene, area: Rect) -> Layout:
        facts, area = area.top(7)
        plot, area = area.top(max(area.height // 3, 6) if area.height >= 13 else 0)
        flame, functions = area.left(area.width - (min(area.width // 3, 60) if area.width >= 100 else 0))
        return [(self._facts, facts), (self._plot, plot), (self._flame, flame), (self._functions, functions)]

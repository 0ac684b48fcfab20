"""The first screen: findings, the heatmap and the four panes. Panes drop out by priority as it shrinks."""

from zhtop.ui.cpu.grid import CoreGrid
from zhtop.ui.cpu.history import HeatHistory
from zhtop.ui.cpu.threads import ThreadTable
from zhtop.ui.cpu.tiles import nodes_of, plan
from zhtop.ui.findings.panes import Banner
from zhtop.ui.kit import heat
from zhtop.ui.kit.canvas import Rect
from zhtop.ui.kit.pane import Pane
from zhtop.ui.kit.scene import Scene
from zhtop.ui.kit.view import Layout, View
from zhtop.ui.log.panes import EventTable
from zhtop.ui.loops.panes import RestartTable
from zhtop.ui.memcgs.panes import MemcgSummary, dying_span
from zhtop.ui.network.panes import QueueTable

_EXPLAINED = (
    ("findings", "What is wrong, worst first. Where the links are there, the first line is the whole story."),
    ("% now", "Every core in this sample, by NUMA node. Kernel time is system, irq and softirq. ? is not known; off is offline."),
    ("% by core", "Cores against time. Where cores or seconds share a cell it shows their maximum; a blank is a gap. Below: ◆ spike or wait, R NIC reset, ! kernel warning, N note, C clock step."),
    ("waiting", "A heatmap mode: the share of time in which the core's ksoftirqd, NAPI thread or a kworker was runnable but not running."),
    ("threads", "What really ran on the core, from 49 samples a second. A ~ marks an estimate."),
    ("memcgs", "Dying memory cgroups were removed but are still pinned. Thousands of them slow every walk over them."),
    ("restarts", "Units that systemd restarted, and containers whose cgroup keeps being recreated."),
    ("NIC queues", "The worst NIC's queues, each with the core that serves its interrupt. Every 5 s, its counters are read."),
    ("events", "Spikes, waits, restarts, pods, notes and the kernel log, with repeats folded."),
)  # fmt: skip


class Essentials(Pane):
    """The worst core and the dying count, for when their panes do not fit."""

    boxed = focusable = False

    def draw(self, scene: Scene, area: Rect) -> None:
        cpu, value = scene.hottest
        core = "cpu ?" if cpu is None else f"cpu{cpu} {value}%"
        dying = [dying_span(scene), (" dying", "dim")]
        lines = [[(core, f"*{heat.text_style(value).lstrip('*')}"), ("  ", "text"), *dying]]
        scene.lines(area, lines if area.height == 1 else [lines[0][:1], dying])


class Overview(View):
    name = "overview"
    explained = _EXPLAINED

    def __init__(self) -> None:
        self._grid = CoreGrid()
        super().__init__(self._grid)
        self._banner = Banner()
        self._history = HeatHistory()
        self._threads = ThreadTable()
        self._memcgs = MemcgSummary()
        self._restarts = RestartTable()
        self._queues = QueueTable()
        self._events = EventTable()
        self._essentials = Essentials()

    def layout(self, scene: Scene, area: Rect) -> Layout:
        width, height = area.width, area.height
        placed: Layout = []
        if width < 64 or height < 17:
            line, area = area.top(2 if width < 22 else 1)
            placed.append((self._essentials, line))
        banner, area = area.top(
            0 if height < 6 else 1 if height < 12 else 2 if height < 28 else 3 if height < 44 else 4
        )
        placed.append((self._banner, banner))
        if height < 17:
            return placed + self._cores(scene, area)
        if width < 64:  # a thin split: one above the other
            rows = min(max((area.height - 12) // 3, 0), 7)
            small = (self._memcgs, self._restarts, self._queues) if rows >= 4 else ()
            cores, area = area.top(area.height - rows * len(small))
            return (
                placed
                + self._cores(scene, cores)
                + [(p, Rect(area.x, area.y + n * rows, width, rows)) for n, p in enumerate(small)]
            )
        event_rows = 0 if height < 30 else height // 6
        pane_rows = max(height // 4, 5) + (height < 30)
        cores, area = area.top(area.height - event_rows - pane_rows)
        panes, events = area.top(pane_rows)
        memcgs, panes = panes.left(max(width * 22 // 100, 24))
        restarts, queues = panes.left(panes.width * 45 // 100)
        small_panes: Layout = [(self._memcgs, memcgs), (self._restarts, restarts), (self._queues, queues)]
        return placed + self._cores(scene, cores) + small_panes + [(self._events, events)]

    def _cores(self, scene: Scene, area: Rect) -> Layout:
        nodes = nodes_of(scene.sample)
        if area.width >= 150 and area.height >= 12:
            left, history = area.left(min(area.width * 42 // 100, 112))
            rows = plan(nodes, left.width - 4, max(left.height - 8, min(left.height - 2, 8))).rows + 2
            grid, threads = left.top(rows if left.height - rows >= 5 else left.height)
            return [(self._grid, grid), (self._history, history), (self._threads, threads)]
        rows = (
            plan(
                nodes, area.width - 4, max((area.height - 2) * 45 // 100, 1) if area.height >= 9 else area.height - 2
            ).rows
            + 2
        )
        grid, history = area.top(rows if area.height - rows >= 4 else area.height)
        if area.width >= 100 and sum(len(cpus) for _, cpus in nodes) <= 4 and area.height >= 14:
            grid, history = area.top(7)
            grid, threads = grid.left(51)
            return [(self._grid, grid), (self._threads, threads), (self._history, history)]
        return [(self._grid, grid), (self._history, history)]

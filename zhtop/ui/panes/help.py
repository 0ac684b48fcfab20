"""What each pane shows and each key does."""

from zhtop.ui.canvas import Rect, Span
from zhtop.ui.frame import Frame, wrap
from zhtop.ui.keys import KEYS
from zhtop.ui.panes.text import Scrolling

_PANES = (
    ("findings", "What is wrong, worst first. Where the links are there, the first line is the whole story."),
    ("% now", "Every core in this sample, by NUMA node. Kernel time is system, irq and softirq. ? is not known; off is offline."),
    ("% by core", "Cores against time. Where cores or seconds share a cell it shows their maximum; a blank is a gap. Below: ◆ spike or wait, R NIC reset, ! kernel warning, N note, C clock step."),
    ("waiting", "A heatmap mode: the share of time in which the core's ksoftirqd, NAPI thread or a kworker was runnable but not running."),
    ("threads", "What really ran on the core, from 49 samples a second. A ~ marks an estimate."),
    ("memcgs", "Dying memory cgroups were removed but are still pinned. Thousands of them slow every walk over them."),
    ("restarts", "Units that systemd restarted, and containers whose cgroup keeps being recreated."),
    ("NIC queues", "The worst NIC's queues, each with the core that serves its interrupt. Counters are read every 5 s."),
    ("events", "Spikes, waits, restarts, pods, notes and the kernel log, with repeats folded."),
)  # fmt: skip
_NAME_WIDTH = 13


def _section(heading: str, items: list[tuple[str, str]], width: int) -> list[list[Span]]:
    lines: list[list[Span]] = [[(heading, "*panes0")]]
    for name, text in items:
        parts = wrap(text, max(width - _NAME_WIDTH, 10))
        lines += [[(f"{name * (n == 0):<{_NAME_WIDTH}}", "*accent"), (part, "text")] for n, part in enumerate(parts)]
    return [*lines, []]


class Help(Scrolling):
    def title(self, frame: Frame) -> str:
        return "help"

    def draw(self, frame: Frame, area: Rect) -> None:
        left, right = area.left(area.width // 2 if area.width >= 110 else area.width)
        keys = [
            line
            for group in dict.fromkeys(key.group for key in KEYS)
            for line in _section(group, [(key.shown, key.does) for key in KEYS if key.group == group], left.width - 2)
        ]
        panes = _section("panes", list(_PANES), right.width or left.width)
        if staged := frame.sample.host.staged:
            panes += _section("this recording", [("staged", staged)], right.width or left.width)
        columns = ((left, keys), (right, panes)) if right.width else ((left, keys + panes),)
        shown = self.scroll(frame, area, max(len(lines) for _, lines in columns) - 1)
        for place, lines in columns:
            frame.lines(place, lines[shown.start : shown.stop])

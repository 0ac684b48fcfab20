"""One core: its history by mode, and what else depends on it."""

from collections.abc import Sequence

from zhtop.diagnosis.cpu.heat import MODES, heat_percent
from zhtop.diagnosis.cpu.tracker import CPU
from zhtop.model.text import compact, duration, listed, percent, ranges
from zhtop.ui.cpu.span_usage import usage_of
from zhtop.ui.kit.canvas import Rect, Span
from zhtop.ui.kit.pane import Pane
from zhtop.ui.kit.plot import LABEL_WIDTH, draw_plot
from zhtop.ui.kit.scene import Scene

_SERIES = (
    ("system", "critical"),
    ("irq+softirq", "warning"),
    ("user", "panes0"),
    ("steal", "panes1"),
    ("iowait", "panes3"),
)
_WORTH_A_LINE = 3
_BUILT_IN = {"LOC": "local timer", "RES": "rescheduling", "CAL": "function calls", "TLB": "TLB shootdowns"}


class ModePlot(Pane):
    def __init__(self, cpu: int) -> None:
        self._cpu = cpu

    def title(self, scene: Scene) -> str:
        nodes = [node for node, cpus in scene.sample.host.nodes if self._cpu in cpus]
        offline = scene.sample.cpus and self._cpu in scene.sample.cpus.offline
        return listed(
            f"cpu{self._cpu}", f"node {nodes[0]}" if nodes else "", "offline" if offline else "", separator=" · "
        )

    def note(self, scene: Scene) -> Sequence[Span]:
        values = ((name, style, heat_percent(scene.trace, MODES.index(name), self._cpu)) for name, style in _SERIES)
        return [
            (f"{'  ' if n else ''}■ {name} {percent(value)}", style) for n, (name, style, value) in enumerate(values)
        ]

    def draw(self, scene: Scene, area: Rect) -> None:
        axis = scene.axis(max(area.width - LABEL_WIDTH, 1))
        series = []
        for name, style in _SERIES:
            mode = MODES.index(name)
            values = [heat_percent(trace, mode, self._cpu) if trace else None for trace in axis.columns]
            if name == "system" or max(value or 0 for value in values) >= _WORTH_A_LINE:
                series.append((values, style))
        draw_plot(scene, area, axis, series, (0, 100), percent)


class Dependants(Pane):
    colour = "panes3"

    def __init__(self, cpu: int) -> None:
        self._cpu = cpu

    def title(self, scene: Scene) -> str:
        return "waits, queues, interrupts"

    def _waits(self, scene: Scene) -> list[list[Span]]:
        usage = usage_of(scene, self._cpu)
        sample = scene.sample
        if not usage.watched:
            return [[(f"not known: {sample.unavailable.get('waits', 'its threads are not watched')}", "dim")]]
        waits = sorted(usage.waits.items(), key=lambda item: -item[1][0])[:3]
        lines = [
            [
                (thread, "text"),
                (f" {duration(longest)}", "*critical" if longest > 1 else "*warning" if longest >= 0.1 else "dim"),
            ]
            for thread, (longest, _) in waits
        ]
        if waits and (line := self._behind(scene)):
            lines.append([(line, "dim")])
        return lines or [[("nobody", "dim")]]

    def _behind(self, scene: Scene) -> str:
        """Who held the core is known for the waits that the diagnosis keeps. The span's busiest task may be another."""
        start, end = scene.cursor.span(scene.moment)
        start -= scene.sample.interval  # a sample covers the time before it
        cores = (core for core in scene.moment.state(CPU).starvations if core.latest.cpu == self._cpu)
        waits = (wait for core in cores for wait in (core.worst, core.current, core.latest))
        longest = max((w for w in waits if w.end > start and w.start < end), key=lambda w: w.seconds, default=None)
        if longest and longest.behind:
            word = "behind"
            task = longest.behind
        elif top := max(usage_of(scene, self._cpu).shares.values(), key=lambda share: share.time, default=None):
            word = "busiest"
            task = top.task
        else:
            return ""
        limits = scene.sample.limits.of(task.owner) if scene.sample.limits else None
        weight = f", weight {limits.weight}" if limits and limits.weight else ""
        return f"{word} {task.comm} ({task.policy or 'policy ?'}{weight})"

    def _queues(self, scene: Scene) -> list[list[Span]]:
        nics = scene.sample.nics
        if nics is None:
            return [[("not known", "dim")]]
        served: dict[str, list[int]] = {}
        for nic, queue in nics.queues_on(self._cpu):
            served.setdefault(nic.name, []).append(queue.id)
        return [[(f"{name} queue {ranges(ids)}", "*panes3")] for name, ids in served.items()] or [[("none", "dim")]]

    def _softirqs(self, scene: Scene) -> list[list[Span]]:
        usage = usage_of(scene, self._cpu)
        if not usage.softirq_seconds:
            return [[("not known", "dim")]]
        kinds = dict.fromkeys(("NET_RX", "TIMER", *(kind for kind, count in usage.softirqs.most_common(4) if count)))
        cells = [(f"{kind} {compact(usage.softirqs[kind] / usage.softirq_seconds)}/s  ", "text") for kind in kinds]
        return [cells[at : at + 2] for at in range(0, len(cells), 2)]

    def _interrupts(self, scene: Scene) -> list[list[Span]]:
        usage = usage_of(scene, self._cpu)
        if not usage.interrupt_seconds:
            return [[("not known", "dim")]]
        return [
            [
                (f"{compact(count / usage.interrupt_seconds) + '/s':<7}", "text"),
                (f"{line} {name or _BUILT_IN.get(line, '')}", "dim"),
            ]
            for (line, name), count in usage.interrupts.most_common(40)
        ] or [[("none", "dim")]]

    def draw(self, scene: Scene, area: Rect) -> None:
        sections = {"waited": self._waits, "queues": self._queues, "softirq": self._softirqs, "irq": self._interrupts}
        found = {heading: section(scene) for heading, section in sections.items()}
        most = area.height if area.height > 9 else 2 if area.height > 5 else 1
        rows = [
            [(f"{'' if n else heading:<8}", "*dim"), *line]
            for heading, lines in found.items()
            for n, line in enumerate(lines[:most])
        ]
        scene.lines(area, rows)

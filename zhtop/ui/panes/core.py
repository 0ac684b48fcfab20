"""One core: its history by mode, and what else depends on it."""

from collections.abc import Sequence

from zhtop.diagnosis.cpu.heat import MODES, heat_percent
from zhtop.diagnosis.cpu.tracker import CPU
from zhtop.model.text import compact, duration, percent, ranges
from zhtop.ui.canvas import Rect, Span
from zhtop.ui.frame import Frame
from zhtop.ui.pane import Pane
from zhtop.ui.plot import LABEL_WIDTH, draw_plot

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

    def title(self, frame: Frame) -> str:
        nodes = [node for node, cpus in frame.sample.host.nodes if self._cpu in cpus]
        offline = frame.sample.cpus and self._cpu in frame.sample.cpus.offline
        return f"cpu{self._cpu}" + (f" · node {nodes[0]}" if nodes else "") + " · offline" * bool(offline)

    def note(self, frame: Frame) -> Sequence[Span]:
        values = ((name, style, heat_percent(frame.ui.trace, MODES.index(name), self._cpu)) for name, style in _SERIES)
        return [(f"{'  ' * bool(n)}■ {name} {percent(value)}", style) for n, (name, style, value) in enumerate(values)]

    def draw(self, frame: Frame, area: Rect) -> None:
        axis = frame.axis(max(area.width - LABEL_WIDTH, 1))
        series = []
        for name, style in _SERIES:
            mode = MODES.index(name)
            values = [heat_percent(trace, mode, self._cpu) if trace else None for trace in axis.columns]
            if name == "system" or max(value or 0 for value in values) >= _WORTH_A_LINE:
                series.append((values, style))
        draw_plot(frame, area, axis, series, (0, 100), percent)


class Dependants(Pane):
    colour = "panes3"

    def __init__(self, cpu: int) -> None:
        self._cpu = cpu

    def title(self, frame: Frame) -> str:
        return "waits, queues, interrupts"

    def _waits(self, frame: Frame) -> list[list[Span]]:
        tally, sample = frame.tally(self._cpu), frame.sample
        if not tally.watched:
            return [[(f"not known: {sample.unavailable.get('waits', 'its threads are not watched')}", "dim")]]
        waits = sorted(tally.waits.items(), key=lambda item: -item[1][0])[:3]
        lines = [
            [
                (thread, "text"),
                (f" {duration(longest)}", "*critical" if longest > 1 else "*warning" if longest >= 0.1 else "dim"),
            ]
            for thread, (longest, _) in waits
        ]
        if waits and (line := self._behind(frame)):
            lines.append([(line, "dim")])
        return lines or [[("nobody", "dim")]]

    def _behind(self, frame: Frame) -> str:
        """Who held the core is known for the waits that the diagnosis keeps. The span's busiest task may be another."""
        start, end = frame.ui.cursor.span(frame.moment)
        start -= frame.sample.interval  # a sample covers the time before it
        cores = (core for core in frame.moment.state(CPU).starvations if core.latest.cpu == self._cpu)
        waits = (wait for core in cores for wait in (core.worst, core.current, core.latest))
        longest = max((w for w in waits if w.end > start and w.start < end), key=lambda w: w.seconds, default=None)
        if longest and longest.behind:
            word, task = "behind", longest.behind
        elif top := max(frame.tally(self._cpu).shares.values(), key=lambda share: share.time, default=None):
            word, task = "busiest", top.task
        else:
            return ""
        limits = frame.sample.limits.of(task.owner) if frame.sample.limits else None
        weight = f", weight {limits.weight}" if limits and limits.weight else ""
        return f"{word} {task.comm} ({task.policy or 'policy ?'}{weight})"

    def _queues(self, frame: Frame) -> list[list[Span]]:
        nics = frame.sample.nics
        if nics is None:
            return [[("not known", "dim")]]
        served: dict[str, list[int]] = {}
        for nic, queue in nics.queues_on(self._cpu):
            served.setdefault(nic.name, []).append(queue.id)
        return [[(f"{name} queue {ranges(ids)}", "*panes3")] for name, ids in served.items()] or [[("none", "dim")]]

    def _softirqs(self, frame: Frame) -> list[list[Span]]:
        tally = frame.tally(self._cpu)
        if not tally.softirq_seconds:
            return [[("not known", "dim")]]
        kinds = dict.fromkeys(("NET_RX", "TIMER", *(kind for kind, count in tally.softirqs.most_common(4) if count)))
        cells = [(f"{kind} {compact(tally.softirqs[kind] / tally.softirq_seconds)}/s  ", "text") for kind in kinds]
        return [cells[at : at + 2] for at in range(0, len(cells), 2)]

    def _interrupts(self, frame: Frame) -> list[list[Span]]:
        tally = frame.tally(self._cpu)
        if not tally.interrupt_seconds:
            return [[("not known", "dim")]]
        return [
            [
                (f"{compact(count / tally.interrupt_seconds) + '/s':<7}", "text"),
                (f"{line} {name or _BUILT_IN.get(line, '')}", "dim"),
            ]
            for (line, name), count in tally.interrupts.most_common(40)
        ] or [[("none", "dim")]]

    def draw(self, frame: Frame, area: Rect) -> None:
        sections = {"waited": self._waits, "queues": self._queues, "softirq": self._softirqs, "irq": self._interrupts}
        found = {heading: section(frame) for heading, section in sections.items()}
        most = area.height if area.height > 9 else 2 if area.height > 5 else 1
        rows = [
            [(f"{heading * (n == 0):<8}", "*dim"), *line]
            for heading, lines in found.items()
            for n, line in enumerate(lines[:most])
        ]
        frame.lines(area, rows)

"""The little of a Sample that the heatmap and plots need. Where time or cores are merged, the maximum is kept."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import add
from typing import Annotated

from msgspec import Meta

from zhtop.model.base import MAX_CPUS, Count, Record, Time
from zhtop.model.events import Event
from zhtop.model.sample import Sample

MODES = ("kernel", "system", "irq+softirq", "user", "steal", "iowait", "total", "waiting")
SLOT_SECONDS = 10
# Steps are finer at the low end, where a 150 ms stall has to stand out from a healthy 5%.
LEVEL_FLOORS = (0, 4, 8, 13, 22, 35, 50, 65, 80, 92)
_MARKS = 48


def heat_level(percent: float) -> int:
    return max(bisect_right(LEVEL_FLOORS, percent) - 1, 0)


class Trace(Record, frozen=True):
    start: Time
    end: Time
    # One row per mode, one byte per core: 0 where not known, else the percentage plus 1.
    heat: Annotated[bytes, Meta(max_length=len(MODES) * MAX_CPUS)]
    live: Count | None = None
    dying: Count | None = None

    def row(self, mode: int) -> bytes:
        width = len(self.heat) // len(MODES)
        return self.heat[mode * width : (mode + 1) * width]

    def percent(self, mode: int, cpu: int) -> int | None:
        width = len(self.heat) // len(MODES)
        value = self.heat[mode * width + cpu] if cpu < width else 0
        return min(value - 1, 100) if value else None


class Summary(Record, frozen=True):
    """One block, for zoomed-out views."""

    start: Time
    samples: Count
    slots: list[Trace]
    marks: list[Event]


def trace_of(sample: Sample) -> Trace:
    heat = bytearray()
    if ticks := sample.cpus:
        scales = [100 / total if total else 0 for total in ticks.totals()]
        kernel, interrupts = ticks.kernel(), map(add, ticks.irq, ticks.softirq)
        busy = map(add, kernel, map(add, ticks.user, ticks.steal))
        for counts in (kernel, ticks.system, interrupts, ticks.user, ticks.steal, ticks.iowait, busy):
            heat.extend([int(count * scale + 1.5) if scale else 0 for count, scale in zip(counts, scales)])
        heat += _waiting(sample, scales)
    # An average over a long gap is not drawn as if it were known for each second.
    start = sample.time - sample.planned if sample.held_up else sample.start
    memcg = sample.memcg
    return Trace(
        round(start, 3), sample.time, bytes(heat), memcg.live if memcg else None, memcg.dying if memcg else None
    )


def _waiting(sample: Sample, scales: list[float]) -> bytearray:
    if sample.waits is None:
        return bytearray(len(scales))
    row = bytearray(map(bool, scales))
    for cpu in sample.waits.unwatched:
        row[cpu : cpu + 1] = bytes(cpu < len(row))
    for wait in sample.waits.waits:
        if wait.cpu < len(row):
            share = min((wait.stuck or wait.waited) / max(wait.seconds, sample.interval, 0.001), 1)
            row[wait.cpu] = max(row[wait.cpu], round(100 * share) + 1)
    return row


def merge(traces: Sequence[Trace]) -> Trace:
    if len(traces) == 1:
        return traces[0]
    width = max(len(trace.heat) for trace in traces) // len(MODES)
    heats = [
        trace.heat
        if len(trace.heat) == width * len(MODES)
        else b"".join(trace.row(mode).ljust(width, b"\0") for mode in range(len(MODES)))
        for trace in traces
    ]
    return Trace(
        traces[0].start,
        traces[-1].end,
        bytes(map(max, *heats)),
        max((trace.live for trace in traces if trace.live is not None), default=None),
        max((trace.dying for trace in traces if trace.dying is not None), default=None),
    )


def keep_marks(marks: Iterable[Event]) -> list[Event]:
    """The last word on each event, and in a flood the gravest."""
    latest = {(mark.kind, mark.time, mark.cpu): mark for mark in marks}
    kept = sorted(latest.values(), key=lambda mark: (mark.kind == "note", mark.severity, mark.seconds or 0))[-_MARKS:]
    return sorted(kept, key=lambda mark: mark.time)


def summarise(start: float, traces: Sequence[Trace], marks: Iterable[Event]) -> Summary:
    slots = [merge(list(group)) for _, group in groupby(traces, key=lambda trace: trace.start // SLOT_SECONDS)]
    return Summary(start, len(traces), slots, keep_marks(marks))

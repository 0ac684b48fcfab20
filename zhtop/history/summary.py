"""The frame that ends a block: its series and marks, for zoomed-out views."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Annotated, Any, NamedTuple

from msgspec import Meta, Raw, msgpack

from zhtop.history.format_1 import GRID_PLACE, GRID_ROWS, NUMBER_PLACES
from zhtop.model.base import MAX_CPUS, Count, Record, Time
from zhtop.model.events import Event
from zhtop.model.trace import Grid, Series, Trace, merge

SLOT_SECONDS = 10
_MOST_MARKS = 48


class Summary(NamedTuple):
    start: float
    samples: int
    slots: list[Trace]
    marks: list[Event]


class _Slot(Record, frozen=True):
    start: Time
    end: Time
    grid: Annotated[bytes, Meta(max_length=GRID_ROWS * MAX_CPUS)]
    first_number: Count | None = None
    second_number: Count | None = None
    named: Series = {}  # noqa: RUF012 - msgspec copies it


class _Summary(Record, frozen=True):
    start: Time
    samples: Count
    slots: list[_Slot]
    marks: list[Event]


_summaries = msgpack.Decoder(_Summary)


def keep_marks(marks: Iterable[Event]) -> list[Event]:
    """The last word on each event, and in a flood the gravest."""
    latest = {(mark.kind, mark.time, mark.cpu): mark for mark in marks}
    ranked = sorted(latest.values(), key=lambda mark: (mark.kind == "note", mark.severity, mark.seconds or 0))
    return sorted(ranked[-_MOST_MARKS:], key=lambda mark: mark.time)


def summarise(start: float, traces: Sequence[Trace], marks: Iterable[Event]) -> Summary:
    slots = [merge(list(group)) for _, group in groupby(traces, key=lambda trace: trace.start // SLOT_SECONDS)]
    return Summary(start, len(traces), slots, keep_marks(marks))


def _slot_of(trace: Trace) -> _Slot:
    named: dict[str, Any] = dict(trace.series)
    grid = trace.grid(GRID_PLACE)
    cells = named.pop(GRID_PLACE).cells if grid and grid.rows == GRID_ROWS else b""
    first, second = (named.pop(name, None) for name in NUMBER_PLACES)
    return _Slot(trace.start, trace.end, cells, first, second, named)


def _trace_of(slot: _Slot) -> Trace:
    numbers = zip(NUMBER_PLACES, (slot.first_number, slot.second_number))
    series: Series = {name: number for name, number in numbers if number is not None}
    if slot.grid:
        series[GRID_PLACE] = Grid(GRID_ROWS, slot.grid)
    return Trace(slot.start, slot.end, series | slot.named)


def summary_record(summary: Summary) -> Record:
    return _Summary(summary.start, summary.samples, list(map(_slot_of, summary.slots)), summary.marks)


def decode_summary(body: Raw) -> Summary:
    stored = _summaries.decode(body)
    return Summary(stored.start, stored.samples, list(map(_trace_of, stored.slots)), stored.marks)

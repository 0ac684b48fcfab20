"""The time line of events, with repeats folded."""

import operator
from itertools import pairwise

from msgspec.structs import replace

from zhtop.diagnosis.tracker import Events, Folded, Tracker
from zhtop.model.base import Count, Record
from zhtop.model.event_kinds import kind_of
from zhtop.model.events import CRITICAL, INFO, Event
from zhtop.model.repeats import FOLD_WITHIN, Folder, Repeats, likeness
from zhtop.model.sample import Sample

_ENTRIES = 80
LONGEST_OPEN = 900.0
_time = operator.attrgetter("time")


class LogState(Record, frozen=True):
    entries: tuple[Event, ...] = ()  # oldest first
    totals: dict[str, Count] = {}  # noqa: RUF012 - events by kind


def _thin(entries: list[Event], event: Event) -> None:
    """What is shown one by one, as a NIC's resets are, must neither fill the log in a loop nor lose its count."""
    alike = sorted((old for old in entries if (old.kind, old.subject) == (event.kind, event.subject)), key=_time)
    close = ((old, new) for old, new in pairwise(alike) if new.time - old.time < FOLD_WITHIN)
    if len(alike) > kind_of(event).kept_apart and (pair := next(close, None)):
        repeats = Repeats(pair[0])
        repeats.add(pair[1])
        for entry in pair:
            entries.remove(entry)
        entries.append(replace(repeats.told_as(repeats.latest), cpus=1))


def _worth(event: Event, now: float) -> tuple[int, int]:
    """What an open finding rests on comes first, then notes and the gravest."""
    if event.kind == "note":
        return CRITICAL, CRITICAL
    return event.severity if now - event.time <= LONGEST_OPEN else INFO, event.severity


def _bounded(entries: list[Event]) -> tuple[Event, ...]:
    entries.sort(key=_time)
    if len(entries) <= _ENTRIES:
        return tuple(entries)
    older = entries[: -_ENTRIES // 4]
    newest = entries[-_ENTRIES // 4 :]
    older.sort(key=lambda event: _worth(event, newest[-1].time))
    return tuple(sorted(older[len(entries) - _ENTRIES :] + newest, key=_time))


def _fold(state: LogState, sample: Sample, events: Events) -> Folded[LogState]:
    events = [event for event in events if not kind_of(event).retold]
    if not events:
        return Folded(state)
    touched = set(map(likeness, events))
    entries = []
    folder = Folder()
    for entry in state.entries:
        if likeness(entry) in touched:
            folder.begin(entry)
        else:
            entries.append(entry)
    marks = []
    totals = dict(state.totals)
    for event in events:
        totals[event.kind] = totals.get(event.kind, 0) + event.count
        repeat = folder.add(event)
        if event.severity or not repeat:
            marks.append(event)
    entries += folder.latest()
    for event in events:
        if kind_of(event).kept_apart:
            _thin(entries, event)
    return Folded(LogState(_bounded(entries), totals), marks=marks)


LOG = Tracker("log", 1, LogState(), _fold, entries=lambda state: state.entries)

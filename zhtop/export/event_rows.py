"""The events of a whole recording, as a report lists them: a row for each run of repeats, at its worst."""

from collections import Counter

from zhtop.diagnosis.tracker import Knowledge, Moment
from zhtop.diagnosis.trackers import time_line
from zhtop.model.event_kinds import describe_event, describe_repeats, kind_of
from zhtop.model.events import Event
from zhtop.model.repeats import Folder
from zhtop.model.text import listed

_ROWS = 200


def _words(event: Event) -> str:
    return listed(describe_event(event), describe_repeats(event), separator="; ")


class EventRows:
    def __init__(self, before: Knowledge) -> None:
        """A part of a recording also knows what came before it."""
        self._earlier = [(event, _words(event)) for event in time_line(before) if event.kind != "note"]
        self._folder = Folder()
        self._left_out = 0

    def add(self, moment: Moment) -> None:
        for event in moment.events:
            if event.kind != "note" and not kind_of(event).retold:
                self._folder.add(event)
        for mark in moment.marks:
            if kind_of(mark).retold:
                self._folder.add(mark)
        if len(self._folder.folded) > 2 * _ROWS:
            self._keep_gravest()

    def _keep_gravest(self) -> None:
        """Each kind's first rows go before any kind's hundredth, so that a loop hides nothing else that is grave."""
        seen: Counter[str] = Counter()
        ranks = {}
        for run in sorted(self._folder.folded, key=lambda run: (-run.worst.severity, -(run.worst.seconds or 0))):
            seen[run.worst.kind] += 1
            ranks[run] = not run.worst.severity, seen[run.worst.kind]
        ranked = sorted(ranks, key=ranks.__getitem__)
        self._left_out += sum(run.count for run in ranked[_ROWS:])
        self._folder.keep_only(ranked[:_ROWS])

    def finish(self) -> tuple[list[tuple[Event, str]], int]:
        """Each row's worst event and its words, oldest first, and how many events did not fit."""
        self._keep_gravest()
        rows = self._earlier + [(run.worst, _words(run.told_as(run.worst))) for run in self._folder.folded]
        return sorted(rows, key=lambda row: row[0].time), self._left_out

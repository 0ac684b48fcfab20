"""Folds the repeats of an event into one: for the time line, for a report, and in a flood of the kernel log."""

from collections.abc import Callable, Hashable

from msgspec.structs import replace

from zhtop.model.event_kinds import kind_of
from zhtop.model.events import Event

FOLD_WITHIN = 600.0
AT_ONCE = 0.1  # what begins this soon after the last one ended is the same one, on another core or straight on


def variety(event: Event) -> str:
    return event.reason if kind_of(event).by_reason else ""


def likeness(event: Event) -> Hashable:
    """What repeats have in common. A task that spikes is the same on whichever core."""
    if event.kind == "spike":
        return event.kind, event.subject
    return event.kind, event.subject, event.cpu, event.queue, variety(event)


def _gravity(event: Event) -> tuple[int, float]:
    return event.severity, event.seconds or 0


def _end(event: Event) -> float:
    return event.time + (event.seconds or 0) if kind_of(event).retold else event.time


class Repeats:
    """An event, which may itself stand for several, and those that repeated it."""

    def __init__(self, event: Event) -> None:
        self.latest = self.worst = event
        self.count = event.count
        self.end = _end(event)
        self._first = event.first or event.time
        self._last = event.time
        self._cpus = {event.cpu}

    def add(self, event: Event) -> None:
        retold = kind_of(event).retold
        if not retold or event.time >= self.end + AT_ONCE:
            self.count += event.count
            self._last = max(self._last, event.time)
        same_as_worst = retold and (event.time, event.cpu) == (self.worst.time, self.worst.cpu)
        if same_as_worst or _gravity(event) > _gravity(self.worst):
            self.worst = event
        self.latest = event
        self.end = max(self.end, _end(event))
        self._cpus.add(event.cpu)

    def told_as(self, shown: Event) -> Event:
        """One event for them all, with the details of the latest or the worst."""
        if self.count == 1 and len(self._cpus) == 1:
            return shown
        return replace(shown, time=self._last, first=self._first, count=self.count, cpus=len(self._cpus))


class Folder:
    def __init__(self, key: Callable[[Event], Hashable] = likeness, folds_all: bool = False) -> None:
        """With `folds_all`, neither an event's kind nor the time since the last keeps it apart."""
        self._key = key
        self._folds_all = folds_all
        self._open: dict[Hashable, Repeats] = {}
        self.folded: list[Repeats] = []

    def begin(self, event: Event) -> None:
        self.folded.append(Repeats(event))
        self._open[self._key(event)] = self.folded[-1]

    def add(self, event: Event) -> bool:
        """Says whether it was a repeat."""
        earlier = self._open.get(self._key(event))
        if earlier and (self._folds_all or (not kind_of(event).kept_apart and event.time - earlier.end < FOLD_WITHIN)):
            earlier.add(event)
            return True
        self.begin(event)
        return False

    def keep_only(self, kept: list[Repeats]) -> None:
        staying = set(kept)
        self.folded = kept
        self._open = {key: repeats for key, repeats in self._open.items() if repeats in staying}

    def latest(self) -> list[Event]:
        return [repeats.told_as(repeats.latest) for repeats in self.folded]

"""Adds up the samples of a long span a little at each frame, so that keys still answer."""

import time
from collections.abc import Callable, Hashable
from typing import Any, Protocol

from zhtop.model.sample import Sample
from zhtop.timeline.timeline import Timeline

_SHORT_SPAN = 10.0  # added up at once, so that the usual frame is never half drawn
_MOST_KEPT = 4


class Total(Protocol):
    def add(self, sample: Sample) -> None: ...


class SpanSum[T: Total]:
    def __init__(self, total: T, timeline: Timeline, start: float, end: float) -> None:
        self.total = total
        self.progress = 0.0
        self._start = start
        self._length = end - start
        self._rest = timeline.gradually(start, end)

    def advance(self, deadline: float) -> None:
        for moment in self._rest:
            if moment:
                self.total.add(moment.sample)
                self.progress = (moment.sample.time - self._start) / (self._length + 0.001)
            if self._length > _SHORT_SPAN and time.monotonic() > deadline:
                return
        self.progress = 1


class SpanSums:
    """The last few sums over one span."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._span = (0.0, 0.0)
        self._sums: dict[Hashable, SpanSum[Any]] = {}

    def get[T: Total](self, key: Hashable, begin: Callable[[], T], span: tuple[float, float]) -> SpanSum[T]:
        if span != self._span:
            self._span = span
            self._sums = {}
        found = self._sums.pop(key, None) or SpanSum(begin(), self._timeline, *span)
        self._sums = dict([*self._sums.items(), (key, found)][-_MOST_KEPT:])
        return found

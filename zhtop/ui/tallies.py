"""Adds up a long span a little at each frame, so that keys still answer."""

import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from zhtop.diagnosis.cpu.usage import Usage
from zhtop.diagnosis.tracker import Moment

if TYPE_CHECKING:
    from zhtop.ui.controller import Controller

_SHORT_SPAN = 10.0


class Tallies:
    def __init__(self) -> None:
        self._key: tuple[int | None, float, float, bool] | None = None
        self._tally = Usage()
        self._rest: Iterator[Moment | None] = iter(())
        self.progress = 1.0

    def get(self, ui: Controller, cpu: int | None, start: float, end: float, deadline: float) -> Usage:
        drilled_in = ui.depth > 0  # the overview shows no interrupts, and is drawn all day
        if (key := (cpu, start, end, drilled_in)) != self._key:
            self._key, self._tally, self._rest = key, Usage(cpu, drilled_in), ui.feed.timeline.gradually(start, end)
            self.progress = 0
        for moment in self._rest:
            if moment:
                self._tally.add(moment.sample)
                self.progress = (moment.sample.time - start) / (end - start + 0.001)
            # A short span is added up at once, so that the usual frame is never half drawn.
            if end - start > _SHORT_SPAN and time.monotonic() > deadline:
                break
        else:
            self.progress = 1
        return self._tally

"""What a rule gets to look at."""

from collections.abc import Callable
from typing import NamedTuple

from zhtop.diagnosis.tracker import Knowledge, Tracker
from zhtop.model import times
from zhtop.model.base import Record
from zhtop.model.findings import Thresholds
from zhtop.model.sample import Sample


class Case(NamedTuple):
    sample: Sample
    known: Knowledge
    limits: Thresholds
    since: float | None = None  # keeps open whatever had evidence after this time
    clock_at: Callable[[float], Sample] | None = None  # for times from before a step of the clock

    def state[S: Record](self, tracker: Tracker[S]) -> S:
        return self.known.state(tracker)

    def recent(self, last: float, closes_after: float) -> bool:
        return self.sample.time - last <= closes_after or (self.since is not None and last >= self.since)

    def clock(self, time: float) -> str:
        return times.clock(time, self.clock_at(time) if self.clock_at else self.sample)

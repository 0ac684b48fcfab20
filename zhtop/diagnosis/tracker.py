"""What a tracker is, and what the trackers know together."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from msgspec import Struct

from zhtop.model.base import Record
from zhtop.model.events import Event
from zhtop.model.sample import Sample
from zhtop.model.trace import Series

type Events = Sequence[Event]


class Folded[S](NamedTuple):
    state: S
    events: Events = ()  # derived from the sample. The trackers that follow see them too
    marks: Events = ()  # what is worth jumping to


class Tracker[S: Record](Struct, frozen=True):
    """A subject's bounded memory. It is a pure fold over Samples, so a replay arrives at what live did."""

    name: str
    version: int  # raise it when a stored state would be misread. Those under another number are rebuilt
    empty: S
    fold: Callable[[S, Sample, Events], Folded[S]]
    series: Callable[[Sample], Series] | None = None  # what heatmaps and plots need of a Sample
    entries: Callable[[S], Iterable[Event]] | None = None  # what it adds to the time line


class Failure(NamedTuple):
    time: float  # of the latest
    problem: str
    in_a_row: int


class Knowledge(NamedTuple):
    """Each mapping is by tracker."""

    began: float | None = None  # when this run of zhtop did
    states: Mapping[str, Any] = {}
    failures: Mapping[str, Failure] = {}
    incomplete: Mapping[str, float] = {}  # the time before which it knows nothing, if that is after `began`

    def state[S: Record](self, tracker: Tracker[S]) -> S:
        state: S = self.states.get(tracker.name, tracker.empty)
        return state


class Moment(NamedTuple):
    """A Sample, and all that was known once it had arrived."""

    sample: Sample
    known: Knowledge
    events: tuple[Event, ...]  # observed or derived in this Sample
    marks: tuple[Event, ...]

    def state[S: Record](self, tracker: Tracker[S]) -> S:
        return self.known.state(tracker)

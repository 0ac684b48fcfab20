"""The table of trackers, and the step that folds a Sample into them all."""

from typing import Any

from zhtop.diagnosis.cpu.tracker import CPU
from zhtop.diagnosis.log.tracker import LOG
from zhtop.diagnosis.loops.tracker import LOOPS
from zhtop.diagnosis.memcgs.tracker import MEMCGS
from zhtop.diagnosis.network.tracker import NETWORK
from zhtop.diagnosis.tracker import Events, Failure, Folded, Knowledge, Moment, Tracker
from zhtop.model.base import Record
from zhtop.model.event_kinds import graded
from zhtop.model.events import Event
from zhtop.model.faults import Contained
from zhtop.model.sample import Sample
from zhtop.model.trace import Series, Trace

# A tracker sees the events of those above it, so the log, which keeps them all, stays last.
TRACKERS: tuple[Tracker[Any], ...] = (
    MEMCGS,
    LOOPS,
    NETWORK,
    CPU,
    LOG,
)
_FAILURE_LASTS = 900.0
_INCOMPLETE_LASTS = 3600.0  # no tracker remembers for longer
_TRIES_WITH_OLD_STATE = 3


def _fold(tracker: Tracker[Any], state: Record, sample: Sample, events: Events) -> Folded[Any] | str:
    """Or else the problem."""
    with Contained(f"the {tracker.name} tracker") as fault:
        return tracker.fold(state, sample, events)
    return fault.problem


def step(known: Knowledge, sample: Sample) -> Moment:
    now = sample.time
    events = list(map(graded, sample.events))
    if sample.held_up:
        events.append(Event(now, "held_up", seconds=sample.interval))
    marks: list[Event] = []
    states = {}
    failures = {
        name: failure._replace(in_a_row=0)
        for name, failure in known.failures.items()
        if now - failure.time < _FAILURE_LASTS
    }
    incomplete = {name: since for name, since in known.incomplete.items() if now - since < _INCOMPLETE_LASTS}
    for tracker in TRACKERS:
        outcome = _fold(tracker, known.state(tracker), sample, events)
        in_a_row = known.failures[tracker.name].in_a_row if tracker.name in known.failures else 0
        # One bad sample must not cost a tracker its state, nor one bad state all later samples.
        if isinstance(outcome, str) and in_a_row >= _TRIES_WITH_OLD_STATE:
            outcome = _fold(tracker, tracker.empty, sample, events)
            if isinstance(outcome, Folded):
                incomplete[tracker.name] = now
        if isinstance(outcome, str):
            if tracker.name not in failures:
                events.append(graded(Event(now, "internal_error", f"the {tracker.name} tracker")))
            failures[tracker.name] = Failure(now, outcome, in_a_row + 1)
            outcome = Folded(known.state(tracker))
        states[tracker.name] = outcome.state
        events += map(graded, outcome.events)
        marks += outcome.marks
    began = sample.start if known.began is None else known.began
    return Moment(sample, Knowledge(began, states, failures, incomplete), tuple(events), tuple(marks))


def trace_of(sample: Sample) -> Trace:
    series: Series = {}
    for tracker in TRACKERS:
        if tracker.series:
            with Contained(f"the {tracker.name} tracker's series"):
                series |= tracker.series(sample)
    # An average over a long gap is not drawn as if it were known for each second.
    start = sample.time - sample.planned if sample.held_up else sample.start
    return Trace(round(start, 3), sample.time, series)


def time_line(known: Knowledge) -> list[Event]:
    """Newest first."""
    telling = [(tracker.entries, known.state(tracker)) for tracker in reversed(TRACKERS) if tracker.entries]
    return sorted((event for entries, state in telling for event in entries(state)), key=lambda event: -event.time)

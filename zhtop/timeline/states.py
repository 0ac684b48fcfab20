"""What the trackers know, to and from the head of a block."""

from collections.abc import Callable

import msgspec
from msgspec import Raw, msgpack

from zhtop.diagnosis import trackers
from zhtop.diagnosis.tracker import Knowledge
from zhtop.history.frames import NIL
from zhtop.history.head import Head, States
from zhtop.model.base import Record, Time
from zhtop.model.faults import Contained

_RUN = "run"


class _Run(Record, frozen=True):
    began: Time | None = None
    incomplete: dict[str, Time] = {}  # noqa: RUF012 - msgspec copies it


def stored(known: Knowledge) -> States:
    """A tracker that has failed is left out, so that a zhtop without that bug rebuilds it."""
    states = {_RUN: (1, Raw(msgpack.encode(_Run(known.began, dict(known.incomplete)))))}
    for tracker in trackers.TRACKERS:
        if tracker.name not in known.failures:
            with Contained(f"storing the {tracker.name} tracker"):
                states[tracker.name] = tracker.version, Raw(msgpack.encode(known.state(tracker)))
    return states


def _decoded[S](head: Head, name: str, version: int, kind: type[S]) -> S | None:
    stored_version, state = head.states.get(name, (None, NIL))
    try:
        return msgpack.decode(state, type=kind) if stored_version == version else None
    except msgspec.DecodeError, RecursionError:
        return None


def starting_at(time: float) -> Knowledge:
    """For where earlier samples are out of reach."""
    return Knowledge(incomplete={tracker.name: time for tracker in trackers.TRACKERS})


def resumed(head: Head, earlier: Callable[[], Knowledge | None]) -> Knowledge:
    """`earlier` rebuilds what was known from the samples before, and is called only if the head lacks a state."""
    run = _decoded(head, _RUN, 1, _Run)
    if run is None:
        return earlier() or Knowledge()
    states = {
        tracker.name: state
        for tracker in trackers.TRACKERS
        if (state := _decoded(head, tracker.name, tracker.version, type(tracker.empty))) is not None
    }
    incomplete = {name: since for name, since in run.incomplete.items() if name in states}
    missing = [tracker for tracker in trackers.TRACKERS if tracker.name not in states]
    if not missing or run.began is None:
        return Knowledge(run.began, states, {}, incomplete)

    before = earlier()
    if before is None or before.began is None or before.began < run.began:  # an earlier run is another story
        before = starting_at(head.start)
    failures = {}
    for tracker in missing:
        states[tracker.name] = before.state(tracker)
        if failure := before.failures.get(tracker.name):
            failures[tracker.name] = failure
        if (since := before.incomplete.get(tracker.name, before.began)) and since > run.began:
            incomplete[tracker.name] = since
    return Knowledge(run.began, states, failures, incomplete)

"""Follows when each unit restarted."""

from zhtop.diagnosis import cadence
from zhtop.diagnosis.tracker import Events, Folded, Tracker
from zhtop.model.base import Record, Time
from zhtop.model.events import Event
from zhtop.model.sample import Sample

_MOST_UNITS = 256
_FORGET = 3600.0


class LoopState(Record, frozen=True):
    restarts: dict[str, tuple[Time, ...]] = {}  # noqa: RUF012 - msgspec copies it


def _times(event: Event) -> list[float]:
    """Restarts that were merged into one reading are spread over the second before it."""
    return [round(event.time - n / event.count, 3) for n in reversed(range(min(event.count, cadence.KEPT)))]


def _fold(state: LoopState, sample: Sample, events: Events) -> Folded[LoopState]:
    if not events:
        return Folded(state)
    restarts = {name: times for name, times in state.restarts.items() if sample.time - times[-1] < _FORGET}
    for event in events:
        if event.kind == "restart":
            times = (*restarts.pop(event.subject, ()), *_times(event))
            restarts[event.subject] = times[-cadence.KEPT :] or (event.time,)
    return Folded(LoopState(dict(list(restarts.items())[-_MOST_UNITS:])))


LOOPS = Tracker("loops", 1, LoopState(), _fold)

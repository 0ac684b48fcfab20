"""What a report says, gathered in one pass and independent of its format."""

from collections.abc import Callable, Iterable

from msgspec import Struct

from zhtop.diagnosis.tracker import Knowledge, Moment
from zhtop.diagnosis.verdict import Verdict
from zhtop.export.event_rows import EventRows
from zhtop.export.review import Review
from zhtop.history.summary import SLOT_SECONDS
from zhtop.model.events import SEVERITIES, Event
from zhtop.model.findings import Thresholds
from zhtop.model.sample import Sample
from zhtop.model.text import plural
from zhtop.model.times import stamp
from zhtop.model.trace import Trace
from zhtop.timeline.recording import Recording
from zhtop.timeline.timeline import Timeline

_COLUMNS = 360


class Postmortem(Struct):
    timeline: Timeline
    first: Sample
    last: Sample
    clock_at: Callable[[float], Sample]
    verdict: Verdict
    unexamined: dict[str, str]
    events: list[tuple[str, str, str]]  # time, severity, text
    notes: list[tuple[str, str]]
    start: float  # of the first column
    zoom: float
    columns: list[Trace | None]
    losses: list[str]


def _zoom(first: Sample, last: Sample) -> float:
    """Whole summary slots where those are fine enough, since they need no decoding."""
    least = max((last.time - first.start) / _COLUMNS, last.planned)
    unit = SLOT_SECONDS if least > SLOT_SECONDS / 2 else last.planned
    return -(-least // unit) * unit


def gather(recording: Recording, moments: Iterable[tuple[Knowledge, Moment]], limits: Thresholds) -> Postmortem:
    review = Review(limits)
    notes: list[Event] = []
    rows = None
    for before, moment in moments:
        review.add(moment)
        notes += [event for event in moment.events if event.kind == "note"]
        rows = rows or EventRows(before)
        rows.add(moment)
    assert review.first and review.last and rows
    first, last = review.first.sample, review.last.sample

    zoom = _zoom(first, last)
    index = int(first.start // zoom)
    columns = recording.timeline.columns(index, int(last.time // zoom) - index + 1, zoom, last.time)
    if len(columns) > 1 and not columns[-1]:
        columns.pop()

    def when(event: Event) -> str:
        return stamp(event.time, review.clock_at(event.time))

    shown, left_out = rows.finish()
    events = [(when(event), SEVERITIES[event.level], words) for event, words in shown]
    if left_out:
        events.append(("", "", f"and {plural(left_out, 'other event')}, which zhtop json lists"))
    return Postmortem(
        timeline=recording.timeline,
        first=first,
        last=last,
        clock_at=review.clock_at,
        verdict=review.verdict(),
        unexamined=review.unexamined,
        events=events,
        notes=[(when(note), note.subject) for note in sorted(notes, key=lambda note: note.time)],
        start=index * zoom,
        zoom=zoom,
        columns=columns,
        losses=recording.losses(),
    )

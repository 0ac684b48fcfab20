"""The writing side of the timeline."""

from functools import partial

from zhtop.diagnosis.tracker import Knowledge, Moment
from zhtop.diagnosis.trackers import step, trace_of
from zhtop.history.journal import Journal
from zhtop.model.sample import Sample
from zhtop.timeline.states import stored


class DiagnosingJournal(Journal):
    def __init__(self, keep_seconds: float, known: Knowledge | None = None) -> None:
        super().__init__(keep_seconds)
        self._known = known or Knowledge()

    def append(self, sample: Sample) -> Moment:
        moment = step(self._known, sample)
        self.store(sample, trace_of(sample), moment.marks, partial(stored, self._known))
        self._known = moment.known
        return moment

"""Follows the memcg counts, and who makes and removes cgroups."""

from zhtop.diagnosis.memcgs import ledger, trend
from zhtop.diagnosis.memcgs.ledger import Ledger
from zhtop.diagnosis.memcgs.trend import Trend
from zhtop.diagnosis.tracker import Events, Folded, Tracker
from zhtop.model.base import Record
from zhtop.model.events import Event
from zhtop.model.sample import Sample
from zhtop.model.trace import Series


class MemcgState(Record, frozen=True):
    trend: Trend = ()
    ledger: Ledger = Ledger()


def _fold(state: MemcgState, sample: Sample, events: Events) -> Folded[MemcgState]:
    memcgs = sample.memcg
    if memcgs is None or memcgs.at <= state.ledger.at:
        return Folded(state)
    pods = [
        Event(change.time, "pod_left" if change.removed else "pod_arrived", change.owner.name)
        for change in memcgs.changes
        if change.owner.kind == "pod" and not change.owner.container and not change.nested
    ]
    return Folded(MemcgState(trend.fold(state.trend, memcgs), ledger.fold(state.ledger, memcgs)), pods)


def _series(sample: Sample) -> Series:
    return {"live": sample.memcg.live, "dying": sample.memcg.dying} if sample.memcg else {}


MEMCGS = Tracker("memcgs", 1, MemcgState(), _fold, _series)

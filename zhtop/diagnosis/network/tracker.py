"""Follows each NIC's resets and allowances."""

from zhtop.diagnosis.network import overruns
from zhtop.diagnosis.network.overruns import Overrun
from zhtop.diagnosis.tracker import Events, Folded, Moment, Tracker
from zhtop.model.base import Count, Record
from zhtop.model.network import Nic
from zhtop.model.sample import Sample

_MOST_NICS = 64


class NetworkState(Record, frozen=True):
    resets: dict[str, dict[str, Count]] = {}  # noqa: RUF012 - by NIC and reason, from the log
    overruns: tuple[Overrun, ...] = ()


def _fold(state: NetworkState, sample: Sample, events: Events) -> Folded[NetworkState]:
    resets = state.resets
    for event in events:
        if event.kind == "nic_reset":
            reasons = resets.get(event.subject, {})
            counted = reasons | {event.reason: reasons.get(event.reason, 0) + event.count}
            others = [item for item in resets.items() if item[0] != event.subject]
            resets = dict([*others, (event.subject, counted)][-_MOST_NICS:])
    return Folded(NetworkState(resets, overruns.fold(state.overruns, sample)))


NETWORK = Tracker("network", 1, NetworkState(), _fold)


def resets_of(nic: Nic, moment: Moment) -> tuple[int | None, dict[str, int]]:
    """How often a NIC was reset, and why: by the driver's counters or by the log, whichever knows more."""
    logged = {reason or "unknown": count for reason, count in moment.state(NETWORK).resets.get(nic.name, {}).items()}
    total = sum(logged.values())
    if nic.total_resets is not None and nic.total_resets >= total:
        return nic.total_resets, nic.reset_reasons
    known = logged or "kmsg" not in moment.sample.unavailable
    return total if known else None, logged

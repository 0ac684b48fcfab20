"""Folds spikes with one task and cause into one group, however often and on however many cores they come."""

from msgspec.structs import replace

from zhtop.diagnosis import cadence
from zhtop.diagnosis.cpu.causes import past_entry
from zhtop.diagnosis.cpu.recurring import WORST_LASTS, over, priority
from zhtop.diagnosis.cpu.spikes import Spike, SpikeGroup, Spikes
from zhtop.model.repeats import AT_ONCE

_OPEN_SECONDS = 15.0  # ENA notices a stall up to 8 s late
_FORGET = 3600.0
_GROUPS = 24


def _same(a: Spike, b: Spike) -> bool:
    return (a.cpu, a.start) == (b.cpu, b.start)


def _rank(spike: Spike) -> tuple[int, float]:
    return spike.severity(), spike.seconds


def _outdoes(spike: Spike, old: Spike) -> bool:
    return _same(old, spike) or _rank(spike) > _rank(old) or spike.start - old.end > WORST_LASTS


def _join(group: SpikeGroup | None, spike: Spike, new: bool) -> SpikeGroup:
    if group is None:
        return SpikeGroup(spike, spike, 1, spike.start, (spike.start,), (spike.cpu,))
    latest = group.latest
    worst = spike if _outdoes(spike, group.worst) else group.worst
    current = spike if over(group, spike.start) or _outdoes(spike, group.current) else group.current
    group = replace(group, worst=worst, since_quiet=None if current is worst else current)
    if _same(latest, spike) or spike.end > latest.end:
        group = replace(group, latest=spike)
    if spike.cpu not in group.cpus:
        group = replace(group, cpus=tuple(sorted((*group.cpus, spike.cpu))))
    at_once = spike.start < latest.end + AT_ONCE  # on another core, or straight on from the last
    if new and not at_once:
        group = replace(group, count=group.count + 1, starts=(*group.starts, spike.start)[-cadence.KEPT :])
    return group


def fold(state: Spikes, changed: list[Spike], now: float) -> Spikes:
    if not changed and not state.open:
        return state
    groups = {group.latest.group: group for group in state.groups if now - group.latest.end < _FORGET}
    known, total = {spike.cpu: spike for spike in state.open}, state.total
    for spike in sorted(changed, key=lambda spike: spike.start):
        old = known.get(spike.cpu)
        new = not (old and _same(old, spike))
        if new:
            spike = replace(spike, group=(spike.who, spike.cause or past_entry(spike.stack).partition(";")[0]))
            total += 1
        known[spike.cpu] = spike
        groups[spike.group] = _join(groups.get(spike.group), spike, new)
    kept = sorted(groups.values(), key=lambda group: priority(group, now), reverse=True)
    still_open = tuple(spike for spike in known.values() if spike.ongoing or now - spike.end < _OPEN_SECONDS)
    return replace(state, open=still_open, groups=tuple(kept[:_GROUPS]), total=total)

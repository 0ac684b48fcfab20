"""Follows spikes, waits, and cores that come and go."""

from collections.abc import Iterator

from msgspec.structs import replace

from zhtop.diagnosis import cadence
from zhtop.diagnosis.cpu import spike_groups, spikes, starvation
from zhtop.diagnosis.cpu.heat import heat_series
from zhtop.diagnosis.cpu.spikes import Spike, Spikes
from zhtop.diagnosis.cpu.starvation import Episode, Starvation
from zhtop.diagnosis.tracker import Events, Folded, Tracker
from zhtop.model.base import Cpu, Record
from zhtop.model.events import Event
from zhtop.model.network import CORE_REASONS
from zhtop.model.sample import Sample

_HARMS = ("", "nic_stall", "soft_lockup", "hard_lockup", "nic_reset")


class CpuState(Record, frozen=True):
    spikes: Spikes = Spikes()
    starvations: tuple[Starvation, ...] = ()
    offline: tuple[Cpu, ...] | None = None


def _blame(latest: dict[int, Spike], episodes: list[Episode], events: Events) -> list[Spike]:
    """Returns the spikes that have gained a victim."""
    harmed: dict[int, Spike] = {}
    for episode in episodes:
        spike = latest.get(episode.cpu)
        overlap = min(spike.end, episode.end) - max(spike.start, episode.start) if spike else 0
        if spike and overlap > 0.4 * episode.seconds and episode.seconds > spike.waited:
            harmed[spike.cpu] = replace(spike, waited=episode.seconds, waiter=episode.thread)
    for event in events:
        spike = None if event.cpu is None else harmed.get(event.cpu) or latest.get(event.cpu)
        if spike and event.kind in _HARMS[_HARMS.index(spike.harm) + 1 :] and explains(spike, event):
            harmed[spike.cpu] = replace(spike, harm=event.kind)
    return list(harmed.values())


def explains(held: Spike | Episode, event: Event) -> bool:
    """Whether a core was held for long enough, at the right time, to have caused the event."""
    if event.kind.startswith("nic_") and event.reason not in CORE_REASONS:
        return False
    began = event.time - (event.seconds or 5)
    return held.cpu == event.cpu and min(held.end, event.time) - max(held.start, began - 8) >= 1


def _hotplugs(state: CpuState, sample: Sample) -> list[Event]:
    if sample.cpus is None or state.offline is None:
        return []
    offline = set(sample.cpus.offline)
    changed = sorted(offline.symmetric_difference(state.offline))
    return [Event(sample.time, "cpu_offline" if cpu in offline else "cpu_online", cpu=cpu) for cpu in changed]


def _fold(state: CpuState, sample: Sample, events: Events) -> Folded[CpuState]:
    spike_state, found = spikes.detect(state.spikes, sample)
    spike_state = spike_groups.fold(spike_state, found, sample.time)
    latest = {spike.cpu: spike for spike in spike_state.open}
    starvations, episodes = starvation.fold(state.starvations, sample, latest)
    if harmed := _blame(latest, episodes, events):
        spike_state = spike_groups.fold(spike_state, harmed, sample.time)
    held: list[Spike | Episode] = [*found, *(episode for episode in episodes if episode.severity())]
    return Folded(
        CpuState(spike_state, starvations, sample.cpus.offline if sample.cpus else state.offline),
        events=_hotplugs(state, sample) + [item.event() for item in held if not item.ongoing],
        marks=[item.event() for item in (*held, *harmed)],
    )


def _entries(state: CpuState) -> Iterator[Event]:
    for group in state.spikes.groups:
        shown = group.worst if group.worst.severity() > group.latest.severity() else group.latest
        first = shown.start - (cadence.period(group.starts) or 0) * (group.count - 1)
        yield replace(shown.event(), count=group.count, first=first, cpus=len(group.cpus))
    for core in state.starvations:
        if core.worst.severity():
            yield replace(core.worst.event(), count=core.count)


CPU = Tracker("cpu", 1, CpuState(), _fold, heat_series, _entries)

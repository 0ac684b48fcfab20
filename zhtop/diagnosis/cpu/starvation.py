"""Who was kept waiting on a core, and behind whom."""

from msgspec.structs import replace

from zhtop.diagnosis import cadence
from zhtop.diagnosis.cpu.recurring import WORST_LASTS, over, priority
from zhtop.diagnosis.cpu.spikes import Spike
from zhtop.model.base import Count, Cpu, Record, Seconds, Time
from zhtop.model.cpu import Wait
from zhtop.model.events import CRITICAL, INFO, WARNING, Event
from zhtop.model.findings import Thresholds
from zhtop.model.profile import REAL_TIME, Profile, Run, Task
from zhtop.model.sample import Sample

_SHORTEST = 0.1
_FORGET = 3600.0
_CORES = 32


class Episode(Record, frozen=True):
    cpu: Cpu
    thread: str
    start: Time
    seconds: Seconds
    ongoing: bool
    behind: Task | None
    in_kernel: bool
    weight: Count | None
    queues: tuple[tuple[str, Count], ...]  # NIC and queue, as mapped before any reset

    @property
    def end(self) -> float:
        return self.start + self.seconds

    def severity(self, limits: Thresholds = Thresholds()) -> int:  # noqa: B008 - frozen
        if self.seconds > limits.wait_critical:
            return CRITICAL
        return WARNING if self.seconds >= limits.wait_warning else INFO

    def event(self) -> Event:
        behind = self.behind.comm if self.behind else ""
        return Event(
            self.start, "starvation", self.thread, self.cpu, None, behind, self.seconds, severity=self.severity()
        )


class Starvation(Record, frozen=True):
    """The waits on one core."""

    worst: Episode
    latest: Episode
    count: Count
    starts: tuple[Time, ...]
    since_quiet: Episode | None = None  # the worst since they began again, if that is another

    @property
    def current(self) -> Episode:
        return self.since_quiet or self.worst


def _worse(old: Episode, new: Episode) -> Episode:
    return new if new.seconds >= old.seconds or new.start - old.end > WORST_LASTS else old


def _holder(wait: Wait, profile: Profile) -> Run | None:
    """A real-time task that ran for long enough, since no other could have had the core meanwhile. Else the busiest."""
    enough = min(wait.longest, profile.seconds) / 2 / (profile.weight(wait.cpu) or 1)
    runs = (run for run in profile.runs.get(wait.cpu, ()) if run.task.policy in REAL_TIME and run.samples >= enough)
    return max(runs, key=lambda run: run.samples, default=None) or profile.busiest(wait.cpu)


def _episode(wait: Wait, sample: Sample, spike: Spike | None, old: Episode | None) -> Episode | None:
    run = _holder(wait, sample.profile) if sample.profile else None
    behind, in_kernel = (run.task, run.kernel > run.user) if run else (None, False)
    seconds = wait.longest
    if spike and spike.end >= sample.start - 0.05:
        behind = spike.task
        in_kernel = True
        if spike.unyielding:  # then the waits were not many short ones
            seconds = max(seconds, min(wait.waited, spike.seconds))
    elif behind and behind.policy in REAL_TIME:
        seconds = max(seconds, wait.waited if wait.slices <= 4 else 0)
    continues = bool(old and old.ongoing and (wait.stuck or wait.was_stuck))
    undated = wait.seconds > 3 * sample.interval + 1 and seconds > sample.interval and not wait.stuck
    if seconds < _SHORTEST or undated:
        return None
    if old and continues:
        thread = wait.thread if seconds >= old.seconds else old.thread
        return replace(old, thread=thread, seconds=max(seconds, old.seconds), ongoing=bool(wait.stuck))
    start = sample.time - seconds
    if spike and in_kernel and not wait.stuck and spike.end >= sample.start - 0.05:
        start = min(spike.end, sample.time) - seconds
    if behind and behind.comm.partition("-")[0] == wait.thread:  # it was running by the time of the samples
        behind = None
    limits = sample.limits.of(behind.owner) if sample.limits and behind else None
    queues = tuple((nic.name, queue.id) for nic, queue in sample.nics.queues_on(wait.cpu)) if sample.nics else ()
    weight = limits.weight if limits else None
    seconds = round(seconds, 3)
    return Episode(wait.cpu, wait.thread, round(start, 3), seconds, bool(wait.stuck), behind, in_kernel, weight, queues)


def fold(
    state: tuple[Starvation, ...], sample: Sample, spikes: dict[int, Spike]
) -> tuple[tuple[Starvation, ...], list[Episode]]:
    """Also returns the episodes that began or grew."""
    waits = [wait for wait in sample.waits.waits if max(wait.waited, wait.stuck) >= _SHORTEST] if sample.waits else []
    if not waits and not state:
        return state, []
    cores = {core.latest.cpu: core for core in state if sample.time - core.latest.end < _FORGET}
    found: dict[int, Episode] = {}
    # ksoftirqd stands for its core when several threads waited about as long.
    for wait in sorted(waits, key=lambda wait: wait.longest * (1.5 if wait.thread.startswith("ksoft") else 1)):
        core = cores.get(wait.cpu)
        if episode := _episode(wait, sample, spikes.get(wait.cpu), core.latest if core else None):
            found[wait.cpu] = episode
    for cpu, core in cores.items():
        if core.latest.ongoing and cpu not in found and sample.waits:
            found[cpu] = replace(core.latest, ongoing=False)
    for cpu, episode in found.items():
        core = cores.get(cpu) or Starvation(episode, episode, 1, (episode.start,))
        worst = _worse(core.worst, episode)
        current = episode if over(core, episode.start) else _worse(core.current, episode)
        if episode.start != core.latest.start:
            core = replace(core, count=core.count + 1, starts=(*core.starts, episode.start)[-cadence.KEPT :])
        cores[cpu] = replace(core, latest=episode, worst=worst, since_quiet=None if current is worst else current)
    kept = sorted(cores.values(), key=lambda core: priority(core, sample.time), reverse=True)
    return tuple(kept[:_CORES]), list(found.values())

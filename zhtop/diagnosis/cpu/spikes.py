"""Finds spikes: one thread's kernel run that stands out from its core's normal."""

from math import log

from msgspec.structs import replace

from zhtop.diagnosis.cpu.causes import (
    BY_NAME,
    STATS_FLUSH,
    cause_of,
    cause_of_stack,
    telling_frame,
    top_function,
)
from zhtop.model.base import Count, Cpu, Record, Seconds, Time
from zhtop.model.events import CRITICAL, INFO, WARNING, Event
from zhtop.model.findings import Thresholds
from zhtop.model.profile import NO_SYMBOLS, Burst, Stack, Task
from zhtop.model.sample import Sample

# 96 cores give 17 million samples an hour, so a run must be rarer than this to be no accident.
_CHANCE = log(1e-8)
_MEMORY = 60  # samples over which a core's normal is averaged
_SCALE = 1000
_BLIND = 0.1
_ESTIMATED_ABOVE_NORMAL = 0.45
_SATURATED = 0.8
_USUAL_SOFTIRQS = 5  # a second
_SILENCE = 0.9  # seconds


class Spike(Record, frozen=True):
    cpu: Cpu
    task: Task | None
    start: Time
    seconds: Seconds
    function: str = ""
    cause: str = ""
    stack: Stack = ""
    ongoing: bool = False
    estimated: bool = False  # from whole intervals of ticks, for want of sampling
    blind: Seconds = 0
    silent: bool = False  # the core's NET_RX and TIMER counts stood still
    waited: Seconds = 0
    waiter: str = ""
    harm: str = ""  # the kind of the worst kernel log event on that core at that time
    group: tuple[str, str] = ("", "")

    @property
    def end(self) -> float:
        return self.start + self.seconds

    @property
    def who(self) -> str:
        return self.task.process or self.task.comm if self.task else "an unknown task"

    @property
    def unyielding(self) -> bool:
        cause = BY_NAME.get(self.cause)
        return bool(cause and not cause.yields) or (self.cause == STATS_FLUSH and self.blind >= _BLIND)

    def severity(self, limits: Thresholds = Thresholds()) -> int:  # noqa: B008 - frozen
        if self.waited > limits.wait_critical or self.harm in ("nic_reset", "soft_lockup", "hard_lockup"):
            return CRITICAL
        victim = self.waited >= limits.wait_warning or self.silent or self.harm
        return WARNING if victim or self.unyielding else INFO

    def event(self) -> Event:
        return Event(
            self.start, "spike", self.who, self.cpu, None, self.function, self.seconds, severity=self.severity()
        )


class SpikeGroup(Record, frozen=True):
    worst: Spike
    latest: Spike
    count: Count  # spikes on many cores at once are one
    first: Time
    starts: tuple[Time, ...]
    cpus: tuple[Cpu, ...]
    since_quiet: Spike | None = None  # the worst since they began again, if that is another

    @property
    def current(self) -> Spike:
        return self.since_quiet or self.worst


class Spikes(Record, frozen=True):
    readings: Count = 0
    normal: tuple[Count, ...] = ()  # each core's kernel share outside spikes, in thousandths
    softirqs: tuple[Count, ...] = ()  # each core's usual NET_RX and TIMER rate, in tenths
    open: tuple[Spike, ...] = ()  # each core's latest, while evidence for it can still arrive
    groups: tuple[SpikeGroup, ...] = ()
    total: Count = 0


def _at(values: tuple[int, ...], cpu: int) -> int:
    return values[cpu] if cpu < len(values) else 0


def _stands_out(burst: Burst, state: Spikes, sample: Sample) -> bool:
    profile = sample.profile
    assert profile
    inside = sum(
        min(other.hits, max(other.start + other.seconds - sample.start, 0) * profile.hz)
        for other in profile.bursts
        if other.cpu == burst.cpu
    )
    kernel = sum(run.kernel for run in profile.runs.get(burst.cpu, ()))
    around = (max(kernel - inside, 0) + 0.5) / (max(profile.samples_on(burst.cpu) - inside, 0) + 2)
    normal = min(max(around, _at(state.normal, burst.cpu) / _SCALE, 0.01), 0.99)
    return burst.hits * log(normal) + burst.misses * log(1 + burst.hits * (1 - normal)) < _CHANCE


def _describe(burst: Burst) -> Spike:
    stack = max(burst.stacks, key=burst.stacks.__getitem__, default="")
    function = top_function(burst.stacks)
    cause = cause_of(burst.stacks)
    # Time with interrupts off leaves one sample, and is what hurts however little of the run it was.
    if burst.blind >= _BLIND and (blind_cause := cause_of_stack(burst.blind_stack)) and blind_cause.name == STATS_FLUSH:
        stack = burst.blind_stack
        function = telling_frame(burst.blind_stack)
        cause = blind_cause
    name = cause.name if cause else ""
    stack = "" if stack == NO_SYMBOLS else stack
    return Spike(
        burst.cpu, burst.task, burst.start, burst.seconds, function, name, stack, burst.ongoing, False, burst.blind
    )


def _sampled(state: Spikes, sample: Sample, known: dict[int, Spike]) -> list[Spike]:
    spikes = []
    for burst in sample.profile.bursts if sample.profile else ():
        spike = _describe(burst)
        old = known.get(burst.cpu)
        if (old and old.start == burst.start) or spike.unyielding or _stands_out(burst, state, sample):
            spikes.append(spike)
    return spikes


def _estimated(state: Spikes, sample: Sample, known: dict[int, Spike], shares: list[int | None]) -> list[Spike]:
    profile = sample.profile
    spikes = []
    if "sampling" not in sample.unavailable:
        return []
    host = sorted(share for share in shares if share is not None)
    for cpu, share in enumerate(shares):
        if share is None or (profile and not profile.estimated and profile.samples_on(cpu)):
            continue
        # With no history yet, the other cores stand in for this one's normal.
        normal = _at(state.normal, cpu) if state.readings else host[(len(host) - 1) // 2]
        if share - normal < _ESTIMATED_ABOVE_NORMAL * _SCALE:
            continue
        runs = profile.runs.get(cpu, ()) if profile else ()
        task = max(runs, key=lambda run: run.kernel).task if runs else None
        old = known.get(cpu)
        seconds = round(sample.interval * share / _SCALE, 3)
        if old and old.ongoing and old.estimated:
            spikes.append(replace(old, seconds=round(old.seconds + seconds, 3), task=task or old.task))
        else:
            spikes.append(Spike(cpu, task, round(sample.time - seconds, 3), seconds, ongoing=True, estimated=True))
    return spikes


def _silent(spike: Spike, state: Spikes, sample: Sample) -> bool:
    softirqs = sample.softirqs
    return bool(
        softirqs
        and softirqs.seconds >= _SILENCE
        and spike.start <= softirqs.at - softirqs.seconds
        and spike.end >= softirqs.at - 0.1
        and _at(state.softirqs, spike.cpu) >= 10 * _USUAL_SOFTIRQS
        and not softirqs.on(spike.cpu, *softirqs.counts)
    )


def _average(old: tuple[int, ...], new: list[int | None], readings: int) -> tuple[int, ...]:
    weight = 1 / min(readings + 1, _MEMORY)
    padded = old + (0,) * (len(new) - len(old))
    return tuple([was if now is None else round(was + (now - was) * weight) for was, now in zip(padded, new)])


def detect(state: Spikes, sample: Sample) -> tuple[Spikes, list[Spike]]:
    """Returns the state with each core's normal moved on, and the spikes that began or grew."""
    ticks, softirqs = sample.cpus, sample.softirqs
    known = {spike.cpu: spike for spike in state.open}
    shares: list[int | None] = []
    if ticks:
        shares = [_SCALE * kernel // total if total else None for kernel, total in zip(ticks.kernel(), ticks.totals())]
    found = []
    for spike in _sampled(state, sample, known) + _estimated(state, sample, known, shares):
        old = known.get(spike.cpu)
        if old and old.start == spike.start:
            spike = replace(
                spike, silent=old.silent, waited=old.waited, waiter=old.waiter, harm=old.harm, group=old.group
            )
        found.append(replace(spike, silent=True) if _silent(spike, state, sample) else spike)
    spiking = {spike.cpu for spike in found}
    found += [replace(spike, ongoing=False) for spike in state.open if spike.ongoing and spike.cpu not in spiking]

    if not any(share is not None for share in shares):
        return state, found
    rates: list[int | None] = []
    if softirqs and softirqs.seconds:
        nothing = [0] * len(shares)
        scale = 10 / softirqs.seconds
        pairs = zip(softirqs.counts.get("NET_RX", nothing), softirqs.counts.get("TIMER", nothing))
        rates = [int((rx + timer) * scale) for rx, timer in pairs]
    if sample.profile is None or state.readings * sample.planned < 1:
        # Too early to tell a spike, and a core that was hot before zhtop started must not pass for normal.
        spiking.update(cpu for cpu, share in enumerate(shares) if (share or 0) > _SATURATED * _SCALE)
    for values in (shares, rates):
        for cpu in spiking:
            if cpu < len(values):
                values[cpu] = None
    normal = _average(state.normal, shares, state.readings)
    usual = _average(state.softirqs, rates, state.readings) if rates else state.softirqs
    return replace(state, readings=state.readings + 1, normal=normal, softirqs=usual), found

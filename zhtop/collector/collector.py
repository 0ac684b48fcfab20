"""Wires the sources together and builds one Sample per tick."""

import time
from collections import deque
from collections.abc import Callable, Collection
from typing import Any, TypeVar

from msgspec.structs import replace

from zhtop.collector.queue_map import QueueMap
from zhtop.collector.slot import DISABLED, WAITING, Slot
from zhtop.collector.watcher import Watcher
from zhtop.model.cgroups import Limits, Memcgs
from zhtop.model.cpu import CpuTicks, Interrupts, Waits
from zhtop.model.events import Event
from zhtop.model.profile import Owner, Profile
from zhtop.model.sample import Sample
from zhtop.sources import census
from zhtop.sources.cgroups.limits import LimitSource
from zhtop.sources.cgroups.memcg import MemcgSource
from zhtop.sources.clock import Clock
from zhtop.sources.host import read_host
from zhtop.sources.interrupts import InterruptSource
from zhtop.sources.kallsyms import NO_SYMBOLS, SymbolSource
from zhtop.sources.kmsg.source import KmsgSource
from zhtop.sources.netpath import NetPathSource
from zhtop.sources.nics import source as nics
from zhtop.sources.nics.ethtool import Ethtool
from zhtop.sources.owners import Owners
from zhtop.sources.proc_stat import CpuSource
from zhtop.sources.root import Root
from zhtop.sources.sampling.estimator import Estimator, hot_cores
from zhtop.sources.sampling.ring import PerfEvents
from zhtop.sources.sampling.sampler import Sampler
from zhtop.sources.sampling.tasks import TaskNames
from zhtop.sources.softirqs import SoftirqSource
from zhtop.sources.systemd.units import UnitSource
from zhtop.sources.vitals import VitalsSource
from zhtop.sources.waits import WaitSource

T = TypeVar("T")
_SLOW = 5.0
_LIMITED_OWNERS = 16
_HOLD_NICS = 8.0
_EVENT_BACKLOG = 2000


class Collector:
    def __init__(
        self,
        root: Root,
        interval: float = 1,
        disabled: Collection[str] = (),
        clock: Clock | None = None,
        perf: PerfEvents | None = None,
        ethtool: Ethtool | None = None,
    ) -> None:
        self.root, self.interval, self.clock = root, interval, clock or Clock()
        self._events: deque[Event] = deque(maxlen=_EVENT_BACKLOG)
        self.emit = self._events.append
        clock, owners = self.clock, Owners(root)
        self._host = read_host(root, clock)
        self._names = TaskNames(root, owners)
        self._sampler = Sampler(root, clock, self._names, perf)
        self._estimator = Estimator(root, clock, owners)
        self._queue_map = QueueMap()
        self._recent_owners: dict[Owner, None] = {}
        self._at = self._next_at = clock.now()

        interrupts = self._interrupt_source = InterruptSource(root, clock)
        sweep = census.CensusSource(root, clock)
        self._symbol_source = SymbolSource(root)
        self._memcg_source = MemcgSource(root, clock, owners)
        self._unit_source = UnitSource(root, clock, self.emit)
        ethtool = ethtool or (Ethtool() if root.live else None)
        self._nic_source = nics.NicSource(root, clock, interrupts, self.emit, ethtool)
        self._wait_source, self._limit_source = WaitSource(root, clock, sweep), LimitSource(root, clock)
        log = self._log = KmsgSource(
            root, clock, self.emit, lambda bus_id: self._nic_source.names_by_bus_id.get(bus_id)
        )
        self.watcher = Watcher(root, log)

        self._slots: list[Slot[Any]] = []

        def slot(name: str, read: Callable[[], T | None], period: float = 0, blocks: bool = False) -> Slot[T]:
            self._slots.append(Slot(name, read, period, blocks, self.clock.now))
            self._slots[-1].problem = DISABLED if name in disabled else ""
            return self._slots[-1]

        self._cpus = slot("cpus", CpuSource(root, clock).read)
        self._symbols = slot("symbols", self._symbol_source.read, _SLOW, blocks=True)
        self._sampling = slot("sampling", self._read_profile)
        self._estimates = slot("estimates", self._estimate, blocks=True)
        self._softirqs = slot("softirqs", SoftirqSource(root, clock).read)
        self._interrupts = slot("interrupts", interrupts.read, 1)
        self._vitals = slot("vitals", VitalsSource(root).read, 1)
        self._kmsg: Slot[None] = slot("kmsg", log.read, blocks=True)
        self._waits = slot("waits", self._read_waits, blocks=True)
        self._memcg = slot("memcg", self._read_memcgs, blocks=True)
        self._units = slot("units", self._unit_source.read, 1, blocks=True)
        self._nics = slot("nics", self._nic_source.read, nics.PERIOD if ethtool else 0, blocks=True)
        self._network = slot("network", NetPathSource(root, clock).read, _SLOW, blocks=True)
        self._census = slot("census", sweep.read, census.PERIOD, blocks=True)
        self._limits = slot("limits", self._read_limits, _SLOW, blocks=True)
        self._memcg.takes = interval
        self._starting: list[Slot[Any]] = [
            self._memcg,
            self._kmsg,
            self._census,
            self._nics,
            self._units,
            self._network,
        ]

    def start(self) -> float:
        """Takes the readings that the first Sample is measured from, and returns their time."""
        ticks = self._cpus.poll()
        self._at = self.clock.now()
        self._softirqs.poll()
        self._interrupts.poll()
        self._interrupts.period = 0
        if self._sampling.poll() is None and self._sampling.problem and ticks:
            self._estimates.poll()
        else:
            self._symbols.poll()
        for slot in self._starting:
            slot.poll()
        return self._at

    def tick(self, next_at: float, patience: float) -> Sample:
        """Waits no longer than `patience`, in all, for the sources that can block."""
        began, self._next_at = time.monotonic(), next_at

        def left() -> float:
            return max(began + patience - time.monotonic(), 0.0001)

        ticks = self._cpus.poll()
        before, self._at = self._at, self.clock.now()
        softirqs, interrupts = self._softirqs.poll(), self._poll_interrupts()
        profile = self._sampling.poll()
        if profile is None and self._sampling.problem and ticks:
            profile = self._fresh(self._estimates, left())
        self._note_owners(profile)
        for slot in self._starting:
            slot.collect(left())
        self._starting = [slot for slot in self._starting if slot.problem == WAITING]
        waits = self._fresh(self._waits, left()) if ticks and self._census.value else None
        self._kmsg.poll(left())
        self._memcg.collect(left())
        if step := self.clock.check_wall():
            self.emit(
                Event(self._at, "clock_step", reason="forward" if step > 0 else "back", seconds=round(abs(step), 3))
            )
        events = self._queue_map.locate([self._events.popleft() for _ in range(len(self._events))])
        self._guard_nics(profile, waits, events)
        sample = Sample(
            self._at,
            round(self._at - before, 3),
            self.interval,
            self.clock.skew,
            events=events,
            cpus=ticks,
            profile=profile,
            softirqs=softirqs,
            interrupts=interrupts,
            waits=waits,
            memcg=self._memcg.poll(),
            units=self._units.poll(),
            nics=self._nics.poll(),
            vitals=self._vitals.poll(),
            network=self._network.poll(),
            census=self._census.poll(),
            limits=self._limits.poll(),
        )
        self._queue_map.note(self._at, sample.nics)
        if self._unit_source.running != self._host.services:
            self._host = replace(self._host, services=self._unit_source.running)
        return replace(sample, host=self._host, unavailable=self._problems())

    @property
    def holds_a_note(self) -> bool:
        return any(event.kind == "note" for event in list(self._events))

    def drain(self) -> None:
        """Empties the sample rings between the ticks of a long interval."""
        if self._symbols.value and not self._sampling.problem:
            self._sampler.drain(self._symbols.value)

    def close(self) -> None:
        for source in (self._sampler, self._memcg_source, self._unit_source, self._log, self.root):
            source.close()

    def _fresh(self, slot: Slot[T], patience: float) -> T | None:
        """For readings that describe one interval, and so must not be repeated."""
        slot.collect()  # one that came late joins this Sample
        value, slot.value = slot.value or slot.poll(patience), None
        return value

    def _poll_interrupts(self) -> Interrupts | None:
        began = time.thread_time()
        before, reading = self._interrupts.value, self._interrupts.poll()
        if reading is not before:
            # The kernel takes milliseconds to print this file on a wide host: spend a thousandth of a core on it.
            urgent = self._at < self._nic_source.hold_until
            self._interrupts.period = 1 if urgent else min(max(1000 * (time.thread_time() - began), 1), _SLOW)
        if self._interrupt_source.moved:  # the queue map follows at once; the stats keep their pace
            self._interrupt_source.moved = False
            self._nics.hasten()
        return reading

    def _read_profile(self) -> Profile | None:
        ticks = self._cpus.value
        self._sampler.follow(ticks.online() if ticks else [])
        symbols = NO_SYMBOLS if self._symbols.disabled else self._symbols.poll()
        self._symbols.value = symbols
        if symbols is None or ticks is None:
            return None
        profile = self._sampler.read(symbols)
        self._sampler.revive(ticks.busy)
        return profile

    def _estimate(self) -> Profile | None:
        ticks: CpuTicks | None = self._cpus.value
        cpus = hot_cores(ticks) | self.watcher.open_cores() if ticks else set()
        return self._estimator.read(ticks, cpus) if ticks and cpus else None

    def _read_waits(self) -> Waits:
        ticks, profile = self._cpus.value, self._sampling.value
        bursting = {burst.cpu for burst in profile.bursts} if profile else set()
        return self._wait_source.read(ticks.busy() if ticks else [], bursting)

    def _read_memcgs(self) -> Memcgs:
        return self._memcg_source.read(self._next_at - 0.002)

    def _read_limits(self) -> Limits:
        owners, self._recent_owners = list(self._recent_owners), {}
        found = ((owner, self._names.memberships.get(owner)) for owner in owners)
        return self._limit_source.read({owner: membership for owner, membership in found if membership})

    def _note_owners(self, profile: Profile | None) -> None:
        if profile and not self._recent_owners:
            load: dict[Owner, int] = {}
            for runs in profile.runs.values():
                for run in runs:
                    load[run.task.owner] = load.get(run.task.owner, 0) + run.user + len(run.stacks)
            self._recent_owners = dict.fromkeys(sorted(load, key=load.__getitem__, reverse=True)[:_LIMITED_OWNERS])

    def _guard_nics(self, profile: Profile | None, waits: Waits | None, events: tuple[Event, ...]) -> None:
        """A stats read during a stall can block on the network lock, or cause the very reset that is feared."""
        self._nic_source.log_readable = not self._kmsg.problem.startswith(("/dev/kmsg", "cannot", "disabled"))
        if (
            any(event.kind.startswith("nic_") and self._at - event.time < _HOLD_NICS for event in events)
            or (waits and any(wait.stuck for wait in waits.waits))
            or (profile and any(burst.blind > 0.5 for burst in profile.bursts))
        ):
            self._nic_source.hold_until = self._at + _HOLD_NICS

    def _problems(self) -> dict[str, str]:
        problems = {slot.name: slot.problem for slot in self._slots}
        problems["sampling"] = problems["sampling"] or self._sampler.problem
        problems["symbols"] = problems["symbols"] or self._symbol_source.problem
        problems["units"] = problems["units"] or self._unit_source.problem
        if self._census.value is None:
            problems["waits"] = problems["waits"] or "the kernel's threads are not listed yet"
        return {name: problem for name, problem in problems.items() if problem}

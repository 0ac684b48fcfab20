"""Samples every core all the time, so that the evidence for a spike exists before anyone looks."""

import errno
import heapq
import time
from collections.abc import Callable
from operator import itemgetter

from msgspec import Struct

from zhtop.model.events import Event
from zhtop.model.profile import Burst, Profile, Run, Task
from zhtop.model.text import ranges
from zhtop.sources.clock import Clock
from zhtop.sources.cpu.kallsyms import Symbols
from zhtop.sources.cpu.sampling import sideband
from zhtop.sources.cpu.sampling.decoder import CoreDecoder, Streak, Who
from zhtop.sources.cpu.sampling.ring import PerfEvents, Ring
from zhtop.sources.cpu.sampling.stacks import Chains
from zhtop.sources.cpu.sampling.tasks import TaskNames
from zhtop.sources.root import Root, Unavailable

# Primes, so that sampling does not fall into step with a timer. The lower ones are for overload.
RATES = (49, 23, 11)
# Fractions of a core spent decoding.
_BUDGET = 0.3
_CALM = 0.08
_TICKS_TO_SLOW = 5
_TICKS_TO_RECOVER = 30
_RETRY_SECONDS = 30
_SILENT_SECONDS = 1.5
_STACKS_PER_BURST = 6
_ADVICE = {
    errno.EACCES: "run as root, or with CAP_PERFMON (on Debian and Ubuntu, CAP_SYS_ADMIN)",
    errno.EPERM: "run as root, or with CAP_PERFMON and CAP_IPC_LOCK and no seccomp filter",
    errno.EMFILE: "raise ulimit -n",
}


class _Core(Struct):
    samples: Ring
    sideband: Ring | None
    decoder: CoreDecoder
    silent: float = 0

    def close(self) -> None:
        self.samples.close()
        if self.sideband:
            self.sideband.close()


class Sampler:
    def __init__(
        self,
        root: Root,
        clock: Clock,
        names: TaskNames,
        emit: Callable[[Event], None],
        events: PerfEvents | None = None,
    ) -> None:
        self._root = root
        self._clock = clock
        self._names = names
        self._emit = emit
        self._events = events or PerfEvents()
        self._cores: dict[int, _Core] = {}
        self._online: list[int] = []
        self._chains: Chains | None = None
        self._cgroups: dict[Who, int] = {}
        self._refusal = ""
        self._retry_at = 0.0
        self._rate = self._strain = self._lost_sideband = 0
        self._at = clock.now()
        self.problem = ""

    def follow(self, online: list[int]) -> None:
        """Keeps one event per online core. An event does not resume when its core comes back."""
        if online != self._online or (self._refusal and self._clock.now() >= self._retry_at):
            self._online = online
            self._retry_at = self._clock.now() + _RETRY_SECONDS
            self._reopen(self._cores.keys() - set(online))
        if not self._cores:
            raise Unavailable(self._refusal or "no core is known, since /proc/stat cannot be read")

    def _reopen(self, closing: set[int]) -> None:
        """Closes these, and at once opens all that are online and not open, or the next reading would be empty."""
        for cpu in closing:
            self._cores.pop(cpu).close()
        self._refusal = ""
        for cpu in [cpu for cpu in self._online if cpu not in self._cores]:
            try:
                self._root.require_live("sampling")
                self._root.require_host_namespace("pid")
                decoder_hz = RATES[self._rate]
                ring = self._events.samples(cpu, decoder_hz)
                core = self._cores[cpu] = _Core(ring, None, CoreDecoder(decoder_hz, self._events.cgroup_ids))
                core.sideband = self._events.sideband(cpu)
            except OSError as error:
                if error.errno != errno.ENODEV:  # went offline just now
                    advice = _ADVICE.get(error.errno or 0, "this kernel may lack perf events")
                    self._refusal = f"perf_event_open: {error.strerror}; {advice}"
                    return
            except Unavailable as error:
                self._refusal = str(error)
                return

    def drain(self) -> None:
        if self._chains is None:  # the rings keep the samples until there are symbols
            return
        records: list[sideband.SidebandRecord] = []
        for core in self._cores.values():
            core.decoder.feed(core.samples.drain(), self._chains, self._cgroups)
            if core.sideband and (data := core.sideband.drain()):
                records += sideband.parse(data)
        if records:
            self._lost_sideband += self._names.take_sideband(records)

    def read(self, symbols: Symbols) -> Profile:
        began = time.thread_time()
        if self._chains is None or self._chains.symbols is not symbols:
            self._chains = Chains(symbols)
        self.drain()
        before = self._at
        self._at = self._clock.now()
        seconds = round(self._at - before, 3)
        seen: set[Who] = set()
        for core in self._cores.values():
            decoder = core.decoder
            seen.update(decoder.user, decoder.kernel)
            seen.update(streak.who for streak in (*decoder.finished, decoder.streak) if streak)
        tasks = self._names.resolve(seen, self._cgroups, len(self._cores), self._at)
        self._cgroups = {}

        samples = [0] * (max(self._cores) + 1)
        runs = {}
        bursts = []
        lost = 0
        for cpu, core in self._cores.items():
            decoder = core.decoder
            user, kernel = decoder.user, decoder.kernel
            samples[cpu] = decoder.samples
            lost = lost + decoder.lost
            if user or kernel:
                runs[cpu] = [Run(tasks[who], user.get(who, 0), kernel.get(who) or {}) for who in user | kernel]
            bursts += [self._burst(cpu, streak, tasks, False) for streak in decoder.finished]
            if (streak := decoder.streak) and streak.long and streak.hits > streak.reported:
                streak.reported = streak.hits
                bursts.append(self._burst(cpu, streak, tasks, True))
            core.silent = 0 if decoder.samples else core.silent + seconds
            decoder.reset()
        profile = Profile(seconds, RATES[self._rate], samples, runs, tuple(bursts), lost)
        self._describe(lost)
        self._adapt((time.thread_time() - began) / max(seconds, 0.1))
        return profile

    def _burst(self, cpu: int, streak: Streak, tasks: dict[Who, Task], ongoing: bool) -> Burst:
        return Burst(
            cpu,
            tasks[streak.who],
            self._clock.from_monotonic(streak.start / 1e9),
            round((streak.end - streak.start) / 1e9, 3),
            streak.hits,
            streak.misses,
            dict(heapq.nlargest(_STACKS_PER_BURST, streak.stacks.items(), key=itemgetter(1))),
            ongoing,
            round(streak.blind / 1e9, 3),
            streak.blind_stack,
        )

    def _describe(self, lost: int) -> None:
        left_out = [cpu for cpu in self._online if cpu not in self._cores] if self._refusal else []
        problems = (
            left_out and f"cpus {ranges(left_out)} are not sampled: {self._refusal}",
            not left_out and self._refusal and f"short-lived tasks may have no name: {self._refusal}",
            self._rate and f"sampling at {RATES[self._rate]} Hz to stay within zhtop's CPU budget",
            lost and f"{lost:,} samples were lost",
            self._lost_sideband and f"{self._lost_sideband:,} fork records were lost, so some tasks have no name",
            self._names.problem,
        )
        self.problem = "; ".join(problem for problem in problems if isinstance(problem, str) and problem)
        for kind, count in (("samples_lost", lost), ("forks_lost", self._lost_sideband)):
            if count:
                self._emit(Event(self._at, kind, count=count))
        self._lost_sideband = 0

    def _adapt(self, cost: float) -> None:
        self._strain = max(self._strain, 0) + 1 if cost > _BUDGET else min(self._strain, 0) - 1 if cost < _CALM else 0
        rate = self._rate + (self._strain >= _TICKS_TO_SLOW) - (self._strain <= -_TICKS_TO_RECOVER)
        if rate != self._rate and 0 <= rate < len(RATES):
            self._rate = rate
            self._strain = 0
            self._reopen(set(self._cores))

    def revive(self, busy: Callable[[], list[float]]) -> None:
        """Reopens cores that run but send nothing: they went offline and came back between two readings."""
        silent = (cpu for cpu, core in self._cores.items() if core.silent > _SILENT_SECONDS)
        if dead := {cpu for cpu in silent if any(busy()[cpu : cpu + 1])}:
            self._reopen(dead)

    def close(self) -> None:
        while self._cores:
            self._cores.popitem()[1].close()

"""The cores: their ticks, what ran on them (sampled, or else estimated), and who waited."""

from zhtop.collector.reader import Context, Reader
from zhtop.collector.slot import WAITING
from zhtop.collector.tasks import CensusReader
from zhtop.model.cpu import CpuTicks, Softirqs, Waits
from zhtop.model.profile import Owner, Profile
from zhtop.sources.cpu.kallsyms import NO_SYMBOLS, Symbols, SymbolSource
from zhtop.sources.cpu.proc_stat import CpuSource
from zhtop.sources.cpu.sampling.estimator import Estimator, hot_cores
from zhtop.sources.cpu.sampling.sampler import Sampler
from zhtop.sources.cpu.sampling.tasks import TaskNames
from zhtop.sources.cpu.softirqs import SoftirqSource
from zhtop.sources.cpu.waits import WaitSource

_SYMBOL_PATIENCE = 8.0  # the rings keep the samples meanwhile


class TickReader(Reader[CpuTicks]):
    def set_up(self, context: Context) -> None:
        self._source = CpuSource(context.root, context.clock)

    def read(self) -> CpuTicks:
        return self._source.read()


class SoftirqReader(Reader[Softirqs]):
    def set_up(self, context: Context) -> None:
        self._source = SoftirqSource(context.root, context.clock)

    def read(self) -> Softirqs | None:
        return self._source.read()


class SymbolReader(Reader[Symbols]):
    """Polled by sampling alone, since without that nothing needs them."""

    primed = False

    def set_up(self, context: Context) -> None:
        self._source = SymbolSource(context.root)

    def read(self) -> Symbols:
        return self._source.read()

    def take(self, patience: float) -> None:
        return None

    def caveat(self) -> str:
        return self._source.problem


class SamplingReader(Reader[Profile]):
    checked = False  # it is large, and its numbers are zhtop's own counts

    def set_up(self, context: Context) -> None:
        self._ticks = context.reader(TickReader)
        self._symbols = context.reader(SymbolReader)
        self._known_symbols: Symbols | None = None
        self._symbols_due = context.clock.now() + _SYMBOL_PATIENCE
        self._names = TaskNames(context.root, context.owners)
        self._sampler = Sampler(context.root, context.clock, self._names, context.emit, context.perf)

    def read(self) -> Profile | None:
        ticks = self._ticks.value
        self._sampler.follow(ticks.online() if ticks else [])
        self._known_symbols = self._symbols.poll() or self._known_symbols
        awaited = self._known_symbols is None and not self._symbols.failing
        if ticks is None or (awaited and self.context.clock.now() < self._symbols_due):
            return None
        profile = self._sampler.read(self._known_symbols or NO_SYMBOLS)
        self._sampler.revive(ticks.busy)
        return profile

    def membership(self, owner: Owner) -> dict[str, str] | None:
        return self._names.memberships.get(owner)

    def caveat(self) -> str:
        return self._sampler.problem

    def drain(self) -> None:
        if not self.problem:
            self.attempt(self._sampler.drain)

    def close(self) -> None:
        self._sampler.close()


class EstimateReader(Reader[Profile]):
    primed = False

    def set_up(self, context: Context) -> None:
        self._ticks = context.reader(TickReader)
        self._sampling = context.reader(SamplingReader)
        self._estimator = Estimator(context.root, context.clock, context.owners)

    def read(self) -> Profile | None:
        ticks = self._ticks.value
        if ticks is None:
            return None
        cpus = hot_cores(ticks)
        if (watch := self.context.watch) and watch.kind == "core":
            cpus.add(watch.number)
        return self._estimator.read(ticks, cpus) if cpus else None

    def take(self, patience: float) -> Profile | None:
        if self._sampling.problem and self._ticks.value:
            return self.fresh(patience)
        self.rest()
        return None

    def membership(self, owner: Owner) -> dict[str, str] | None:
        return self._estimator.memberships.get(owner)


class WaitReader(Reader[Waits]):
    primed = False

    def set_up(self, context: Context) -> None:
        self._ticks = context.reader(TickReader)
        self._census = context.reader(CensusReader)
        self._source = WaitSource(context.root, context.clock, self._census.sweep)
        self._bursting: set[int] = set()

    def read(self) -> Waits:
        ticks = self._ticks.value
        return self._source.read(ticks.busy() if ticks else [], self._bursting)

    def take(self, patience: float) -> Waits | None:
        profile = self.context.sample.profile
        self._bursting = {burst.cpu for burst in profile.bursts} if profile else set()
        return self.fresh(patience) if self._ticks.value and self._census.has_core_threads else None

    def caveat(self) -> str:
        if self._census.has_core_threads:
            return ""
        return f"the kernel's threads are not listed ({self._census.problem or WAITING})"

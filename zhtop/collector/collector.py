"""Reads the sources that the table lists, and builds one Sample per tick."""

import time
from collections.abc import Collection
from pkgutil import resolve_name
from queue import SimpleQueue
from typing import Any

from msgspec.structs import replace

from zhtop.collector.reader import Context, Reader
from zhtop.collector.slot import WAITING
from zhtop.collector.watcher import Watcher
from zhtop.model.events import Event
from zhtop.model.sample import Sample
from zhtop.model.sources import SOURCES
from zhtop.sources.clock import Clock
from zhtop.sources.cpu.sampling.ring import PerfEvents
from zhtop.sources.host.identity import read_host, time_zone
from zhtop.sources.network.ethtool import Ethtool
from zhtop.sources.root import Root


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
        self.interval = interval
        self.clock = clock or Clock()
        self._events: SimpleQueue[Event] = SimpleQueue()  # each source bounds what one reading adds
        self.emit = self._events.put
        self._host = read_host(root, self.clock)
        self._at = self.clock.now()
        self._context = Context(root, self.clock, interval, self.emit, perf, ethtool)

        kinds = [resolve_name("zhtop.collector." + source.reader.replace(".", ":")) for source in SOURCES.values()]
        self._readers: list[Reader[Any]] = list(map(self._context.reader, kinds))
        for reader in self._readers:
            if reader.name in disabled:
                reader.disable()
        self._starting = [reader for reader in self._readers if reader.primed and reader.source.blocks]
        others = self._readers[1:]
        self._quick = [reader for reader in others if not reader.source.repeats and not reader.source.blocks]
        self._blocking = [reader for reader in others if not reader.source.repeats and reader.source.blocks]
        self._repeating = [reader for reader in others if reader.source.repeats]
        self._amending = [reader for reader in self._readers if type(reader).amend is not Reader.amend]
        self.watcher = Watcher(self._context, self._readers)

    def start(self) -> float:
        """Takes the readings that the first Sample is measured from, and returns their time."""
        first, *others = self._readers
        first.poll()
        self._at = self.clock.now()
        for reader in others:
            if reader.primed:
                reader.poll()
        return self._at

    def tick(self, next_at: float, patience: float) -> Sample:
        """Waits no longer than `patience`, in all, for the sources that can block."""
        deadline = time.monotonic() + patience
        context = self._context
        context.next_at = next_at

        context.sample = Sample(0, 0, self.interval, host=replace(self._host, **time_zone()))
        self._take(self._readers[:1], deadline)
        before = self._at
        self._at = self.clock.now()
        context.sample = replace(context.sample, time=self._at, interval=round(self._at - before, 3))
        self._take(self._quick, deadline)
        self._await_first_answers(deadline)
        self._take(self._blocking, deadline)
        # Before the others begin their next read, whose events belong with the Sample that gets that reading.
        context.sample = replace(context.sample, events=self._take_events(), skew=self.clock.skew)
        self._take(self._repeating, deadline)

        problems = {reader.name: problem for reader in self._readers if (problem := reader.problem or reader.caveat())}
        sample = replace(context.sample, unavailable=problems)
        for reader in self._amending:
            sample = reader.amend(sample)
        return sample

    @property
    def holds_events(self) -> bool:
        return not self._events.empty()

    def drain(self) -> None:
        for reader in self._readers:
            reader.drain()

    def close(self) -> None:
        for reader in self._readers:
            reader.close()
        self._context.root.close()

    def _take(self, readers: list[Reader[Any]], deadline: float) -> None:
        for reader in readers:
            reading = reader.take(_left_until(deadline))
            if reading is not None and reader.source.fills:
                self._context.sample = replace(self._context.sample, **{reader.source.fills: reading})

    def _await_first_answers(self, deadline: float) -> None:
        for reader in self._starting:
            reader.collect(_left_until(deadline))
        self._starting = [reader for reader in self._starting if reader.problem == WAITING]

    def _take_events(self) -> tuple[Event, ...]:
        if step := self.clock.check_wall():
            direction = "forward" if step > 0 else "back"
            self.emit(Event(self._at, "clock_step", reason=direction, seconds=round(abs(step), 3)))
        return tuple(self._events.get() for _ in range(self._events.qsize()))


def _left_until(deadline: float) -> float:
    return max(deadline - time.monotonic(), 0.0001)

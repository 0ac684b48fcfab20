"""NICs and their interrupts: read seldom on a calm host, and with care during a stall."""

import time

from msgspec.structs import replace

from zhtop.collector.log import KmsgReader
from zhtop.collector.queue_map import QueueMap
from zhtop.collector.reader import Context, Reader
from zhtop.model.cpu import Interrupts
from zhtop.model.network import NetPath, Nics
from zhtop.model.sample import Sample
from zhtop.sources.cpu.interrupts import InterruptSource
from zhtop.sources.network.ethtool import Ethtool
from zhtop.sources.network.nics import PERIOD, NicSource
from zhtop.sources.network.path import NetPathSource

_HOLD_SECONDS = 8.0
_LONG_BLIND_SECONDS = 0.5
_SLOWEST_INTERRUPTS = 5.0


class InterruptReader(Reader[Interrupts]):
    def set_up(self, context: Context) -> None:
        self.lines = InterruptSource(context.root, context.clock)
        self.urgent_until = 0.0

    def read(self) -> Interrupts | None:
        return self.lines.read()

    def take(self, patience: float) -> Interrupts | None:
        began = time.thread_time()
        before = self.value
        reading = self.poll()
        if reading is not before:
            # The kernel takes milliseconds to print this file on a wide host: spend a thousandth of a core on it.
            affordable = min(max(1000 * (time.thread_time() - began), 1), _SLOWEST_INTERRUPTS)
            self.period = 1 if self.context.clock.now() < self.urgent_until else affordable
        return reading


def _stall_suspected(sample: Sample, now: float) -> bool:
    return bool(
        any(event.kind.startswith("nic_") and now - event.time < _HOLD_SECONDS for event in sample.events)
        or (sample.waits and any(wait.stuck for wait in sample.waits.waits))
        or (sample.profile and any(burst.blind > _LONG_BLIND_SECONDS for burst in sample.profile.bursts))
    )


class NicReader(Reader[Nics]):
    def set_up(self, context: Context) -> None:
        ethtool = context.ethtool or (Ethtool() if context.root.live else None)
        self.period = PERIOD if ethtool else 0
        self._interrupts = context.reader(InterruptReader)
        self._log = context.reader(KmsgReader)
        self._source = NicSource(context.root, context.clock, self._interrupts.lines, context.emit, ethtool)
        self._queue_map = QueueMap()

    def read(self) -> Nics:
        return self._source.read()

    def take(self, patience: float) -> Nics | None:
        now = self.context.clock.now()
        self._source.log_readable = not self._log.failing
        # A stats read during a stall can block on the network lock, or cause the very reset that is feared.
        if _stall_suspected(self.context.sample, now):
            self._source.hold_until = self._interrupts.urgent_until = now + _HOLD_SECONDS
        if self._interrupts.lines.moved:  # the queue map follows at once; the stats keep their pace
            self._interrupts.lines.moved = False
            self.hasten()
        return self.poll()

    def amend(self, sample: Sample) -> Sample:
        events = self._queue_map.locate(sample.events)
        self._queue_map.note(sample.time, sample.nics)
        return replace(sample, events=events) if events else sample


class PathReader(Reader[NetPath]):
    def set_up(self, context: Context) -> None:
        self._source = NetPathSource(context.root, context.clock)

    def read(self) -> NetPath:
        return self._source.read()

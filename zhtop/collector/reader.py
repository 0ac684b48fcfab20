"""What joins a source to the collector. model/sources.py names each source's reader."""

from collections.abc import Callable
from math import inf
from typing import Any, NamedTuple

from msgspec import Struct

from zhtop.collector.slot import Slot
from zhtop.model.detail import Detail, Watch
from zhtop.model.events import Event
from zhtop.model.sample import Sample
from zhtop.model.sources import SOURCES
from zhtop.sources.clock import Clock
from zhtop.sources.cpu.sampling.ring import PerfEvents
from zhtop.sources.network.ethtool import Ethtool
from zhtop.sources.owners import Owners
from zhtop.sources.root import Root

_SOURCE_OF = {f"zhtop.collector.{source.reader}": source for source in SOURCES.values()}


class Context(Struct, dict=True):
    """What the readers share."""

    root: Root
    clock: Clock
    interval: float
    emit: Callable[[Event], None]
    perf: PerfEvents | None
    ethtool: Ethtool | None
    watch: Watch | None = None  # what the screen has open
    next_at: float = 0  # when the next Sample is due
    sample: Sample = Sample(0, 0)  # the one that is being put together

    def __post_init__(self) -> None:
        self.owners = Owners(self.root)
        self._readers: dict[type, Any] = {}

    def reader[R: Reader[Any]](self, kind: type[R]) -> R:
        if kind not in self._readers:
            self._readers[kind] = kind(self)
        reader: R = self._readers[kind]
        return reader


class DetailReader(NamedTuple):
    read: Callable[[Watch], Detail]  # on a thread of its own
    period: float = inf


class Reader[T](Slot[T]):
    primed = True  # read once before the first Sample, which is then measured from that or waits for it

    def __init__(self, context: Context) -> None:
        self.source = _SOURCE_OF[f"{type(self).__module__}.{type(self).__name__}"]
        super().__init__(self.source.name, self.read, self.source.period, self.source.blocks, context.clock.now)
        self.context = context
        self.set_up(context)

    def set_up(self, context: Context) -> None:
        """Reads nothing that can fail or hang."""

    def read(self) -> T | None:
        """Raises Unavailable with the reason and the fix. If the source blocks, this runs on its thread."""
        raise NotImplementedError

    def take(self, patience: float) -> T | None:
        """The reading for this Sample."""
        return self.fresh(patience) if self.source.blocks and not self.source.repeats else self.poll()

    def amend(self, sample: Sample) -> Sample:
        """For what the source knows about other parts of the finished Sample."""
        return sample

    def caveat(self) -> str:
        """What its readings leave out."""
        return ""

    def details(self) -> dict[str, DetailReader]:
        """What the screen can ask it for, by the kind of Watch."""
        return {}

    def drain(self) -> None:
        """Called between the Samples of a long interval."""

    def close(self) -> None:
        pass

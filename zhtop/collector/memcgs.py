"""Memory cgroups."""

from zhtop.collector.reader import Context, Reader
from zhtop.model.memcgs import Memcgs
from zhtop.sources.memcgs.source import MemcgSource

_BEFORE_THE_TICK = 0.002


class MemcgReader(Reader[Memcgs]):
    """Each read watches until the next Sample is due."""

    def set_up(self, context: Context) -> None:
        self._source = MemcgSource(context.root, context.clock, context.owners, context.emit)
        self.takes = context.interval

    def read(self) -> Memcgs:
        return self._source.read(self.context.next_at - _BEFORE_THE_TICK)

    def take(self, patience: float) -> Memcgs | None:
        self.collect(patience)
        return self.poll()

    def close(self) -> None:
        self._source.close()

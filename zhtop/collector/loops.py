"""systemd's units."""

from msgspec.structs import replace

from zhtop.collector.reader import Context, DetailReader, Reader
from zhtop.model.loops import Units
from zhtop.model.sample import Sample
from zhtop.sources.loops.units import UnitSource
lazy from zhtop.sources.loops.journal import journal_detail


class UnitReader(Reader[Units]):
    def set_up(self, context: Context) -> None:
        self._source = UnitSource(context.root, context.clock, context.emit)

    def read(self) -> Units:
        return self._source.read()

    def amend(self, sample: Sample) -> Sample:
        return replace(sample, host=replace(sample.host, services=self._source.running))

    def caveat(self) -> str:
        return self._source.problem

    def details(self) -> dict[str, DetailReader]:
        return {"journal": DetailReader(lambda watch: journal_detail(self.context.root, watch), period=10)}

    def close(self) -> None:
        self._source.close()

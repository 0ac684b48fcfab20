"""Load, memory and pressure."""

from zhtop.collector.reader import Context, Reader
from zhtop.model.host import Vitals
from zhtop.sources.host.vitals import VitalsSource


class VitalsReader(Reader[Vitals]):
    primed = False

    def set_up(self, context: Context) -> None:
        self._source = VitalsSource(context.root)

    def read(self) -> Vitals:
        return self._source.read()

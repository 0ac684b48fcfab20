"""The kernel log. It gives events, and no reading."""

from functools import partial

from zhtop.collector.reader import Context, DetailReader, Reader
from zhtop.sources.log.kmsg import KmsgSource, log_detail
from zhtop.sources.network.device import name_of_device


class KmsgReader(Reader[None]):
    def set_up(self, context: Context) -> None:
        self._source = KmsgSource(context.root, context.clock, context.emit, partial(name_of_device, context.root))

    def read(self) -> None:
        self._source.read()

    def details(self) -> dict[str, DetailReader]:
        return {"kernel_log": DetailReader(lambda watch: log_detail(list(self._source.raw), watch))}

    def close(self) -> None:
        self._source.close()

"""The slow sweep over processes, and what the screen asks about single ones."""

from zhtop.collector.reader import Context, DetailReader, Reader
from zhtop.model.tasks import Census
from zhtop.sources.tasks.census import CensusSource
lazy from zhtop.sources.tasks.blocked import blocked_detail
lazy from zhtop.sources.tasks.thread import thread_detail


class CensusReader(Reader[Census]):
    def set_up(self, context: Context) -> None:
        self.sweep = CensusSource(context.root, context.clock)

    def read(self) -> Census | None:
        return self.sweep.read()

    @property
    def has_core_threads(self) -> bool:
        """The kernel's threads come first in a sweep, whose end can take a minute on a crowded host."""
        return bool(self.value or (self.sweep.core_threads and not self.failing))

    def details(self) -> dict[str, DetailReader]:
        root = self.context.root
        return {
            "task": DetailReader(lambda watch: thread_detail(root, watch), period=3),
            "blocked": DetailReader(lambda watch: blocked_detail(root)),
        }

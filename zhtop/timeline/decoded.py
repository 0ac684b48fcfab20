"""A block's contents, taken in a step at a time so that the screen can go on meanwhile."""

from collections.abc import Callable
from typing import Self

from zhtop.diagnosis.tracker import Knowledge, Moment
from zhtop.diagnosis.trackers import step, trace_of
from zhtop.history.block import Block
from zhtop.history.head import Head
from zhtop.history.reader import BlockReader
from zhtop.model.sample import Sample
from zhtop.model.trace import Trace
from zhtop.timeline.states import resumed


class Skimmed:
    """Only what heatmaps and plots need, which is several times faster."""

    _whole = False

    def __init__(self, block: Block) -> None:
        self.reader = BlockReader(block, self._whole)
        self.traces: list[Trace] = []
        self.skews: list[float] = []  # one for each trace

    def advance(self) -> bool:
        """Says whether there may be more."""
        item = self.reader.take()
        if item is not None:
            self._take(item)
        return item is not None

    def finish(self) -> Self:
        while self.advance():
            pass
        return self

    def _take(self, item: Head | Sample) -> None:
        if isinstance(item, Sample):
            self.traces.append(trace_of(item))
            self.skews.append(item.skew)


class Decoded(Skimmed):
    _whole = True

    def __init__(self, block: Block, earlier: Callable[[], Knowledge | None]) -> None:
        """`earlier` gives what was known at the end of the block before."""
        super().__init__(block)
        self._earlier = earlier
        self._known: Knowledge | None = None
        self.before = Knowledge()
        self.moments: list[Moment] = []

    def known(self) -> Knowledge | None:
        """After all that has been taken in."""
        return self._known or self._earlier()

    def _take(self, item: Head | Sample) -> None:
        super()._take(item)
        if isinstance(item, Head):  # after damage, a block can hold several
            self._known = resumed(item, self.known)
            return
        known = self.known() or Knowledge()
        if not self.moments:
            self.before = known
        self.moments.append(step(known, item))
        self._known = self.moments[-1].known

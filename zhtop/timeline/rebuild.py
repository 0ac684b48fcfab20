"""Rebuilds the states that a block's head lacks, from the samples of the blocks before it."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import partial

from zhtop.diagnosis.tracker import Knowledge
from zhtop.history.block import Block
from zhtop.timeline.cache import BlockCache
from zhtop.timeline.decoded import Decoded
from zhtop.timeline.states import starting_at

# Twenty minutes at the usual interval, which is longer than any finding stays open without new evidence.
REACH_BLOCKS = 10


class Rebuilder:
    def __init__(self, blocks: Callable[[], Sequence[Block]]) -> None:
        self._blocks = blocks
        self.ends: BlockCache[tuple[int, Knowledge]] = BlockCache(3 * REACH_BLOCKS)  # with the block's size then

    def decoder(self, block: Block, reach: int = REACH_BLOCKS) -> Decoded:
        return Decoded(block, partial(self._before, block, reach))

    def note_end(self, block: Block, decoded: Decoded) -> None:
        """So that playing forward rebuilds nothing twice, and forgets nothing."""
        if decoded.moments:
            self.ends.keep(block, (decoded.reader.size_read, decoded.moments[-1].known))

    def _before(self, block: Block, reach: int) -> Knowledge | None:
        blocks = self._blocks()
        index = bisect_left(blocks, block.start, key=lambda block: block.start)
        if index == 0:
            return None
        previous = blocks[index - 1]
        if (kept := self.ends.get(previous)) and kept[0] == previous.size:
            return kept[1]
        if reach == 0:
            return starting_at(block.start)
        decoded = self.decoder(previous, reach - 1).finish()
        known = decoded.known()
        if known and not known.incomplete:  # a jump to this block would reach further back
            self.ends.keep(previous, (decoded.reader.size_read, known))
        return known

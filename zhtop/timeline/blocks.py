"""Decodes blocks on demand, keeps the last few, and notes what was lost in them."""

import math
import operator
from bisect import bisect_right
from collections.abc import Callable, Generator, Sequence

from zhtop.history.block import Block
from zhtop.history.reader import stored_summary
from zhtop.history.summary import Summary, summarise
from zhtop.model.text import listed, plural
from zhtop.timeline.cache import BlockCache
from zhtop.timeline.decoded import Decoded, Skimmed
from zhtop.timeline.rebuild import Rebuilder

_DECODED = 3
_SKIMMED = 24
_SUMMARIES = 1500
_CUT = "the end of that block is lost"
_start = operator.attrgetter("start")


class Blocks:
    def __init__(self, source: Callable[[], Sequence[Block]]) -> None:
        self._source = source
        self._oldest = -math.inf
        self._rebuilder = Rebuilder(source)
        self._decoded: BlockCache[Decoded] = BlockCache(_DECODED)
        self._skimmed: BlockCache[Skimmed] = BlockCache(_SKIMMED)
        self._summaries: BlockCache[tuple[int, Summary]] = BlockCache(_SUMMARIES)  # with the block's size then
        self._losses: dict[float, tuple[float, str]] = {}  # by block start

    def all(self) -> Sequence[Block]:
        blocks = self._source()
        if blocks and blocks[0].start != self._oldest:  # or the caches would keep what has left the history
            self._oldest = blocks[0].start
            for cache in (self._decoded, self._skimmed, self._summaries, self._rebuilder.ends):
                cache.drop_before(self._oldest)
        return blocks

    def overlapping(self, start: float, end: float) -> Sequence[Block]:
        blocks = self.all()
        return blocks[max(bisect_right(blocks, start, key=_start) - 1, 0) : bisect_right(blocks, end, key=_start)]

    def decoded(self, block: Block) -> Decoded:
        return self._finished(block, self._decoding(block))

    def decoded_in_steps(self, block: Block) -> Generator[None, None, Decoded]:
        return self._in_steps(block, self._decoding(block))

    def decoded_once(self, block: Block) -> Decoded:
        return self._finished(block, self._rebuilder.decoder(block))

    def skimmed(self, block: Block) -> Skimmed:
        return self._finished(block, self._skimming(block))

    def skimmed_in_steps(self, block: Block) -> Generator[None, None, Skimmed]:
        return self._in_steps(block, self._skimming(block))

    def summary(self, block: Block) -> Summary:
        size = block.size
        if (kept := self._summaries.get(block)) and kept[0] == size:
            return kept[1]
        if (summary := stored_summary(block)) is None:
            decoded = self.decoded(block)
            marks = [mark for moment in decoded.moments for mark in moment.marks]
            summary = summarise(block.start, decoded.traces, marks)
        self._summaries.keep(block, (size, summary))
        return summary

    def losses(self, growing: bool) -> list[tuple[float, str]]:
        newest = self.all()[-1].start if growing else None
        return sorted(loss for start, loss in self._losses.items() if (start, loss[1]) != (newest, _CUT))

    def _decoding(self, block: Block) -> Decoded:
        return self._decoded.get(block) or self._decoded.keep(block, self._rebuilder.decoder(block))

    def _skimming(self, block: Block) -> Skimmed:
        decoded = self._decoded.get(block)
        if decoded and (not decoded.reader.behind or block is self.all()[-1]):  # a growing one is never far behind
            return decoded
        return self._skimmed.get(block) or self._skimmed.keep(block, Skimmed(block))

    def _in_steps[C: Skimmed](self, block: Block, contents: C) -> Generator[None, None, C]:
        """Holds the contents itself, since the cache may drop them meanwhile."""
        while contents.advance():
            yield None
        return self._finished(block, contents)

    def _finished[C: Skimmed](self, block: Block, contents: C) -> C:
        reader = contents.finish().reader
        if isinstance(contents, Decoded):
            self._rebuilder.note_end(block, contents)
        said = listed(
            f"{plural(reader.lost, 'sample')} lost" if reader.lost else "",
            "the start of that block is lost" if reader.headless else "",
            _CUT if reader.cut else "",
        )
        if said:
            ends = reader.last.time if reader.last and not reader.headless else block.start
            self._losses[block.start] = reader.intact_until or ends, said
        else:
            self._losses.pop(block.start, None)
        return contents

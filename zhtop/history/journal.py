"""The writing side of history: appends each new Sample to the open block."""

from collections.abc import Callable, Sequence

from zhtop.history.block import MemoryBlock
from zhtop.history.frames import HEAD, MOST_BLOCK_BYTES, SUMMARY, TICK, FrameWriter
from zhtop.history.head import States, head_of
from zhtop.history.summary import keep_marks, summarise, summary_record
from zhtop.history.ticks import TickWriter
from zhtop.model.events import Event
from zhtop.model.sample import Sample
from zhtop.model.trace import Trace

# Each block names its tasks and stacks anew. At one minute, that is a third of a busy host's recording.
BLOCK_SECONDS = 120
_BLOCK_SAMPLES = 120


class Journal:
    def __init__(self, keep_seconds: float) -> None:
        self._keep_seconds = keep_seconds
        self._frames = FrameWriter()
        self._ticks = TickWriter()
        self._marks: list[Event] = []
        self.traces: list[Trace] = []  # of the open block
        self.blocks: list[MemoryBlock] = []  # replaced whole, so other threads may read it

    def store(self, sample: Sample, trace: Trace, marks: Sequence[Event], states: Callable[[], States]) -> None:
        """`states` gives those from before the sample, and is called only if that begins a block."""
        block = self.blocks[-1] if self.blocks else None
        if block is None or block.sealed or self._full(block, sample):
            self.seal()
            block = self._open(sample.time, states())
        try:
            block.data += self._frames.frame(TICK, self._ticks.tick(len(self.traces), sample))
        except Exception:  # later samples of this block would refer to names that were never written
            self.seal()
            raise
        block.end = sample.time
        self.traces.append(trace)
        if marks:
            self._marks = keep_marks((*self._marks, *marks))
        if not self.blocks or self.blocks[-1] is not block:
            oldest = sample.time - self._keep_seconds - BLOCK_SECONDS
            self.blocks = [*(old for old in self.blocks if old.start > oldest), block]

    def seal(self) -> None:
        if self.blocks and not (block := self.blocks[-1]).sealed:
            summary = summarise(block.start, self.traces, self._marks)
            block.data += self._frames.frame(SUMMARY, summary_record(summary))
            block.sealed = True

    def _full(self, block: MemoryBlock, sample: Sample) -> bool:
        aged = sample.time - block.start >= BLOCK_SECONDS - sample.planned / 2
        return aged or len(self.traces) >= _BLOCK_SAMPLES or self._frames.unpacked > MOST_BLOCK_BYTES // 2

    def _open(self, start: float, states: States) -> MemoryBlock:
        self._ticks = TickWriter()
        self.traces = []
        self._marks = []
        self._frames.unpacked = 0
        block = MemoryBlock(start, self.blocks[-1].end if self.blocks else start)
        block.data += self._frames.frame(HEAD, head_of(start, states))
        return block

"""The reading side of a block. It keeps its place, so a growing block is decoded once."""

from collections.abc import Iterator
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from zhtop.history.block import Block
from zhtop.history.frames import HEAD, MAGIC, MOST_BLOCK_BYTES, SUMMARY, TICK, Frame, TooLarge, read_frames
from zhtop.history.head import Head, decode_head
from zhtop.history.summary import Summary, decode_summary
from zhtop.history.ticks import Tick, Unpacker, decode_tick, with_repeats
from zhtop.model.sample import Sample

# What well-formed msgpack with nonsense in it can raise on its way through the decoder.
_NONSENSE = (msgspec.DecodeError, ValueError, IndexError, ArithmeticError, RecursionError)
_MOST_SAMPLES = 1024


class BlockReader:
    def __init__(self, block: Block, whole: bool = True) -> None:
        """Without `whole` it leaves out the packed readings, and is several times faster."""
        self._block = block
        self._whole = whole
        self._frames: Iterator[Frame] | None = None  # read, and not yet taken in
        self._frames_offset = 0
        self._next_offset = 0
        self._unpacked_bytes = 0
        self._samples = 0
        self._after_damage = False
        self._begin(headed=False)
        self.size_read = 0
        self.last: Sample | None = None
        self.lost = 0  # samples that are known to be missing
        self.intact_until: float | None = None  # the last sample before the first that is missing
        self.headless = False
        self.cut = False  # it ends in bytes that are not a frame

    @property
    def behind(self) -> bool:
        return self.size_read != self._block.size or self._frames is not None

    def take(self) -> Head | Sample | None:
        """The next that can be read. After None there may be more, if the block grows."""
        while frame := self._next_frame():
            self._after_damage = self.cut
            self.cut = frame.kind is None
            try:
                if item := self._open(frame):
                    return item
            except _NONSENSE:
                self.cut = True
        return None

    def samples(self) -> Iterator[Sample]:
        return (item for item in iter(self.take, None) if isinstance(item, Sample))

    def _next_frame(self) -> Frame | None:
        if self._frames is None:
            if self.size_read == self._block.size:
                return None
            self.size_read = self._block.size
            self._frames_offset = self._next_offset
            data = self._block.read(self._frames_offset)
            self._frames = read_frames(data)
            self.cut = MAGIC not in data
        if (frame := next(self._frames, None)) is None:
            self._frames = None
            return None
        self._unpacked_bytes += len(frame.body)
        if self._unpacked_bytes > MOST_BLOCK_BYTES or self._samples > _MOST_SAMPLES:
            raise TooLarge
        self._next_offset = self._frames_offset + frame.end
        return frame

    def _open(self, frame: Frame) -> Head | Sample | None:
        if frame.kind == TICK:
            return self._sample(decode_tick(frame.body))
        if frame.kind == HEAD:
            head = decode_head(frame.body)
            self._begin(headed=True)
            return head
        if frame.kind == SUMMARY:
            self._lose(max(decode_summary(frame.body).samples - self._number, 0))
            self._begin(headed=False)  # which also frees the tables
        return None

    def _begin(self, headed: bool) -> None:
        self._unpacker = Unpacker()
        self._previous: Sample | None = None
        self._number = 0  # of the tick that should come next
        self._headed = headed

    def _strayed(self, tick: Tick) -> bool:
        """Whether it may belong to a later block whose start is lost, where the same numbers stand for other names."""
        missed = tick.number - self._number
        if self._previous is None or not (missed or self._after_damage):
            return False
        return missed < 0 or tick.sample.start - self._previous.time > (missed + 0.5) * tick.sample.planned

    def _sample(self, tick: Tick) -> Sample:
        if self.last and tick.sample.time <= self.last.time:
            raise ValueError("time runs backwards")
        # After a gap nothing can be taken from the sample before it, which may have changed in the lost one.
        previous = self._previous if tick.number == self._number else None
        if self._strayed(tick):
            self._unpacker = Unpacker()
            self._headed = False
            previous = None
            if tick.number <= self._number:  # otherwise it may only have been held up, and fewer are lost
                self._number = 0
        sample = with_repeats(tick, previous)
        if "host" in tick.repeats and previous is None and self._previous:
            sample = replace(sample, host=self._previous.host)
        if self._whole:
            sample = self._unpacker.unpack(tick, sample)
        self._lose(tick.number - self._number)
        self.headless |= not self._headed
        self.last = self._previous = sample
        self._number = tick.number + 1
        self._samples += 1
        return sample

    def _lose(self, samples: int) -> None:
        if samples and not self.lost:
            self.intact_until = self.last.time if self.last else self._block.start
        self.lost += samples


def last_time(block: Block) -> float | None:
    return max((sample.time for sample in BlockReader(block, whole=False).samples()), default=None)


def stored_summary(block: Block) -> Summary | None:
    """Reads only the block's end."""
    for tail in (1 << 13, 1 << 18):
        data = block.read(max(block.size - tail, 0))
        if (start := data.rfind(MAGIC)) >= 0:
            frame = next(read_frames(data[start:]))
            try:
                summary = decode_summary(frame.body) if frame.kind == SUMMARY else None
            except _NONSENSE:
                return None
            return summary if summary and summary.start == block.start else None
    return None


def host_name(block: Block) -> str:
    """Without decoding more than it must. Empty if the sample that had it is lost, or not yet written."""
    for frame in read_frames(block.read()):
        if frame.kind == TICK:
            with suppress(*_NONSENSE):  # the damage is reported when the block is played
                tick = decode_tick(frame.body)
                return "" if "host" in tick.repeats else tick.sample.host.name
    return ""

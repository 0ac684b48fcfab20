"""The reading side of a block. It keeps its place, so a growing block is decoded once."""

from collections.abc import Iterator
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from zhtop.diagnosis import digest
from zhtop.diagnosis.digest import Digest, Moment
from zhtop.history.block import Block
from zhtop.history.frames import HEAD, MAGIC, MOST_BLOCK_BYTES, SUMMARY, TICK, Frame, Head, Tick, TooLarge, read_frames
from zhtop.history.journal import REPEATABLE
from zhtop.history.profile_codec import Packed, ProfileUnpacker
from zhtop.history.trace import Summary, Trace, trace_of
from zhtop.model.sample import Sample

_heads, _ticks = msgspec.msgpack.Decoder(Head), msgspec.msgpack.Decoder(Tick)
_summaries = msgspec.msgpack.Decoder(Summary)
_digests, _profiles = msgspec.msgpack.Decoder(Digest), msgspec.msgpack.Decoder(Packed | None)
# What well-formed msgpack with nonsense in it can raise on its way through the decoder and the fold.
_NONSENSE = (msgspec.DecodeError, ValueError, IndexError, ArithmeticError, RecursionError)
_MOST_SAMPLES = 1024
_DAMAGED = "lost in a damaged part of the recording"


class Contents:
    def __init__(self, block: Block, whole: bool = True, carried: Digest | None = None) -> None:
        """Without `whole` it gives only traces, several times faster. `carried` stands in for a missing digest."""
        self._block, self._whole = block, whole
        self.before = self._digest = carried or Digest()
        self._unpacker = ProfileUnpacker()
        self._previous: Sample | None = None
        self._frames: Iterator[Frame] | None = None  # read, and not yet taken in
        self._base = self._offset = self._size = self._unpacked = self._number = 0
        self._headed = self._after_damage = False
        self.moments: list[Moment] = []
        self.traces: list[Trace] = []
        self.last: Sample | None = None
        self.lost = 0  # samples that are known to be missing
        self.intact_until: float | None = None  # the last sample before the first that is missing
        self.headless = False
        self.cut = False  # it ends in bytes that are not a frame
        self.sealed = False

    @property
    def behind(self) -> bool:
        return self._size != self._block.size or self._frames is not None

    def update(self) -> Contents:
        while self.advance():
            pass
        return self

    def advance(self) -> bool:
        """Takes in one more frame, and says whether there may be another."""
        if self._frames is None:
            if self._size == self._block.size:
                return False
            self._size, self._base = self._block.size, self._offset
            data = self._block.read(self._base)
            self._frames, self.cut = read_frames(data), MAGIC not in data
        if (frame := next(self._frames, None)) is None:
            self._frames = None
            return False
        self._unpacked += len(frame.body)
        if self._unpacked > MOST_BLOCK_BYTES or len(self.traces) > _MOST_SAMPLES:
            raise TooLarge
        self._offset = self._base + frame.end
        try:
            self._after_damage, self.cut = self.cut, frame.kind is None
            self._take(frame)
        except _NONSENSE:
            self.cut = True
        return True

    def _take(self, frame: Frame) -> None:
        if frame.kind == HEAD:
            head = _heads.decode(frame.body)
            self._begin(headed=True)
            if self._whole and head.digest_version == digest.VERSION:
                self._digest = _digests.decode(head.digest)
                self.before = self.before if self.moments else self._digest
        elif frame.kind == TICK:
            self._tick(_ticks.decode(frame.body))
        elif frame.kind == SUMMARY:
            self._lose(max(_summaries.decode(frame.body).samples - self._number, 0))
            self._begin(headed=False)  # which also frees the tables
            self.sealed = True

    def _begin(self, headed: bool) -> None:
        self._unpacker, self._previous, self._number, self._headed = ProfileUnpacker(), None, 0, headed

    def _strayed(self, tick: Tick) -> bool:
        """Whether it may belong to a later block whose start is lost, where the same numbers stand for other names."""
        missed, sample = tick.number - self._number, tick.sample
        if self._previous is None or not (missed or self._after_damage):
            return False
        return missed < 0 or sample.start - self._previous.time > (missed + 0.5) * sample.planned

    def _tick(self, tick: Tick) -> None:
        if self.traces and tick.sample.time <= self.traces[-1].end:
            raise ValueError("time runs backwards")
        # After a gap nothing can be taken from the sample before it, which may have changed in the lost one.
        previous = self._previous if tick.number == self._number else None
        if self._strayed(tick):
            self._unpacker, self._headed, previous = ProfileUnpacker(), False, None
            if tick.number <= self._number:  # otherwise it may only have been held up, and fewer are lost
                self._number = 0
        sample = self._restore(tick, previous)
        trace = trace_of(sample)
        if self._whole:
            packed = _profiles.decode(tick.profile)
            sample = replace(sample, profile=self._unpacker.unpack(packed)) if packed else sample
            self.moments.append(digest.step(self._digest, sample))
            self._digest = self.moments[-1].digest
        self._lose(tick.number - self._number)
        self.traces.append(trace)
        self.last = sample
        self.headless |= not self._headed
        self._previous, self._number, self.sealed = sample, tick.number + 1, False

    def _lose(self, samples: int) -> None:
        if samples and not self.lost:
            self.intact_until = self.last.time if self.last else self._block.start
        self.lost += samples

    def _restore(self, tick: Tick, previous: Sample | None) -> Sample:
        names = [name for name, bit in REPEATABLE.items() if tick.repeats & bit]
        values = {name: getattr(previous, name) for name in names} if previous else {}
        if "host" in names and previous is None and self._previous:
            values["host"] = self._previous.host
        sample = replace(tick.sample, **values)
        missing = {name: _DAMAGED for name in names if getattr(sample, name) is None}
        if missing or _DAMAGED in sample.unavailable.values():
            kept = {name: reason for name, reason in sample.unavailable.items() if reason != _DAMAGED}
            sample = replace(sample, unavailable=kept | missing)
        return sample


def stored_summary(block: Block) -> Summary | None:
    """Reads only the block's end."""
    for tail in (1 << 13, 1 << 18):
        data = block.read(max(block.size - tail, 0))
        if (start := data.rfind(MAGIC)) >= 0:
            frame = next(read_frames(data[start:]))
            try:
                summary = _summaries.decode(frame.body) if frame.kind == SUMMARY else None
            except _NONSENSE:
                return None
            return summary if summary and summary.start == block.start else None
    return None


def host_name(block: Block) -> str:
    """Without decoding more than it must. Empty if the sample that had it is lost, or not yet written."""
    for frame in read_frames(block.read()):
        if frame.kind == TICK:
            with suppress(*_NONSENSE):  # the damage is reported when the block is played
                tick = _ticks.decode(frame.body)
                return "" if tick.repeats & REPEATABLE["host"] else tick.sample.host.name
    return ""

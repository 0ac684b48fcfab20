"""Random access to history. Live and replay differ only in where the blocks come from."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from math import inf
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from zhtop.diagnosis.tracker import Knowledge, Moment
from zhtop.diagnosis.trackers import trace_of
from zhtop.history.block import Block
from zhtop.history.summary import SLOT_SECONDS, keep_marks
from zhtop.model.events import Event
from zhtop.model.sample import Sample
from zhtop.model.times import parse_time, stamp
from zhtop.model.trace import Trace
from zhtop.timeline.blocks import Blocks
from zhtop.timeline.columns import Columns

_OVERLAP = 10  # samples into a new block, after which drill-downs no longer reach into the one before
_start = attrgetter("start")
_end = attrgetter("end")
_time = attrgetter("sample.time")


class _Fresh(NamedTuple):
    moments: list[Moment]
    traces: list[Trace]


class Timeline:
    def __init__(self, blocks: Callable[[], Sequence[Block]]) -> None:
        self._blocks = Blocks(blocks)
        self._fresh: dict[Block, _Fresh] = {}
        self._last: tuple[tuple[Block, int] | None, Sample | None] = None, None
        self.merged = Columns(self._traces, self._block_start)

    @property
    def start(self) -> float:
        return self._blocks.all()[0].start

    def losses(self, growing: bool = False) -> list[tuple[float, str]]:
        """When and what is missing from the blocks read so far. A growing one may end in half a frame."""
        return self._blocks.losses(growing)

    def latest(self) -> Moment | None:
        return self.at(inf)

    def last_sample(self) -> Sample | None:
        """For its time and host. Cheaper than `latest`, and may lack its profile."""
        for block in reversed(self._blocks.all()):
            if fresh := self._fresh.get(block):
                return fresh.moments[-1].sample
            if self._last[0] != (state := (block, block.size)):  # every frame asks, and the caches may drop the block
                self._last = state, self._blocks.skimmed(block).reader.last
            if self._last[1]:
                return self._last[1]
        return None

    def at(self, time: float) -> Moment | None:
        """The last Moment at or before the time, or else the first of all."""
        blocks = self._blocks.all()
        after = bisect_right(blocks, time, key=_start)
        for index in range(after - 1, -1, -1):
            moments = self._moments(blocks[index])
            if count := bisect_right(moments, time, key=_time):
                return moments[count - 1]
        return self.after(-inf)

    def after(self, time: float) -> Moment | None:
        return next(self.between(time, inf), None)

    def covering(self, time: float) -> Moment | None:
        return self.after(time - 0.0005) or self.latest()

    def time_of(self, text: str, origin: float | None = None) -> float:
        """A typed time, by the host's clock as it stood then. It may have stepped since."""
        last = self.last_sample()
        assert last
        parse = partial(parse_time, text, last.time if origin is None else origin, start=self.start)
        time = parse(last)
        # Past the end, it may be a time from before the clock went back.
        skew = self._skew_at(time if time <= last.time else -inf)
        if skew is not None and skew != last.skew:
            then = parse(replace(last, skew=skew))
            if self._skew_at(then) == skew and (time <= last.time or then >= self.start - 60):
                return then
        return time

    def extent(self) -> str:
        first = self.after(-inf)
        last = self.last_sample()
        assert first and last
        return f"{stamp(first.sample.time, first.sample)} to {stamp(last.time, last)}"

    def between(self, start: float, end: float) -> Iterator[Moment]:
        """Those after `start`, up to and including `end`."""
        return filter(None, self.gradually(start, end))

    def gradually(self, start: float, end: float) -> Iterator[Moment | None]:
        """Like `between`, with a None after each step of decoding, where the caller may stop for a while."""
        for block in self._blocks.overlapping(start, end):
            moments = (self._fresh.get(block) or (yield from self._blocks.decoded_in_steps(block))).moments
            yield from moments[bisect_right(moments, start, key=_time) : bisect_right(moments, end, key=_time)]

    def play(self, start: float = -inf, end: float = inf) -> Iterator[tuple[Knowledge, Moment]]:
        """Like `between`, for one pass of any length: nothing is cached. Each Moment has what was known before it."""
        for block in self._blocks.overlapping(start, end):
            contents = self._blocks.decoded_once(block)
            known = contents.before
            for moment in contents.moments:
                if start < moment.sample.time <= end:
                    yield known, moment
                    start = moment.sample.time  # blocks can overlap after damage, or in files that were joined
                known = moment.known

    def marks(self, start: float = -inf, end: float = inf, known_only: bool = False) -> list[Event]:
        """The events of the blocks that overlap the times. With `known_only`, as they were known at `end`."""
        marks = {}
        blocks = self._blocks.overlapping(start, end)
        for block in blocks:
            if block in self._fresh or (known_only and block is blocks[-1]):
                moments = self._moments(block)
                moments = moments[: bisect_right(moments, end, key=_time)] if known_only else moments
                found = keep_marks([mark for moment in moments for mark in moment.marks])
            else:
                found = self._blocks.summary(block).marks
            marks.update({(mark.kind, mark.time, mark.cpu): mark for mark in found})
        return sorted(marks.values(), key=attrgetter("time"))

    def next_mark(self, time: float) -> Event | None:
        return next((mark for mark in self.marks(time) if mark.time > time), None)

    def previous_mark(self, time: float) -> Event | None:
        return next((mark for mark in reversed(self.marks()) if self.start - 2 < mark.time < time), None)

    def trace(self, moment: Moment) -> Trace:
        newest = [traces[-1] for _, traces in self._fresh.values() if traces[-1].end == moment.sample.time]
        return newest[0] if newest else trace_of(moment.sample)

    def remember(self, block: Block, moment: Moment, trace: Trace) -> None:
        """From the collector's thread: keeps the newest blocks as they were made, which saves decoding them."""
        if block in self._fresh:
            moments, traces = self._fresh[block]
            traces.append(trace)
            moments.append(moment)
            if len(moments) == _OVERLAP:
                self._fresh = {block: self._fresh[block]}
        else:
            self._fresh = {**dict(list(self._fresh.items())[-1:]), block: _Fresh([moment], [trace])}

    def worst_spike(self) -> Event | None:
        spikes = (mark for mark in self.marks() if mark.kind == "spike")
        return max(spikes, key=lambda mark: (mark.severity, mark.seconds or 0), default=None)

    def columns(self, first: int, count: int, zoom: float, end: float, deadline: float = inf) -> list[Trace | None]:
        return self.merged.get(range(first, first + count), zoom, self.start, end, deadline)

    def _block_start(self, time: float) -> float:
        return next((block.start for block in self._blocks.overlapping(time, time)), -inf)

    def _skew_at(self, time: float) -> float | None:
        """Of the sample that covers the time, or else of the last."""
        for block in self._blocks.overlapping(time, inf):
            skimmed = self._blocks.skimmed(block)
            index = bisect_right(skimmed.traces, time - 0.0005, key=_end)
            if index < len(skimmed.skews):
                return skimmed.skews[index]
        last = self.last_sample()
        return last.skew if last else None

    def _traces(self, start: float, stop: float, zoom: float, end: float) -> Iterator[Trace | None]:
        blocks = self._blocks.overlapping(start, inf)
        for block in blocks[: bisect_right(blocks, stop, key=_start) + 1]:
            if block.start > end:
                break
            traces = self._traces_at_hand(block, zoom, end)
            if traces is None:
                traces = (yield from self._blocks.skimmed_in_steps(block)).traces
            yield from traces[bisect_left(traces, start, key=_end) : bisect_right(traces, end, key=_end)]

    def _traces_at_hand(self, block: Block, zoom: float, end: float) -> list[Trace] | None:
        if fresh := self._fresh.get(block):
            return fresh.traces
        if zoom % SLOT_SECONDS:
            return None
        slots = self._blocks.summary(block).slots
        return None if slots and slots[-1].end > end else slots

    def _moments(self, block: Block) -> list[Moment]:
        return (self._fresh.get(block) or self._blocks.decoded(block)).moments

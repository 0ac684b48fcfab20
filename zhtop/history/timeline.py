"""Random access to history. Live and replay differ only in where the blocks come from."""

from bisect import bisect_left, bisect_right
from collections import OrderedDict
from collections.abc import Callable, Generator, Iterator, Sequence
from functools import partial
from math import inf
from operator import attrgetter

from msgspec.structs import replace

from zhtop.diagnosis.digest import Digest, Moment
from zhtop.history.block import Block
from zhtop.history.columns import Columns
from zhtop.history.contents import Contents, stored_summary
from zhtop.history.trace import SLOT_SECONDS, Summary, Trace, keep_marks, summarise, trace_of
from zhtop.model.events import Event
from zhtop.model.sample import Sample
from zhtop.model.text import plural
from zhtop.model.times import parse_time, stamp

_DECODED, _TRACED, _SUMMARIES = 3, 24, 1500
_CUT = "the end of that block is lost"
_OVERLAP = 10  # samples into a new block, after which drill-downs no longer reach into the one before
_start = attrgetter("start")
_time = attrgetter("sample.time")


def _cached[T](cache: OrderedDict[Block, T], most: int, block: Block, make: Callable[[], T]) -> T:
    if block not in cache:
        cache[block] = make()
        if len(cache) > most:
            cache.popitem(last=False)
    cache.move_to_end(block)
    return cache[block]


class Timeline:
    def __init__(self, blocks: Callable[[], Sequence[Block]]) -> None:
        self._source, self._oldest = blocks, -inf
        self._decoded: OrderedDict[Block, Contents] = OrderedDict()
        self._traced: OrderedDict[Block, Contents] = OrderedDict()
        self._summaries: OrderedDict[Block, tuple[int, Summary]] = OrderedDict()
        self._fresh: dict[Block, tuple[list[Moment], list[Trace]]] = {}
        self._losses: dict[float, tuple[float, str]] = {}  # by block start
        self._last: tuple[tuple[Block, int] | None, Sample | None] = None, None
        self.merged = Columns(self._traces)

    @property
    def start(self) -> float:
        return self._blocks()[0].start

    def losses(self, growing: bool = False) -> list[tuple[float, str]]:
        """When and what is missing from the blocks read so far. A growing one may end in half a frame."""
        newest = self._blocks()[-1].start if growing else None
        return sorted(loss for start, loss in self._losses.items() if (start, loss[1]) != (newest, _CUT))

    def latest(self) -> Moment | None:
        return self.at(inf)

    def last_sample(self) -> Sample | None:
        """For its time and host. Cheaper than `latest`, and may lack its profile."""
        for block in reversed(self._blocks()):
            if fresh := self._fresh.get(block):
                return fresh[0][-1].sample
            if self._last[0] != (state := (block, block.size)):  # every frame asks, and the caches may drop the block
                self._last = state, self._checked(block, self._skimming(block)).last
            if self._last[1]:
                return self._last[1]
        return None

    def at(self, time: float) -> Moment | None:
        """The last Moment at or before the time, or else the first of all."""
        blocks = self._blocks()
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
        near = self.covering(time if time <= last.time else -inf)
        if near and near.sample.skew != last.skew:
            then = parse(replace(last, skew=near.sample.skew))
            found = self.covering(then)
            if found and found.sample.skew == near.sample.skew and (time <= last.time or then >= self.start - 60):
                return then
        return time

    def extent(self) -> str:
        first, last = self.after(-inf), self.last_sample()
        assert first and last
        return f"{stamp(first.sample.time, first.sample)} to {stamp(last.time, last)}"

    def between(self, start: float, end: float) -> Iterator[Moment]:
        """Those after `start`, up to and including `end`."""
        return filter(None, self.gradually(start, end))

    def gradually(self, start: float, end: float) -> Iterator[Moment | None]:
        """Like `between`, with a None after each step of decoding, where the caller may stop for a while."""
        for block in self._overlapping(start, end):
            fresh = self._fresh.get(block)
            moments = fresh[0] if fresh else (yield from self._in_steps(block, self._decoding(block))).moments
            yield from moments[bisect_right(moments, start, key=_time) : bisect_right(moments, end, key=_time)]

    def play(self, start: float = -inf, end: float = inf) -> Iterator[tuple[Digest, Moment]]:
        """Like `between`, for one pass over any length: nothing is cached, and each Moment has the digest before it."""
        known = None
        for block in self._overlapping(start, end):
            contents = self._checked(block, Contents(block, carried=known))
            known = contents.before
            for moment in contents.moments:
                if start < moment.sample.time <= end:
                    yield known, moment
                    start = moment.sample.time  # blocks can overlap after damage, or in files that were joined
                known = moment.digest

    def marks(self, start: float = -inf, end: float = inf, known_only: bool = False) -> list[Event]:
        """The events of the blocks that overlap the times. With `known_only`, as they were known at `end`."""
        marks = {}
        blocks = self._overlapping(start, end)
        for block in blocks:
            if block in self._fresh or (known_only and block is blocks[-1]):
                moments = self._moments(block)
                moments = moments[: bisect_right(moments, end, key=_time)] if known_only else moments
                found = keep_marks([mark for moment in moments for mark in moment.marks])
            else:
                found = self._summary(block).marks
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
                self._fresh = {block: (moments, traces)}
        else:
            self._fresh = {**dict(list(self._fresh.items())[-1:]), block: ([moment], [trace])}

    def worst_spike(self) -> Event | None:
        spikes = (mark for mark in self.marks() if mark.kind == "spike")
        return max(spikes, key=lambda mark: (mark.severity, mark.seconds or 0), default=None)

    def columns(self, first: int, count: int, zoom: float, end: float, deadline: float = inf) -> list[Trace | None]:
        return self.merged.get(range(first, first + count), zoom, self.start, end, deadline)

    def _blocks(self) -> Sequence[Block]:
        blocks = self._source()
        if blocks and blocks[0].start != self._oldest:  # or the caches would keep what has left the history
            self._oldest = blocks[0].start
            for cache in (self._decoded, self._traced, self._summaries):
                for block in [block for block in cache if block.start < self._oldest]:
                    del cache[block]
        return blocks

    def _traces(self, start: float, stop: float, zoom: float, end: float) -> Iterator[Trace | None]:
        blocks = self._overlapping(start, inf)
        blocks = blocks[: bisect_right(blocks, stop, key=_start) + 1]
        for block in blocks:
            if block.start > end:
                break
            fresh = self._fresh.get(block)
            traces = fresh[1] if fresh else self._summary(block).slots if zoom % SLOT_SECONDS == 0 else None
            if traces is None or (not fresh and traces and traces[-1].end > end):
                contents = self._skimming(block)
                if len(blocks) > _TRACED // 4:  # too many for the cache to keep their places until the next call
                    contents.update()
                traces = (yield from self._in_steps(block, contents)).traces
            yield from traces[
                bisect_left(traces, start, key=attrgetter("end")) : bisect_right(traces, end, key=attrgetter("end"))
            ]

    def _overlapping(self, start: float, end: float) -> Sequence[Block]:
        blocks = self._blocks()
        return blocks[max(bisect_right(blocks, start, key=_start) - 1, 0) : bisect_right(blocks, end, key=_start)]

    def _moments(self, block: Block) -> list[Moment]:
        fresh = self._fresh.get(block)
        return fresh[0] if fresh else self._contents(block).moments

    def _contents(self, block: Block) -> Contents:
        return self._checked(block, self._decoding(block))

    def _decoding(self, block: Block) -> Contents:
        return _cached(self._decoded, _DECODED, block, lambda: Contents(block))

    def _skimming(self, block: Block) -> Contents:
        contents = self._decoded.get(block)
        if contents is None or (contents.behind and block is not self._blocks()[-1]):  # a growing one is never far
            contents = _cached(self._traced, _TRACED, block, partial(Contents, block, False))
        return contents

    def _in_steps(self, block: Block, contents: Contents) -> Generator[None, None, Contents]:
        """Holds the contents itself, since the cache may drop them meanwhile."""
        while contents.advance():
            yield None
        return self._checked(block, contents)

    def _summary(self, block: Block) -> Summary:
        def make() -> tuple[int, Summary]:
            size, summary = block.size, stored_summary(block)
            if summary is None:
                contents = self._contents(block)
                marks = [mark for moment in contents.moments for mark in moment.marks]
                summary = summarise(block.start, contents.traces, marks)
            return size, summary

        if block in self._summaries and self._summaries[block][0] != block.size:
            del self._summaries[block]
        return _cached(self._summaries, _SUMMARIES, block, make)[1]

    def _checked(self, block: Block, contents: Contents) -> Contents:
        contents.update()
        losses = (
            contents.lost and f"{plural(contents.lost, 'sample')} lost",
            contents.headless and "what came before is forgotten",
            contents.cut and _CUT,
        )
        if said := [loss for loss in losses if isinstance(loss, str)]:
            ends = contents.last.time if contents.last and not contents.headless else block.start
            self._losses[block.start] = contents.intact_until or ends, ", ".join(said)
        else:
            self._losses.pop(block.start, None)
        return contents

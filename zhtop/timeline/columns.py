"""History as columns of equal time, for heatmaps and plots."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from itertools import islice
from math import inf
from time import monotonic

from zhtop.model.trace import Trace, merge

_REMEMBERED = 2000


def covered(start: float, end: float, zoom: float) -> range:
    """The columns that show a sample: the one that it starts in, and any others that it fills."""
    first = int(start // zoom)
    return range(first, max(first + 1, int(end // zoom)))


class Columns:
    """Column n covers n*zoom to (n+1)*zoom."""

    def __init__(
        self,
        traces: Callable[[float, float, float, float], Iterable[Trace | None]],
        block_start: Callable[[float], float],
    ) -> None:
        """`traces` takes two times, the zoom, and the time after which samples do not count.

        It gives a None after each step of decoding, and keeps its place if it is left there.
        """
        self._traces = traces
        self._block_start = block_start
        self._known: dict[tuple[float, int], Trace | None] = {}
        self.unfinished = False

    def get(self, indexes: range, zoom: float, start: float, end: float, deadline: float = inf) -> list[Trace | None]:
        """From the samples between the times. None is a gap.

        At the deadline it leaves the older ones for the next call, and sets `unfinished`.
        """
        if len(self._known) > _REMEMBERED:  # those on the screen were made last
            self._known = dict(islice(self._known.items(), _REMEMBERED // 2, None))
        known = self._known
        wanted = range(max(indexes.start, int((start - 60) // zoom) - 2), min(indexes.stop, int(end // zoom) + 1))
        whole = int(end // zoom) - 1  # later ones may yet get more samples
        missing = [index for index in wanted if index > whole or (zoom, index) not in known]
        made: dict[int, Trace | None] = {}
        while missing:
            begins = self._block_start(missing[-1] * zoom)
            first = min(bisect_left(missing, begins / zoom), len(missing) - 1)  # a block at a time
            if not (merged := self._merge(missing[first:], zoom, end, deadline)):
                break
            made |= merged
            del missing[first:]
            if min(merged) <= whole and monotonic() > deadline:  # the later ones are made at each call
                break
        self.unfinished |= bool(missing)
        known.update({(zoom, index): trace for index, trace in made.items() if index <= whole})
        return [made[i] if i in made else known.get((zoom, i)) if i in wanted else None for i in indexes]

    def _merge(self, indexes: list[int], zoom: float, end: float, deadline: float) -> dict[int, Trace | None]:
        """Nothing if the deadline passes while a block is being decoded."""
        parts: dict[int, list[Trace]] = {index: [] for index in indexes}
        for trace in self._traces(indexes[0] * zoom, (indexes[-1] + 1) * zoom, zoom, end):
            if trace is None:
                if monotonic() > deadline:
                    return {}
                continue
            span = covered(trace.start, trace.end, zoom)
            for index in range(max(span.start, indexes[0]), min(span.stop, indexes[-1] + 1)):
                if index in parts:
                    parts[index].append(trace)
        return {index: merge(traces) if traces else None for index, traces in parts.items()}

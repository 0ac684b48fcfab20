"""How the memcg counts move."""

from typing import NamedTuple

from zhtop.model.base import Count, Time
from zhtop.model.memcgs import Memcgs

_STEP = 5.0
_WINDOW = 600.0
_POINTS = 24
_IN_PASSING = 2  # live cgroups that a reading happens to catch between start and exit

# A time, the live count, and the lowest dying count in the step that began then.
# The lowest leaves out those about to be freed.
Trend = tuple[tuple[Time, Count, Count], ...]


class Growth(NamedTuple):
    seconds: float
    live: int
    dying: int

    @property
    def dying_rate(self) -> float:
        return self.dying / self.seconds

    @property
    def live_rate(self) -> float:
        return self.live / self.seconds if abs(self.live) > _IN_PASSING else 0


def fold(trend: Trend, memcgs: Memcgs) -> Trend:
    if trend and memcgs.at < trend[-1][0] + _STEP:
        at, live, lowest = trend[-1]
        return trend if memcgs.dying >= lowest else (*trend[:-1], (at, live, memcgs.dying))
    points = [point for point in trend if point[0] >= memcgs.at - _WINDOW] or list(trend[-1:])
    if len(points) >= _POINTS:  # thin out where they are densest
        del points[min(range(1, len(points) - 1), key=lambda index: points[index + 1][0] - points[index - 1][0])]
    return (*points, (memcgs.at, memcgs.live, memcgs.dying))


def growth(trend: Trend) -> Growth | None:
    if len(trend) < 2 or trend[-1][0] <= trend[0][0]:
        return None
    # The newest step may not have seen its lowest yet.
    first = trend[0]
    last = trend[-1] if len(trend) < 4 else trend[-2]
    return Growth(max(last[0] - first[0], _STEP), last[1] - first[1], last[2] - first[2])

"""Where in time the screen is looking."""

from typing import NamedTuple

from zhtop.diagnosis.tracker import Moment
from zhtop.model.trace import Trace
from zhtop.timeline.timeline import Timeline

ZOOMS = (0.1, 0.25, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 10800, 43200, 86400)
SPEEDS = (0.25, 0.5, 1, 2, 5, 10, 30, 60)
_DRILL_SECONDS = 5


class Axis(NamedTuple):
    first: int
    zoom: float
    columns: list[Trace | None]
    cursor: int  # the column that holds the cursor

    def column(self, time: float) -> int:
        return int(time // self.zoom) - self.first

    def time(self, column: int) -> float:
        return (self.first + column) * self.zoom


class Cursor:
    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        self.time: float | None = None  # None follows the newest sample
        self.playing = True
        self.speed: float = 1
        self.zoom: float = 0  # seconds a column; 0 is one sample
        self.anchor: float | None = None  # the other end of the selected span
        self._columns = 60

    def moment(self) -> Moment | None:
        return self.timeline.latest() if self.time is None else self.timeline.at(self.time)

    def seconds_per_column(self, moment: Moment) -> float:
        return self.zoom or max(moment.sample.planned, ZOOMS[0])

    def span(self, moment: Moment) -> tuple[float, float]:
        """What a drill-down covers: the samples after the first time, up to the second."""
        sample = moment.sample
        if self.anchor is None:
            return sample.time - max(self.seconds_per_column(moment), _DRILL_SECONDS) + sample.planned / 2, sample.time
        return min(self.anchor, sample.time) - 0.0005, max(self.anchor, sample.time)

    def pause_at(self, moment: Moment | None) -> None:
        if moment:
            self.time = moment.sample.time
            self.playing = False

    def select(self, start: float, end: float) -> None:
        """Pauses at the end of a span, with the span selected."""
        first = self.timeline.covering(start + 0.02)
        self.pause_at(self.timeline.covering(end - 0.02))
        self.anchor = first.sample.time if first and end > start else None

    def resume(self, at_newest: bool) -> None:
        self.time = None if at_newest else self.time
        self.playing = True
        self.anchor = None

    def step(self, columns: int, moment: Moment) -> None:
        sample = moment.sample
        target = sample.time + columns * self.seconds_per_column(moment)
        if columns > 0:  # across a gap, go to its other side
            self.pause_at(self.timeline.after(target - sample.planned / 2) or self.timeline.latest())
        else:
            self.pause_at(self.timeline.at(min(target + sample.planned / 2, sample.time - 0.001)))

    def advance(self, seconds: float, growing: bool) -> None:
        if self.time is None or not self.playing:
            return
        following = self.timeline.after(self.time)
        if following is None:
            self.time, self.playing = (None, True) if growing else (self.time, False)
        elif following.sample.time - self.time > 3 * following.sample.planned:
            self.time = following.sample.time
        else:
            self.time += seconds * self.speed

    def change_zoom(self, steps: int, moment: Moment) -> None:
        """Zooms out no further than it takes to show everything."""
        finest = max(moment.sample.planned, ZOOMS[0])
        last = self.timeline.last_sample() or moment.sample
        levels = [finest]
        for zoom in (zoom for zoom in ZOOMS if zoom > finest):
            if levels[-1] * self._columns * 0.9 < last.time - self.timeline.start or len(levels) < 3:
                levels.append(zoom)
        current = sum(level < self.seconds_per_column(moment) for level in levels)
        self.zoom = levels[min(max(current + steps, 0), len(levels) - 1)]

    def axis(self, count: int, moment: Moment, deadline: float) -> Axis:
        """The window moves in steps, not with every sample, so that most seconds change one column."""
        self._columns = count
        zoom = self.seconds_per_column(moment)
        sample = moment.sample
        here = int(max(sample.start, sample.time - sample.planned) // zoom)
        step = max(count // 12, 1)
        end, edge = sample.time, here
        if not self.playing:  # what came after the cursor shows only while paused, so playing looks as live did
            last = self.timeline.last_sample() or sample
            end = last.time
            newest = int(last.start // zoom)
            fits = newest - int(self.timeline.start // zoom) < count - step
            edge = newest if fits else min(newest, (here // (3 * step) + 2) * 3 * step - 1)
        first = min((max(edge, here) // step + 1) * step - count, here)
        return Axis(first, zoom, self.timeline.columns(first, count, zoom, end, deadline), here - first)

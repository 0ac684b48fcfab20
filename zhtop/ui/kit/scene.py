"""What a pane is given: the canvas, and all that one frame shows."""

import re
from collections.abc import Callable, Hashable, Sequence
from time import monotonic
from typing import Any

from msgspec import Struct, field

from zhtop.diagnosis.tracker import Moment
from zhtop.diagnosis.verdict import Verdict
from zhtop.model import times
from zhtop.model.base import UserError, describe
from zhtop.model.detail import Detail
from zhtop.model.faults import Contained
from zhtop.model.sample import Sample
from zhtop.model.text import cells
from zhtop.model.trace import Trace
from zhtop.timeline.timeline import Timeline
from zhtop.ui.kit.canvas import Canvas, Rect, Span
from zhtop.ui.kit.cursor import Axis, Cursor
from zhtop.ui.kit.span_sums import SpanSums, Total

SEVERITY_STYLES = ("accent", "warning", "critical")
_LIVE_ONLY = "shown live only, and left out of pictures and copies"
WORK_SECONDS = 0.014  # shared by all that read history in one frame, so that keys still answer
_BREAK = re.compile(r"(?<!\d) | (?!(?:m?s|min|h|d)\b)")  # a figure stays with its unit


def wrap(text: str, width: int) -> list[str]:
    lines = [""]
    for word in _BREAK.split(text):
        if lines[-1] and len(cells(lines[-1])) + 1 + len(cells(word)) > width:
            lines.append(word)
        else:
            lines[-1] += f" {word}" if lines[-1] else word
    return lines


class Scene(Struct):
    canvas: Canvas
    moment: Moment
    verdict: Verdict
    trace: Trace
    cursor: Cursor
    sums: SpanSums
    mode: int  # which row of the trace's heat is shown
    hottest: tuple[int | None, int]  # a core and its percentage
    cpu: int | None  # the selected core
    chosen_cpu: int | None  # the same, if the user selected it
    nested: bool  # the view was opened from another
    inputs_seen: int
    fetched: Detail | None  # for the view's Watch
    shareable: bool  # for a picture or the clipboard, so without command lines or log text
    progress: float = 1  # of the least finished sum
    unfinished: bool = False
    deadline: float = field(default_factory=lambda: monotonic() + WORK_SECONDS)
    _totals: dict[Hashable, Any] = field(default_factory=dict)

    @property
    def timeline(self) -> Timeline:
        return self.cursor.timeline

    @property
    def sample(self) -> Sample:
        return self.moment.sample

    def clock(self, time: float) -> str:
        return times.clock(time, self.sample)

    def axis(self, columns: int) -> Axis:
        return self.cursor.axis(columns, self.moment, self.deadline)

    def summed[T: Total](self, key: Hashable, begin: Callable[[], T]) -> T:
        """Over the cursor's span. A long one takes several frames, and is found again by its key."""
        if key not in self._totals:
            summing = self.sums.get(key, begin, self.cursor.span(self.moment))
            summing.advance(self.deadline)
            self.progress = min(self.progress, summing.progress)
            self.unfinished |= summing.progress < 1
            self._totals[key] = summing.total
        total: T = self._totals[key]
        return total

    def detail(self) -> Detail:
        if self.shareable:
            return Detail(problem=self.withhold())
        return self.fetched or Detail(problem="reading…")

    def withhold(self) -> str:
        """What to draw in place of text that may not be shared."""
        self.canvas.withheld = True
        return _LIVE_ONLY

    def say(self, area: Rect, text: str, style: str = "dim") -> Rect:
        """Writes a paragraph, and returns the area below it."""
        lines = wrap(text, area.width)
        if len(lines) > area.height > 0:
            lines[area.height - 1 :] = [" ".join(lines[area.height - 1 :])]
        return self.lines(area, [[(line, style)] for line in lines])

    def lines(self, area: Rect, lines: Sequence[Sequence[Span]]) -> Rect:
        for y, spans in zip(range(area.y, area.bottom), lines):
            self.canvas.spans(area.x, y, spans, area.right)
        return area.top(len(lines))[1]

    def missing(self, area: Rect, source: str) -> None:
        self.say(area, f"not known: {self.sample.unavailable.get(source, 'no reading yet')}")

    def draw_part(self, name: str, area: Rect, draw: Callable[[], None]) -> None:
        """A part that fails says so in its area, and the others are still drawn."""
        with Contained(f"the {name}") as fault:
            try:
                draw()
            except (UserError, OSError) as error:
                self.say(area, describe(error), "critical")
        if fault.problem:
            self.say(area, f"{fault.problem}; E shows the traceback", "critical")

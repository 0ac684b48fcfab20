"""What a pane gets to draw with."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from time import monotonic
from typing import TYPE_CHECKING

from zhtop.diagnosis.cpu.usage import Usage
from zhtop.diagnosis.tracker import Moment
from zhtop.diagnosis.verdict import Verdict
from zhtop.model import times
from zhtop.model.base import UserError, describe
from zhtop.model.detail import Detail, Watch
from zhtop.model.faults import Contained
from zhtop.model.sample import Sample
from zhtop.model.text import cells
from zhtop.ui.canvas import Canvas, Rect, Span
from zhtop.ui.cursor import Axis

if TYPE_CHECKING:
    from zhtop.ui.controller import Controller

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


@dataclass
class Frame:
    ui: Controller
    canvas: Canvas
    moment: Moment
    verdict: Verdict
    shareable: bool = False  # for a picture or the clipboard, so without command lines or log text
    watch: Watch | None = None
    unfinished: bool = False
    deadline: float = field(default_factory=lambda: monotonic() + WORK_SECONDS)
    _tallies: dict[int | None, Usage] = field(default_factory=dict)

    @property
    def sample(self) -> Sample:
        return self.moment.sample

    def clock(self, time: float) -> str:
        return times.clock(time, self.sample)

    def axis(self, columns: int) -> Axis:
        return self.ui.cursor.axis(columns, self.moment, self.deadline)

    def tally(self, cpu: int | None) -> Usage:
        if cpu not in self._tallies:
            self._tallies[cpu] = self.ui.tallies.get(self.ui, cpu, *self.ui.cursor.span(self.moment), self.deadline)
            self.unfinished |= self.ui.tallies.progress < 1
        return self._tallies[cpu]

    def detail(self, watch: Watch) -> Detail:
        self.watch = watch
        if self.shareable:
            return Detail(problem=self.withhold())
        return self.ui.feed.ask(watch) or Detail(problem="reading…")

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

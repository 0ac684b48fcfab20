"""Scrolling text: logs and the help."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from zhtop.model.detail import Watch
from zhtop.ui.canvas import Rect, Span
from zhtop.ui.frame import Frame
from zhtop.ui.pane import Pane
from zhtop.ui.table import moved

if TYPE_CHECKING:
    from zhtop.ui.controller import Controller

_SIDEWAYS = 20


class Scrolling(Pane):
    def __init__(self) -> None:
        self.offset: int | None = None
        self.shift = 0
        self._page = self._last = self._top = 0

    @property
    def overflows(self) -> bool:
        return self._last > 0

    def scroll(self, frame: Frame, area: Rect, count: int, focus: int | None = None) -> range:
        """The lines that are in view."""
        self._page, self._last = area.height, max(count - area.height, 0)
        offset = max((focus or 0) - area.height // 2, 0) if self.offset is None else self.offset
        self._top = min(offset, self._last)
        if self._last:
            position = f" {self._top + 1}-{self._top + area.height} of {count:,} "
            frame.canvas.put(area.right - len(position), area.bottom, position, "dim")
        return range(self._top, min(self._top + area.height, count))

    def press(self, key: str, ui: Controller) -> bool:
        if key in ("left", "right"):
            self.shift = max(self.shift + (_SIDEWAYS if key == "right" else -_SIDEWAYS), 0)
        elif (offset := moved(key, self._top, self._page, self._last)) is not None:
            self.offset = self._top = offset
        else:
            return False
        return True


class TextPane(Scrolling):
    """Text that is fetched while it is open."""

    def __init__(self, title: str, watch: Watch) -> None:
        super().__init__()
        self._title, self.watch = title, watch

    def title(self, frame: Frame) -> str:
        return self._title

    def note(self, frame: Frame) -> Sequence[Span]:
        return [("read now, and never recorded", "dim")]

    def draw(self, frame: Frame, area: Rect) -> None:
        detail = frame.detail(self.watch)
        if not detail.lines:
            frame.say(area, detail.problem)
            return
        shown = self.scroll(frame, area, len(detail.lines), detail.focus)
        frame.lines(
            area, [[(detail.lines[n][self.shift :], "*accent" if n == detail.focus else "text")] for n in shown]
        )


class Tracebacks(Scrolling):
    def title(self, frame: Frame) -> str:
        return "internal errors"

    def note(self, frame: Frame) -> Sequence[Span]:
        return [("printed again when zhtop quits", "dim")]

    def draw(self, frame: Frame, area: Rect) -> None:
        if frame.shareable:  # an exception's text can quote a log line
            frame.say(area, frame.withhold())
            return
        errors = list(frame.ui.errors)
        frame.ui.errors_read = len(errors)
        lines = [line for text in errors for line in text.splitlines()] or ["There has been none."]
        frame.lines(
            area, [[(lines[n][self.shift :], "text")] for n in self.scroll(frame, area, len(lines), len(lines))]
        )

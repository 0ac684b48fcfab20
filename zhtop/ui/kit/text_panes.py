"""Scrolling text: logs and tracebacks."""

from collections.abc import Sequence

from zhtop.model.detail import Watch
from zhtop.ui.kit.canvas import Rect, Span
from zhtop.ui.kit.moves import moved
from zhtop.ui.kit.pane import Pane
from zhtop.ui.kit.requests import DONE, Request
from zhtop.ui.kit.scene import Scene
from zhtop.ui.kit.view import View

_SIDEWAYS = 20


class Scrolling(Pane):
    def __init__(self) -> None:
        self.offset: int | None = None
        self.shift = 0
        self._page = self._last = self._top = 0

    @property
    def overflows(self) -> bool:
        return self._last > 0

    def scroll(self, scene: Scene, area: Rect, count: int, focus: int | None = None) -> range:
        """The lines that are in view."""
        self._page = area.height
        self._last = max(count - area.height, 0)
        offset = max((focus or 0) - area.height // 2, 0) if self.offset is None else self.offset
        self._top = min(offset, self._last)
        if self._last:
            position = f" {self._top + 1}-{self._top + area.height} of {count:,} "
            scene.canvas.put(area.right - len(position), area.bottom, position, "dim")
        return range(self._top, min(self._top + area.height, count))

    def act(self, action: str) -> Request | None:
        if action in ("left", "right"):
            self.shift = max(self.shift + (_SIDEWAYS if action == "right" else -_SIDEWAYS), 0)
        elif (offset := moved(action, self._top, self._page, self._last)) is not None:
            self.offset = self._top = offset
        else:
            return None
        return DONE


class TextPane(Scrolling):
    """Text that is fetched while it is open."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self._title = title

    def title(self, scene: Scene) -> str:
        return self._title

    def note(self, scene: Scene) -> Sequence[Span]:
        return [("read now, and never recorded", "dim")]

    def draw(self, scene: Scene, area: Rect) -> None:
        detail = scene.detail()
        if not detail.lines:
            scene.say(area, detail.problem)
            return
        shown = self.scroll(scene, area, len(detail.lines), detail.focus)
        scene.lines(
            area, [[(detail.lines[n][self.shift :], "*accent" if n == detail.focus else "text")] for n in shown]
        )


class TextView(View):
    def __init__(self, title: str, watch: Watch) -> None:
        super().__init__(TextPane(title))
        self._watch = watch

    def watch(self) -> Watch:
        return self._watch


class Tracebacks(Scrolling):
    def __init__(self, errors: Sequence[str]) -> None:
        super().__init__()
        self._errors = errors

    def title(self, scene: Scene) -> str:
        return "internal errors"

    def note(self, scene: Scene) -> Sequence[Span]:
        return [("printed again when zhtop quits", "dim")]

    def draw(self, scene: Scene, area: Rect) -> None:
        if scene.shareable:  # an exception's text can quote a log line
            scene.say(area, scene.withhold())
            return
        lines = [line for text in list(self._errors) for line in text.splitlines()] or ["There has been none."]
        scene.lines(
            area, [[(lines[n][self.shift :], "text")] for n in self.scroll(scene, area, len(lines), len(lines))]
        )

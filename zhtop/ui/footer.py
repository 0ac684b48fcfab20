"""The bottom line: the keys that matter here, and the last key with what it did."""

import time
from functools import lru_cache, partial
from typing import NamedTuple

from zhtop.ui.keys import key_label
from zhtop.ui.kit.canvas import Rect, Span, width_of
from zhtop.ui.kit.requests import Perform, Request
from zhtop.ui.kit.scene import Scene
from zhtop.ui.state import State
from zhtop.ui.views import VIEWS


class _Hint(NamedTuple):
    drop: int  # the higher, the sooner it goes as the line narrows
    key: str
    text: str

    @property
    def label(self) -> str:
        return key_label(self.key)


@lru_cache(maxsize=16)
def _hints(enter: str, nested: bool, playing: bool, room: int) -> list[_Hint]:
    hints = [
        _Hint(0, "enter", enter),
        _Hint(1, "escape", "back" if nested else ""),
        _Hint(1, "w", "worst spike"),
        _Hint(3, "space", "pause" if playing else "go on"),
        _Hint(5, "m", "heat"),
        _Hint(6, "tab", "pane"),
        _Hint(8, "-", "zoom out"),
        *(_Hint(row.drop, row.key, row.view.name) for row in VIEWS[1:]),
        _Hint(0, "?", "help"),
        _Hint(2, "q", "quit"),
    ]
    hints = [hint for hint in hints if hint.text]
    while hints and sum(len(hint.label) + len(hint.text) + 3 for hint in hints) > room:
        hints.remove(max(reversed(hints), key=lambda hint: hint.drop))
    return hints


def draw_footer(scene: Scene, ui: State) -> None:
    canvas = scene.canvas
    y = canvas.height - 1
    canvas.fill(0, y, canvas.width, "text/surface")
    echo: list[Span] = []
    if not scene.shareable and time.monotonic() < ui.echo.until:
        parts = (ui.echo.key, "*ink/accent"), (ui.echo.message, "*text/selection")
        echo = [(f" {text} ", style) for text, style in parts if text]
    room = max(canvas.width - width_of(echo), 0)
    enter = "" if ui.covered else ui.view.focus.hint
    x = 1
    for hint in _hints(enter, bool(ui.nested or ui.view.maximised or ui.covered), ui.cursor.playing, room):
        end = canvas.spans(x, y, ((hint.label, "*accent/surface"), (f" {hint.text}", "dim/surface")))
        canvas.on_click(Rect(x, y, end - x, 1), partial(_press, hint.key))
        x = end + 2
    canvas.spans(room, y, echo)


def _press(key: str, x: int, y: int) -> Request:
    return Perform(key)

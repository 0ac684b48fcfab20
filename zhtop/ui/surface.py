"""The screen that shows the canvas."""

from collections.abc import Callable
from typing import ClassVar

from rich.segment import Segment
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.geometry import Region
from textual.screen import Screen
from textual.strip import Strip
from textual.widget import Widget

from zhtop.ui.bindings import bindings
from zhtop.ui.dialogs.looks import rich_style
from zhtop.ui.keys import ACTIONS, Action
from zhtop.ui.kit.canvas import Canvas
from zhtop.ui.kit.palette import Palette


class Surface(Widget):
    """The whole screen. Textual asks for lines only when it must repaint everything."""

    DEFAULT_CSS = "Surface { width: 100%; height: 100%; }"
    ALLOW_SELECT = False

    def __init__(self, frame: Callable[[], tuple[Canvas, Palette]]) -> None:
        super().__init__()
        self._frame = frame

    def render_lines(self, crop: Region) -> list[Strip]:
        canvas, palette = self._frame()

        def strip(y: int) -> Strip:
            runs = canvas.runs(y) if y < canvas.height else ()
            return Strip([Segment(palette.text(glyphs), rich_style(palette.pen(style))) for _, glyphs, style in runs])

        return [strip(y).crop(crop.x, crop.right) for y in crop.line_range]


class MainScreen(Screen[None], inherit_bindings=False):
    BINDINGS: ClassVar[list[BindingType]] = bindings()

    def __init__(self, surface: Surface, perform: Callable[[Action], None]) -> None:
        super().__init__()
        self._surface = surface
        self._perform = perform

    def compose(self) -> ComposeResult:
        yield self._surface

    def action_perform(self, number: int) -> None:
        self._perform(ACTIONS[number])

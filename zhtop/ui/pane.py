"""A pane is one box on the screen. A view lays some out, and passes keys to the one in focus."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from zhtop.ui.canvas import Canvas, Rect, Span, Target, width_of
from zhtop.ui.frame import Frame

if TYPE_CHECKING:
    from zhtop.ui.controller import Controller

Layout = list[tuple["Pane", Rect]]


class Pane:
    colour = "panes0"
    boxed = True
    focusable = True
    hint = ""  # what Enter does
    focused = False

    def title(self, frame: Frame) -> str:
        return ""

    def note(self, frame: Frame) -> Sequence[Span]:
        """Headline figures, at the right of the top border."""
        return ()

    def inputs(self, frame: Frame) -> object:
        """All that it draws from, if that seldom changes. Until it does, or a key is pressed, it is not redrawn."""
        return None

    def draw(self, frame: Frame, area: Rect) -> None:
        raise NotImplementedError

    def press(self, key: str, ui: Controller) -> bool:
        """Says whether the key was this pane's."""
        return False

    def selection_text(self) -> str | None:
        """What to copy in place of the whole screen."""
        return None


class View:
    name = ""

    def __init__(self, focus: Pane) -> None:
        self.focus = focus
        self.maximised = False
        self._order: list[Pane] = []
        self._drawn: dict[Pane, tuple[object, Canvas, list[Target]]] = {}

    def layout(self, frame: Frame, area: Rect) -> Layout:
        return [(self.focus, area)]

    def press(self, key: str, ui: Controller) -> bool:
        return self.focus.press(key, ui)

    def cycle(self, step: int) -> None:
        if self._order:
            at = self._order.index(self.focus) if self.focus in self._order else -1
            self.focus = self._order[(at + step) % len(self._order)]

    def draw(self, frame: Frame, area: Rect) -> None:
        placed = [(pane, box) for pane, box in self.layout(frame, area) if min(box[2:]) >= (3 if pane.boxed else 1)]
        self._order = [pane for pane, _ in placed if pane.focusable]
        if self.maximised and min(area[2:]) >= 3:
            placed = [(self.focus, area)]
        for pane, box in placed:
            pane.focused = pane is self.focus
            draw = partial(self._draw_or_copy, frame, pane, box)
            frame.draw_part(f"{type(pane).__name__} pane", _inside(pane, box), draw)

    def _draw_or_copy(self, frame: Frame, pane: Pane, box: Rect) -> None:
        canvas, inputs, last = frame.canvas, pane.inputs(frame), self._drawn.get(pane)
        state, first_target = (inputs, box, frame.ui.inputs_seen, frame.shareable), len(canvas.targets)
        if inputs is not None and last and last[0] == state:
            canvas.copy_from(last[1], box)
            canvas.targets += last[2]
            return
        if pane.focusable:
            canvas.on_click(box, partial(self._take_focus, pane))
        if pane.boxed:
            _draw_border(frame, pane, box)
        pane.draw(frame, _inside(pane, box))
        if inputs is not None:
            self._drawn[pane] = state, canvas, canvas.targets[first_target:]

    def _take_focus(self, pane: Pane, x: int, y: int) -> None:
        self.focus = pane


def _inside(pane: Pane, box: Rect) -> Rect:
    margin = 2 if box.width > 30 else 1
    return Rect(box.x + margin, box.y + 1, box.width - 2 * margin, box.height - 2) if pane.boxed else box


def _draw_border(frame: Frame, pane: Pane, box: Rect) -> None:
    canvas, style = frame.canvas, f"*ink/{pane.colour}" if pane.focused else f"*{pane.colour}"
    canvas.box(box, pane.colour if pane.focused else "faint", pane.focused)
    end = canvas.put(box.x + 1, box.y, f" {pane.title(frame)} ", style, box.right - 1)
    note = list(pane.note(frame))
    while note and width_of(note) + 2 > box.right - 2 - end:
        note.pop()
    if note:
        canvas.spans(box.right - 3 - width_of(note), box.y, [(" ", "text"), *note, (" ", "text")])

"""A view is one screenful. It lays panes out, and one of them has the focus."""

from functools import partial

from zhtop.model.detail import Watch
from zhtop.ui.kit.canvas import Canvas, Rect, Target, width_of
from zhtop.ui.kit.pane import Pane
from zhtop.ui.kit.requests import DONE, Request
from zhtop.ui.kit.scene import Scene

Layout = list[tuple[Pane, Rect]]


class View:
    name = ""
    explained: tuple[tuple[str, str], ...] = ()  # its panes and terms, for the help

    def __init__(self, focus: Pane) -> None:
        self.focus = focus
        self.maximised = False
        self._order: list[Pane] = []
        self._drawn: dict[Pane, tuple[object, Canvas, list[Target]]] = {}

    def layout(self, scene: Scene, area: Rect) -> Layout:
        return [(self.focus, area)]

    def watch(self) -> Watch | None:
        """What is fetched while it is open."""
        return None

    def cycle(self, step: int) -> None:
        if self._order:
            at = self._order.index(self.focus) if self.focus in self._order else -1
            self.focus = self._order[(at + step) % len(self._order)]

    def draw(self, scene: Scene, area: Rect) -> None:
        placed = [(pane, box) for pane, box in self.layout(scene, area) if min(box[2:]) >= (3 if pane.boxed else 1)]
        self._order = [pane for pane, _ in placed if pane.focusable]
        if self.maximised and min(area[2:]) >= 3:
            placed = [(self.focus, area)]
        for pane, box in placed:
            pane.focused = pane is self.focus
            draw = partial(self._draw_or_copy, scene, pane, box)
            scene.draw_part(f"{type(pane).__name__} pane", _inside(pane, box), draw)

    def _draw_or_copy(self, scene: Scene, pane: Pane, box: Rect) -> None:
        canvas = scene.canvas
        inputs = pane.inputs(scene)
        state = inputs, box, scene.inputs_seen, scene.shareable
        last = self._drawn.get(pane)
        first_target = len(canvas.targets)
        if inputs is not None and last and last[0] == state:
            canvas.copy_from(last[1], box)
            canvas.targets += last[2]
            return
        if pane.focusable:
            canvas.on_click(box, partial(self._take_focus, pane))
        if pane.boxed:
            _draw_border(scene, pane, box)
        pane.draw(scene, _inside(pane, box))
        if inputs is not None:
            self._drawn[pane] = state, canvas, canvas.targets[first_target:]

    def _take_focus(self, pane: Pane, x: int, y: int) -> Request:
        self.focus = pane
        return DONE


class Open(Request):
    view: View


def _inside(pane: Pane, box: Rect) -> Rect:
    margin = 2 if box.width > 30 else 1
    return Rect(box.x + margin, box.y + 1, box.width - 2 * margin, box.height - 2) if pane.boxed else box


def _draw_border(scene: Scene, pane: Pane, box: Rect) -> None:
    canvas = scene.canvas
    style = f"*ink/{pane.colour}" if pane.focused else f"*{pane.colour}"
    canvas.box(box, pane.colour if pane.focused else "faint", pane.focused)
    end = canvas.put(box.x + 1, box.y, f" {pane.title(scene)} ", style, box.right - 1)
    note = list(pane.note(scene))
    while note and width_of(note) + 2 > box.right - 2 - end:
        note.pop()
    if note:
        canvas.spans(box.right - 3 - width_of(note), box.y, [(" ", "text"), *note, (" ", "text")])

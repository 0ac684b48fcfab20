"""Puts one frame together: the header, the view, what is wrong with zhtop itself, and the footer."""

from collections.abc import Sequence
from functools import partial

from zhtop.diagnosis.tracker import Moment
from zhtop.model.base import UserError, describe
from zhtop.model.faults import Contained
from zhtop.model.text import cells, plural
from zhtop.ui.footer import draw_footer
from zhtop.ui.header import draw_header
from zhtop.ui.kit.canvas import Canvas, Rect
from zhtop.ui.kit.scene import Scene
from zhtop.ui.kit.text_panes import Tracebacks
from zhtop.ui.state import State

_MOST_NOTICES = 3


def compose(ui: State, shareable: bool = False) -> Canvas:
    canvas = Canvas(*ui.size)
    ui.unfinished = False
    with Contained("drawing") as fault:
        try:
            if moment := ui.cursor.moment():
                _draw(ui, _scene(ui, canvas, moment, shareable))
                return canvas
            reason = "; ".join(ui.feed.problems()) or "zhtop is waiting for the first sample"
        except (UserError, OSError) as error:
            reason = describe(error)
    return _excuse(ui.size, fault.problem or reason, () if shareable else ui.errors)


def _scene(ui: State, canvas: Canvas, moment: Moment, shareable: bool) -> Scene:
    verdict = ui.look_at(moment)
    return Scene(
        canvas=canvas,
        moment=moment,
        verdict=verdict,
        trace=ui.trace,
        cursor=ui.cursor,
        sums=ui.sums,
        mode=ui.mode,
        hottest=ui.hottest,
        cpu=ui.cpu,
        chosen_cpu=ui.chosen_cpu,
        nested=ui.nested,
        inputs_seen=ui.inputs_seen,
        fetched=None if shareable else ui.feed.ask(ui.view.watch()),
        shareable=shareable,
    )


def _notices(ui: State, scene: Scene) -> list[str]:
    notices = ui.feed.problems()
    if isinstance(ui.view.focus, Tracebacks):
        ui.errors_read = len(ui.errors)
    if unread := len(ui.errors) - ui.errors_read:
        notices.append(f"{plural(unread, 'internal error')}; E shows the traceback")
    if losses := ui.feed.timeline.losses(ui.feed.growing):
        when, what = losses[-1]
        notices.append(f"the recording is damaged near {scene.clock(when)}: {what}")
    if not scene.shareable:
        notices += ui.notices
    if len(notices) <= _MOST_NOTICES:
        return notices
    shown = notices[: _MOST_NOTICES - 1]
    return [*shown, f"and {len(notices) - len(shown)} more; config mistakes and tracebacks are printed at exit"]


def _draw(ui: State, scene: Scene) -> None:
    columns = ui.feed.timeline.merged
    columns.unfinished = False
    area = Rect(0, 0, *ui.size)
    has_bars = area.height >= 5
    if has_bars:
        area, footer = area.top(area.height - 1)
        header, area = area.top(1)
        scene.draw_part("header", header, partial(draw_header, scene, ui))
    if area.height > 12 and area.width > 1:
        for notice in reversed(_notices(ui, scene)):
            area, below = area.top(area.height - min(len(cells(notice)) // (area.width - 1) + 1, 3))
            scene.say(below.left(1)[1], notice, "*warning")
    scene.draw_part("layout", area, partial(ui.view.draw, scene, area))
    if has_bars:
        scene.draw_part("footer", footer, partial(draw_footer, scene, ui))
    ui.unfinished = scene.unfinished or columns.unfinished


def _excuse(size: tuple[int, int], reason: str, tracebacks: Sequence[str]) -> Canvas:
    """For when there is no sample to draw from, so that not even the pane of tracebacks can open."""
    canvas = Canvas(*size)
    canvas.put(0, 0, f"{reason}; q quits", "*warning" if tracebacks else "dim")
    lines = [line for text in tracebacks for line in text.splitlines()]
    for y, line in enumerate(lines[max(len(lines) - canvas.height + 2, 0) :], 2):
        canvas.put(0, y, line)
    return canvas

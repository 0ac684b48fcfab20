"""The time axis under a heatmap or plot, with the cursor, the selected span and event marks."""

from functools import partial

from zhtop.model import times
from zhtop.model.event_kinds import kind_of
from zhtop.ui.kit.canvas import Rect
from zhtop.ui.kit.cursor import Axis
from zhtop.ui.kit.requests import GoTo, Request
from zhtop.ui.kit.scene import SEVERITY_STYLES, Scene

_TICKS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200, 86400, 172800, 604800, 2419200)


def draw_ruler(scene: Scene, area: Rect, axis: Axis, clickable: Rect) -> None:
    canvas, cursor, sample = scene.canvas, scene.cursor, scene.sample
    count = len(axis.columns)
    if not area.height:
        return
    step = next((step for step in _TICKS if step >= 14 * axis.zoom), _TICKS[-1])
    pattern = "%H:%M:%S" if step < 60 else "%H:%M" if step < 21600 else "%m-%d %H:%M"
    offset = sample.skew + sample.host.utc_offset
    tick = ((axis.time(0) + offset) // step + 1) * step - offset
    while (column := axis.column(tick)) < count - 9:
        label = f"▏{times.local(tick, sample).strftime(pattern)}"
        if not column <= axis.cursor < column + len(label):
            canvas.put(area.x + column, area.y, label, "dim", area.right)
        tick += step
    if cursor.anchor is not None:
        start, end = sorted((axis.column(cursor.anchor - sample.planned), axis.cursor))
        start = max(start, 0)
        end = min(end, count - 1)
        for y in (*range(clickable.y, clickable.bottom), area.y):
            canvas.shade(area.x + start, y, max(end + 1 - start, 0), "selection" if y == area.y else "surface")
    canvas.put(area.x + axis.cursor, area.y, "▲", "*accent", area.right)
    canvas.on_click(clickable._replace(height=area.bottom - clickable.y), partial(_go, scene, axis, area.x))


def draw_marks(scene: Scene, area: Rect, axis: Axis) -> None:
    """While playing, only what was known by then."""
    if scene.timeline.merged.unfinished:
        return
    if scene.cursor.playing:
        marks = scene.timeline.marks(axis.time(0), scene.sample.time, known_only=True)
    else:
        marks = scene.timeline.marks(axis.time(0), axis.time(len(axis.columns)) + 60)
    for mark in sorted(marks, key=lambda mark: (mark.kind == "note", mark.severity, kind_of(mark).kept_apart)):
        if 0 <= (column := axis.column(mark.time)) < len(axis.columns):
            glyph = kind_of(mark).mark or ("!" if mark.severity else "·")
            scene.canvas.put(area.x + column, area.y, glyph, f"*{SEVERITY_STYLES[mark.level]}")


def _go(scene: Scene, axis: Axis, left: int, x: int, y: int) -> Request:
    ends = axis.time(x - left + 1) + scene.sample.planned  # a column's last sample starts in it, and ends by then
    return GoTo(ends - 0.001)

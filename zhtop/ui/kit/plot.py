"""Line plots by plotext. Its figure is global, and a bad point can kill the process, so all use goes through here."""

__lazy_modules__ = ["plotext"]

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

import plotext

from zhtop.ui.kit.canvas import Rect
from zhtop.ui.kit.cursor import Axis
from zhtop.ui.kit.ruler import draw_ruler
from zhtop.ui.kit.scene import Scene

LABEL_WIDTH = 7
_FIRST_COLOUR = 16  # plotext colours by number; each series gets one, and its style is looked up from that
_PIECE = re.compile(r"(?:\x1b\[38;5;(\d+)m)([^\x1b]*)|\x1b\[[0-9;]*m|([^\x1b]+)")

Values = tuple[float | None, ...]


@lru_cache(maxsize=4)
def _render(series: tuple[Values, ...], width: int, height: int) -> list[list[tuple[int, str, int]]]:
    """Values are 0 to 1, one per column. Gives each row's pieces: where, the glyphs, and which series."""
    plotext.terminal.limit(False, False)
    figure = plotext.figure
    figure.clear()
    figure.plot_size(width, height)
    figure.theme("colorless")
    figure.axes(False)
    for name, top in (("x", width - 1), ("y", 1)):
        figure.ruler(name).lim(0, top)
        figure.ruler(name).ticks([])
    for number, values in reversed(list(enumerate(series))):
        xs = [x for x, value in enumerate(values) if value is not None]
        if xs:
            marker = plotext.marker("braille", pixel=plotext.pixel(foreground=_FIRST_COLOUR + number))
            signal = figure.signal(xs, [value for value in values if value is not None], marker=marker).lines()
            for index in range(1, len(xs)):
                if xs[index] - xs[index - 1] > 1:  # a gap is drawn as a gap
                    signal.line(index, False)
            figure.draw(signal)
    rows = []
    for line in figure.build().string().splitlines()[:height]:
        x = 0
        pieces = []
        for colour, glyphs, blank in _PIECE.findall(line):
            if glyphs:
                pieces.append((x, glyphs, int(colour) - _FIRST_COLOUR))
            x += len(glyphs or blank)
        rows.append(pieces)
    return rows


def draw_plot(
    scene: Scene,
    area: Rect,
    axis: Axis,
    series: Sequence[tuple[Sequence[float | None], str]],
    limits: tuple[float, float],
    label: Callable[[float], str],
) -> None:
    """The axis has `area.width - LABEL_WIDTH` columns. The first series is drawn on top."""
    (low, high) = limits
    (margin, body) = area.left(LABEL_WIDTH)
    body, ruler = body.top(body.height - 1)
    if body.width < 2 or body.height < 1:
        return
    span = high - low or 1
    scaled = tuple(
        tuple(None if v is None else min(max((v - low) / span, 0), 1) for v in values) for values, _ in series
    )
    middle = [body.height // 2] if body.height % 2 and body.height > 4 else []
    for row in (0, *middle, body.height - 1):
        value = high - (high - low) * row / max(body.height - 1, 1)
        scene.canvas.put(margin.x, body.y + row, label(value).rjust(LABEL_WIDTH - 1), "dim", margin.right)
    for y in range(body.y, body.bottom):
        scene.canvas.put(body.x + axis.cursor, y, "" if scene.cursor.playing else "┊", "faint", body.right)
    for y, pieces in enumerate(_render(scaled, body.width, body.height), body.y):
        for x, glyphs, number in pieces:
            scene.canvas.paint(body.x + x, y, glyphs, [series[number][1]] * len(glyphs))
    draw_ruler(scene, ruler, axis, body)

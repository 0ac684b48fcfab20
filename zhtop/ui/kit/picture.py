"""A frame as an SVG that needs no font or network. Bars, lines and dots are shapes, so they join up in any viewer."""

from collections.abc import Iterator
from html import escape
from itertools import groupby

from rich.color import Color

from zhtop.model.text import cells
from zhtop.ui.kit.canvas import Canvas
from zhtop.ui.kit.palette import Palette

_WIDTH = 9
_HEIGHT = 18
_FONT_SIZE = 14.95
_PADDING = 12
_BARS = "▁▂▃▄▅▆▇█"
# Paths from the cell's top left corner.
_LINES = {
    "─": "m0 9.5h9", "│": "m4.5 0v18", "╭": "m4.5 18v-4q0-4.5 4.5-4.5", "╮": "m4.5 18v-4q0-4.5-4.5-4.5",
    "╰": "m4.5 0v5q0 4.5 4.5 4.5", "╯": "m4.5 0v5q0 4.5-4.5 4.5", "▏": "m.5 0v18",
}  # fmt: skip
_HEAVY = {"━": "m0 9h9", "┃": "m4 0v18", "┏": "m4 18v-9h5", "┓": "m4 18v-9h-4", "┗": "m4 0v9h5", "┛": "m4 0v9h-4"}
_DOTS = ((0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3))
_ANSI = (
    "#1c1c1c", "#c0392b", "#27ae60", "#d4a017", "#2b4fa8", "#a646b0", "#1aa3a3", "#b8b8b8",
    "#5f5f5f", "#ff6b6b", "#6be38a", "#ffe66b", "#6b9bff", "#f08bff", "#6be8e8", "#ffffff",
)  # fmt: skip


def _hex(colour: Color | None, default: str) -> str:
    if colour is None or colour.is_default:
        return default
    return _ANSI[colour.number] if colour.number is not None and colour.number < 16 else colour.get_truecolor().hex


def _is_shape(glyph: str) -> bool:
    return bool(glyph) and (glyph in _BARS or glyph in _LINES or glyph in _HEAVY or "\u2800" <= glyph <= "\u28ff")


def _shapes(glyphs: list[str], x: int, y: int, colour: str) -> Iterator[str]:
    filled = []
    thin = []
    heavy = []
    for glyph in glyphs:
        if glyph in _BARS:
            height = round(_HEIGHT * (_BARS.index(glyph) + 1) / 8)
            filled.append(f"M{x} {y + _HEIGHT}h9v-{height}h-9z")
        elif glyph in _LINES:
            thin.append(f"M{x} {y}{_LINES[glyph]}")
        elif glyph in _HEAVY:
            heavy.append(f"M{x} {y}{_HEAVY[glyph]}")
        else:
            dots = (dot for bit, dot in enumerate(_DOTS) if ord(glyph) >> bit & 1)
            filled += [f"M{x + 1 + 4.5 * across} {y + 1 + 4.5 * down}h2.5v2.5h-2.5z" for across, down in dots]
        x += _WIDTH
    if filled:
        yield f'<path d="{"".join(filled)}" fill="{colour}"/>'
    for width, paths in enumerate((thin, heavy), 1):
        if paths:
            yield f'<path d="{"".join(paths)}" fill="none" stroke="{colour}" stroke-width="{width}"/>'


def svg(canvas: Canvas, palette: Palette) -> str:
    base = palette.pen("text")
    paper = _hex(base.background, "#121212")
    backs: list[str] = []
    fronts: list[str] = []
    for row in range(canvas.height):
        y = row * _HEIGHT
        for column, glyphs, style in canvas.runs(row):
            pen = palette.pen(style)
            x = column * _WIDTH
            front = _hex(pen.foreground, "#dcdcdc")
            back = _hex(pen.background, paper)
            front, back = (back, front) if pen.reverse else (front, back)
            if back != paper:
                backs.append(f'<rect x="{x}" y="{y}" width="{len(glyphs) * _WIDTH}" height="{_HEIGHT}" fill="{back}"/>')
            look = ' font-weight="bold"' if pen.bold else ""
            look += ' text-decoration="underline"' if pen.underline else ""
            for shape, group in groupby(palette.text(glyphs) if palette.terminal.ascii else glyphs, key=_is_shape):
                part = list(group)
                if shape:
                    fronts += _shapes(part, x, y, front)
                elif text := "".join(part).rstrip():
                    place = f'x="{x}" y="{y + 14}" textLength="{len(cells(text)) * _WIDTH}"'
                    fronts.append(f'<text {place} fill="{front}"{look}>{escape(text)}</text>')
                x += len(part) * _WIDTH
    width = canvas.width * _WIDTH + 2 * _PADDING
    height = canvas.height * _HEIGHT + 2 * _PADDING
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" xml:space="preserve" '
        f'font-family="DejaVu Sans Mono,Menlo,Consolas,monospace" font-size="{_FONT_SIZE}" style="white-space:pre">'
        f'<rect width="{width}" height="{height}" rx="8" fill="{paper}"/>'
        f'<g transform="translate({_PADDING} {_PADDING})">{"".join(backs + fronts)}</g></svg>\n'
    )

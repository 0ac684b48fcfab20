"""A grid of styled cells. Views draw a whole frame on it, and only what differs from the last frame is sent."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from zhtop.model.text import cells
from zhtop.ui.kit.requests import Request

# A theme's role names, as in "text", "*warning" (bold) or "dim/surface" (on a background).
Style = str
Span = tuple[str, Style]


class Rect(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    @property
    def right(self) -> int:
        return self.x + self.width

    @property
    def bottom(self) -> int:
        return self.y + self.height

    def top(self, rows: int) -> tuple[Rect, Rect]:
        """The first rows, and the rest."""
        rows = min(max(rows, 0), self.height)
        return Rect(self.x, self.y, self.width, rows), Rect(self.x, self.y + rows, self.width, self.height - rows)

    def left(self, columns: int) -> tuple[Rect, Rect]:
        columns = min(max(columns, 0), self.width)
        return self._replace(width=columns), Rect(self.x + columns, self.y, self.width - columns, self.height)

    def holds(self, x: int, y: int) -> bool:
        return self.x <= x < self.right and self.y <= y < self.bottom


Click = Callable[[int, int], Request]
Target = tuple[Rect, Click]


def width_of(spans: Sequence[Span]) -> int:
    return sum(len(cells(text)) for text, _ in spans)


class Canvas:
    def __init__(self, width: int, height: int) -> None:
        self.width = width
        self.height = height
        self.chars = [[" "] * width for _ in range(height)]
        self.styles = [["text"] * width for _ in range(height)]
        self.targets: list[Target] = []
        self.withheld = False  # live-only text was left out

    def put(self, x: int, y: int, text: str, style: Style = "text", right: int = 1 << 20) -> int:
        """Returns where the text ends. Text that does not fit before `right` ends in an ellipsis."""
        room = min(right, self.width) - x
        if room <= 0 or x < 0 or not 0 <= y < self.height:
            return x
        glyphs = cells(text)
        if len(glyphs) > room:
            glyphs = [*glyphs[: room - 1], "…"] if glyphs[room - 1] else [*glyphs[: room - 2], " ", "…"]
        end = x + len(glyphs)
        row = self.chars[y]
        if glyphs and not row[x]:  # half of a wide character cannot stay
            row[x - 1] = " "
        if glyphs and end < self.width and not row[end]:
            row[end] = " "
        row[x:end] = glyphs
        self.styles[y][x:end] = [style] * len(glyphs)
        return end

    def spans(self, x: int, y: int, spans: Sequence[Span], right: int = 1 << 20) -> int:
        for text, style in spans:
            x = self.put(x, y, text, style, right)
        return x

    def paint(self, x: int, y: int, glyphs: Sequence[str], styles: list[Style]) -> None:
        """For zhtop's own one-cell glyphs, each with its style."""
        if 0 <= y < self.height and 0 <= x <= self.width - len(glyphs):
            self.chars[y][x : x + len(glyphs)] = glyphs
            self.styles[y][x : x + len(glyphs)] = styles

    def fill(self, x: int, y: int, width: int, style: Style, glyph: str = " ") -> None:
        self.paint(x, y, [glyph] * width, [style] * width)

    def shade(self, x: int, y: int, width: int, background: str) -> None:
        if 0 <= y < self.height:
            row = self.styles[y]
            row[x : x + width] = [f"{style.partition('/')[0]}/{background}" for style in row[x : x + width]]

    def box(self, area: Rect, style: Style, heavy: bool) -> None:
        across, down, *corners = list("━┃┏┓┗┛" if heavy else "─│╭╮╰╯")
        edge = [across] * (area.width - 2)
        left = area.x
        right = area.right - 1
        self.paint(left, area.y, [corners[0], *edge, corners[1]], [style] * area.width)
        self.paint(left, area.bottom - 1, [corners[2], *edge, corners[3]], [style] * area.width)
        for chars, styles in zip(self.chars[area.y + 1 : area.bottom - 1], self.styles[area.y + 1 : area.bottom - 1]):
            chars[left] = chars[right] = down
            styles[left] = styles[right] = style

    def copy_from(self, other: Canvas, area: Rect) -> None:
        columns = slice(area.x, area.right)
        for y in range(area.y, area.bottom):
            self.chars[y][columns] = other.chars[y][columns]
            self.styles[y][columns] = other.styles[y][columns]

    def on_click(self, area: Rect, action: Click) -> None:
        self.targets.append((area, action))

    def runs(self, y: int, start: int = 0, end: int | None = None) -> Iterator[tuple[int, list[str], Style]]:
        """Where each stretch of one style starts, its cells, and the style."""
        for style, group in groupby(self.styles[y][start:end]):
            length = len(list(group))
            yield start, self.chars[y][start : start + length], style
            start += length

    def text(self) -> str:
        return "\n".join("".join(row).rstrip() for row in self.chars)

"""How a percentage looks. Colour never carries it alone: it is also a number or a bar's height."""

from collections.abc import Sequence
from functools import lru_cache

from zhtop.model.trace import LEVEL_FLOORS, heat_level
from zhtop.ui.kit.canvas import Canvas, Rect, Span

BARS = " ▁▂▃▄▅▆▇█"
_TOP = len(LEVEL_FLOORS) - 1


def tile_style(percent: float | None) -> str:
    if percent is None:
        return "dim"
    level = heat_level(percent)
    front = "text" if level < 2 else "ink" if level < 6 else "*ink"
    return f"{front}/heat{level}"


def text_style(percent: float | None) -> str:
    return "dim" if percent is None or percent < 0.5 else "*heat8" if percent >= 65 else "text"


@lru_cache(maxsize=256)
def bar_tables(rows: int, row: int) -> tuple[list[str], list[str]]:
    """For one row of a bar chart, counted from the bottom: the glyph and style of each Trace byte.

    A chart of one row is a heatmap: the cell has the value's colour, and the bar in it is one step lighter.
    """
    glyphs = [" "]
    styles = ["text"]
    for percent in (min(value, 100) for value in range(255)):
        eighths = min(max(max(round(percent * rows * 8 / 100), 1) - 8 * row, 0), 8)
        level = heat_level(percent if rows == 1 else min(percent, (row + 1) * 100 / rows))
        glyphs.append(BARS[eighths])
        if rows == 1:
            styles.append(f"heat{min(level + 1, _TOP)}/heat{min(level, _TOP - 1)}")
        else:
            styles.append(f"heat{max(level, 2) if eighths else 2}/heat0")
    return glyphs, styles


def draw_bars(canvas: Canvas, area: Rect, values: Sequence[int]) -> None:
    for row in range(area.height):
        glyphs, styles = bar_tables(area.height, row)
        canvas.paint(area.x, area.bottom - 1 - row, [glyphs[v] for v in values], [styles[v] for v in values])


def meter(percent: float, width: int) -> str:
    filled = max(round(min(percent, 100) * width / 100), percent > 0)
    return "■" * filled + "·" * (width - filled)


@lru_cache(maxsize=1)
def legend() -> list[Span]:
    glyphs, styles = bar_tables(1, 0)
    return [
        (" 0 ", "dim"),
        *((glyphs[low + 1] * 2, styles[low + 1]) for low in (*LEVEL_FLOORS[:-1], 100)),
        (" 100% ", "dim"),
    ]

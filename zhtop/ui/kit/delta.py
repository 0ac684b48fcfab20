"""The escape sequences that turn one frame into the next.

Textual resends a changed row from its left edge, with every colour restated for each segment.
This sends only the cells that changed, which is most of what zhtop saves in CPU and in ssh traffic.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import compress
from operator import ne, or_

from zhtop.ui.kit.canvas import Canvas
from zhtop.ui.kit.palette import Palette, Pen

_WORTH_A_JUMP = 8


@lru_cache(maxsize=4096)
def _switch(old: Pen | None, new: Pen) -> str:
    codes = []
    if old is None or old[2:] != new[2:]:
        codes = ["0", *(code for code, on in zip("174", new[2:]) if on)]
        old = Pen(None, None)
    for was, now, in_front in ((old.foreground, new.foreground, True), (old.background, new.background, False)):
        if now and now != was:
            codes += now.get_ansi_codes(in_front)
    return f"\x1b[{';'.join(codes)}m" if codes else ""


def _changed(old: Canvas, new: Canvas, y: int) -> Iterator[tuple[int, int]]:
    chars, styles = new.chars[y], new.styles[y]
    differs = map(or_, map(ne, chars, old.chars[y]), map(ne, styles, old.styles[y]), strict=False)
    first, *columns = compress(range(new.width), differs)
    last = first
    for x in (*columns, None):
        if x is None or x - last > _WORTH_A_JUMP:
            # A wide character is sent whole.
            yield first - (not chars[first]), last + 1 + (last + 1 < new.width and not chars[last + 1])
            first = x or 0
        last = x or 0


def delta(old: Canvas | None, new: Canvas, palette: Palette) -> str:
    out: list[str] = []
    pen = None
    for y in range(new.height):
        if old and new.chars[y] == old.chars[y] and new.styles[y] == old.styles[y]:
            continue
        for start, end in _changed(old, new, y) if old else ((0, new.width),):
            out.append(f"\x1b[{y + 1};{start + 1}H")
            for _, glyphs, style in new.runs(y, start, end):
                old_pen = pen
                pen = palette.pen(style)
                out += (_switch(old_pen, pen), palette.text(glyphs))
    return "".join(out) + "\x1b[0m" if out else ""

"""A pane of rows that can be selected, sorted and filtered as in top. Only visible rows are formatted."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from zhtop.model.text import cells
from zhtop.ui.canvas import Rect, Span
from zhtop.ui.frame import Frame
from zhtop.ui.pane import Pane

if TYPE_CHECKING:
    from zhtop.ui.controller import Controller


class Column(NamedTuple):
    title: str
    width: int
    cell: Callable[[Any], str | Span]
    sort: Callable[[Any], Any] | None = None  # a column with one is numeric: aligned right, largest first
    grow: int = 0  # its share of the spare width
    drop: int = 0  # the higher, the sooner it goes when there is no room


def moved(key: str, position: int, page: int, last: int) -> int | None:
    """Where a key from less, vi or the arrow block leads."""
    steps = {"up": -1, "k": -1, "down": 1, "j": 1, "pageup": -page, "pagedown": page, "ctrl+u": -page // 2}
    steps |= {"ctrl+d": page // 2, "home": -position, "g": -position, "end": last, "G": last}
    return max(min(position + steps[key], last), 0) if key in steps else None


def _fit(columns: Sequence[Column], room: int) -> list[tuple[Column, int]]:
    kept = list(columns)
    while sum(column.width + 1 for column in kept) - 1 > room and any(column.drop for column in kept):
        kept.remove(max(kept, key=lambda column: column.drop))
    spare, shares = room + 1 - sum(column.width + 1 for column in kept), sum(column.grow for column in kept)
    return [(column, max(column.width + spare * column.grow // max(shares, 1), 1)) for column in kept]


def _text(cell: str | Span) -> str:
    return cell if isinstance(cell, str) else cell[0]


class Table[T](Pane):
    sort_keys: dict[str, str] = {}  # noqa: RUF012 - from a key to a column's title

    def __init__(self) -> None:
        self.filter = ""
        self.selected: T | None = None
        self._identity: Hashable = None  # of the row that the user chose, which the selection then stays with
        self._rows: list[T] = []
        self._titles: list[str] = []
        self._sort: str | None = None
        self._reverse = False
        self._index = self._offset = 0
        self._page = 1

    def identity(self, row: T) -> Hashable:
        raise NotImplementedError

    def open(self, row: T, ui: Controller) -> None:
        pass

    def table(self, frame: Frame, area: Rect, columns: Sequence[Column], rows: Sequence[T], empty: str = "") -> None:
        self._arrange(columns, rows)
        if not self._rows:
            frame.say(area, f"no row matches '{self.filter}'" if rows else empty)
            return
        fitted, canvas = _fit(columns, area.width), frame.canvas
        self._titles = [column.title for column, _ in fitted if column.title]
        if self._titles and area.height > min(len(self._rows), 2):
            header, area = area.top(1)
            self._draw_header(frame, header, fitted)
        self._page = max(area.height, 1)
        self._offset = max(
            min(self._offset, self._index, len(self._rows) - self._page), self._index - self._page + 1, 0
        )
        for y, row in zip(range(area.y, area.bottom), self._rows[self._offset :]):
            x = area.x
            for column, width in fitted:
                cell = column.cell(row)
                text, style = (cell, "text") if isinstance(cell, str) else cell
                indent = max(width - len(cells(text)), 0) if column.sort else 0
                canvas.put(x + indent, y, text, style, min(x + width, area.right))
                x += width + 1
            if self.focused and row is self.selected:
                canvas.shade(area.x, y, area.width, "selection")
                canvas.put(area.x - 1, y, "▸", "*accent/selection")
        if len(self._rows) > self._page and self.boxed:
            count = f" {self._offset + 1}-{min(self._offset + self._page, len(self._rows))} of {len(self._rows):,} "
            canvas.put(area.right - len(count), area.bottom, count, "dim")
        canvas.on_click(area, partial(self._click, frame.ui, area.y))

    def _arrange(self, columns: Sequence[Column], rows: Sequence[T]) -> None:
        self._rows = list(rows)
        if wanted := self.filter.lower():
            self._rows = [row for row in rows if any(wanted in _text(column.cell(row)).lower() for column in columns)]
        if by := next((column for column in columns if column.title == self._sort), None):
            self._rows.sort(key=by.sort or (lambda row: _text(by.cell(row)).lower()), reverse=bool(by.sort))
        if self._reverse:
            self._rows.reverse()
        if self._identity is not None:
            found = (index for index, row in enumerate(self._rows) if self.identity(row) == self._identity)
            self._index = next(found, self._index)
        self._index = max(min(self._index, len(self._rows) - 1), 0)
        self.selected = self._rows[self._index] if self._rows else None

    def _draw_header(self, frame: Frame, area: Rect, fitted: list[tuple[Column, int]]) -> None:
        x = area.x
        for column, width in fitted:
            sorting = column.title == self._sort
            title = column.title + ("▼" if bool(column.sort) != self._reverse else "▲") * sorting
            title = title[-width:].rjust(width) if column.sort else title
            frame.canvas.put(x, area.y, title, "*accent" if sorting else "dim", min(x + width, area.right))
            frame.canvas.on_click(Rect(x, area.y, width, 1), partial(self._sort_by, column.title))
            x += width + 1

    def _sort_by(self, title: str, *_: int) -> None:
        self._sort, self._reverse = title, self._sort == title and not self._reverse

    def choose(self, index: int) -> None:
        if 0 <= index < len(self._rows):
            self._index, self.selected = index, self._rows[index]
            self._identity = self.identity(self._rows[index])

    def _click(self, ui: Controller, top: int, x: int, y: int) -> None:
        again = self.focused and self._index == self._offset + y - top
        self.choose(self._offset + y - top)
        if again and self.selected is not None:
            self.open(self.selected, ui)

    def press(self, key: str, ui: Controller) -> bool:
        if (index := moved(key, self._index, self._page, len(self._rows) - 1)) is not None:
            self.choose(index)
        elif key == "enter" and self.selected is not None:
            self.open(self.selected, ui)
        elif key in ("<", ">", "f6") and self._titles:
            at = self._titles.index(self._sort) if self._sort in self._titles else -(key != "<")
            self._sort = self._titles[(at + (-1 if key == "<" else 1)) % len(self._titles)]
            ui.tell(f"sorted by {self._sort}")
        elif key in self.sort_keys:
            self._sort, self._reverse = self.sort_keys[key], False
            ui.tell(f"sorted by {self._sort}")
        elif key in ("R", "I"):
            self._reverse = not self._reverse
            ui.tell("order reversed")
        elif key in ("/", "f4"):
            ui.ask("filter", self._set_filter, as_typed=True)
        elif key == "escape" and self.filter:
            self.filter = ""
        else:
            return False
        return True

    def _set_filter(self, text: str) -> None:
        self.filter = text

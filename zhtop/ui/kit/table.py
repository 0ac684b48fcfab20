"""A pane of rows that can be selected, sorted and filtered as in top. Only visible rows are formatted."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any, ClassVar, NamedTuple

from zhtop.model.text import cells
from zhtop.ui.kit.canvas import Rect, Span
from zhtop.ui.kit.moves import moved
from zhtop.ui.kit.pane import Pane
from zhtop.ui.kit.requests import DONE, Ask, Request, Say
from zhtop.ui.kit.scene import Scene


class Column(NamedTuple):
    title: str
    width: int
    cell: Callable[[Any], str | Span]
    sort: Callable[[Any], Any] | None = None  # a column with one is numeric: aligned right, largest first
    grow: int = 0  # its share of the spare width
    drop: int = 0  # the higher, the sooner it goes when there is no room


def _fit(columns: Sequence[Column], room: int) -> list[tuple[Column, int]]:
    kept = list(columns)
    while sum(column.width + 1 for column in kept) - 1 > room and any(column.drop for column in kept):
        kept.remove(max(kept, key=lambda column: column.drop))
    spare = room + 1 - sum(column.width + 1 for column in kept)
    shares = sum(column.grow for column in kept)
    return [(column, max(column.width + spare * column.grow // max(shares, 1), 1)) for column in kept]


def _text(cell: str | Span) -> str:
    return cell if isinstance(cell, str) else cell[0]


class Table[T](Pane):
    sorts: ClassVar[dict[str, str]] = {}  # from an action to a column's title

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

    def open(self, row: T) -> Request:
        return DONE

    def table(self, scene: Scene, area: Rect, columns: Sequence[Column], rows: Sequence[T], empty: str = "") -> None:
        self._arrange(columns, rows)
        if not self._rows:
            scene.say(area, f"no row matches '{self.filter}'" if rows else empty)
            return
        fitted = _fit(columns, area.width)
        canvas = scene.canvas
        self._titles = [column.title for column, _ in fitted if column.title]
        if self._titles and area.height > min(len(self._rows), 2):
            header, area = area.top(1)
            self._draw_header(scene, header, fitted)
        self._page = max(area.height, 1)
        highest = min(self._offset, self._index, len(self._rows) - self._page)
        self._offset = max(highest, self._index - self._page + 1, 0)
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
        canvas.on_click(area, partial(self._click, area.y))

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

    def _draw_header(self, scene: Scene, area: Rect, fitted: list[tuple[Column, int]]) -> None:
        x = area.x
        for column, width in fitted:
            sorting = column.title == self._sort
            arrow = "▼" if bool(column.sort) != self._reverse else "▲"
            title = column.title + arrow if sorting else column.title
            title = title[-width:].rjust(width) if column.sort else title
            scene.canvas.put(x, area.y, title, "*accent" if sorting else "dim", min(x + width, area.right))
            scene.canvas.on_click(Rect(x, area.y, width, 1), partial(self._sort_by, column.title))
            x += width + 1

    def _sort_by(self, title: str, *_: int) -> Request:
        self._reverse = self._sort == title and not self._reverse
        self._sort = title
        return DONE

    def choose(self, index: int) -> None:
        if 0 <= index < len(self._rows):
            self._index = index
            self.selected = self._rows[index]
            self._identity = self.identity(self._rows[index])

    def _click(self, top: int, x: int, y: int) -> Request:
        again = self.focused and self._index == self._offset + y - top
        self.choose(self._offset + y - top)
        return self.open(self.selected) if again and self.selected is not None else DONE

    def act(self, action: str) -> Request | None:
        if (index := moved(action, self._index, self._page, len(self._rows) - 1)) is not None:
            self.choose(index)
            return DONE
        match action:
            case "open" if self.selected is not None:
                return self.open(self.selected)
            case "sort_left" | "sort_right" if self._titles:
                return self._sort_beside(1 if action == "sort_right" else -1)
            case _ if action in self.sorts:
                self._sort = self.sorts[action]
                self._reverse = False
                return Say(f"sorted by {self._sort}")
            case "reverse":
                self._reverse = not self._reverse
                return Say("order reversed")
            case "filter":
                return Ask("filter", self._set_filter, as_typed=True)
            case "back" if self.filter:
                self.filter = ""
                return DONE
        return None

    def _sort_beside(self, step: int) -> Request:
        if self._sort in self._titles:
            self._sort = self._titles[(self._titles.index(self._sort) + step) % len(self._titles)]
        else:
            self._sort = self._titles[0 if step > 0 else -1]
        return Say(f"sorted by {self._sort}")

    def _set_filter(self, text: str) -> None:
        self.filter = text

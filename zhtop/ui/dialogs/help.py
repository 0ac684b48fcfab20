"""What each key does and each pane shows."""

from collections.abc import Callable
from typing import ClassVar

from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import VerticalScroll
from textual.events import Click
from textual.screen import ModalScreen
from textual.widgets import Static

from zhtop.model.text import clean
from zhtop.ui.bindings import bindings
from zhtop.ui.dialogs.looks import rich_style
from zhtop.ui.keys import ACTIONS, LINES, Action
from zhtop.ui.kit.moves import moved
from zhtop.ui.kit.palette import Palette
from zhtop.ui.views import VIEWS

_NAME_WIDTH = 13
type _Sections = dict[str, list[tuple[str, str]]]


def _keys() -> _Sections:
    sections: _Sections = {}
    for line in LINES:
        sections.setdefault(line.group, []).append((line.shown, line.does))
    return sections


def _panes(staged: str) -> _Sections:
    sections = {"panes": [item for row in VIEWS for item in row.view.explained]}
    if staged:
        sections["this recording"] = [("staged", clean(staged))]
    return sections


class Help(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = bindings()
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (114, "wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "short"), (5, "tall")]  # noqa: RUF012

    def __init__(self, palette: Palette, staged: str, perform: Callable[[Action], None]) -> None:
        super().__init__()
        self._palette = palette
        self._staged = staged
        self._perform = perform

    def compose(self) -> ComposeResult:
        with VerticalScroll() as page:
            page.border_title = "help"
            yield Static(self._table(_keys()))
            yield Static(self._table(_panes(self._staged)))

    def _table(self, sections: _Sections) -> Table:
        def text(words: str, style: str) -> Text:
            return Text(words, rich_style(self._palette.pen(style)))

        table = Table.grid()
        table.add_column(min_width=_NAME_WIDTH, no_wrap=True)
        table.add_column(overflow="fold")
        for heading, items in sections.items():
            table.add_row(text(heading, "*panes0"))
            for name, about in items:
                table.add_row(text(name, "*accent"), text(about, "text"))
            table.add_row()
        return table

    def on_click(self, click: Click) -> None:
        if click.widget is self:  # on the header or the footer
            self.app.pop_screen()

    def action_perform(self, number: int) -> None:
        """A key that the help has no use for closes it, and does what the help said it would."""
        action = ACTIONS[number]
        page = self.query_one(VerticalScroll)
        top = moved(action.name, int(page.scroll_y), page.size.height, page.max_scroll_y)
        if top is not None:
            page.scroll_to(y=top, animate=False, immediate=True)
        elif action.name not in ("left", "right"):
            self.app.pop_screen()
            if action.name not in ("help", "back", "open"):
                self._perform(action)

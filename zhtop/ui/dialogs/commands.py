"""The command palette, which lists every action with its key."""

from collections.abc import Callable
from functools import partial

from rich.text import Text
from textual.command import CommandInput, CommandPalette, DiscoveryHit, Hit, Hits, Provider

from zhtop.ui.keys import ACTIONS, Action, key_label

_KEY_WIDTH = 10


def _row(action: Action) -> Text:
    return Text.assemble((key_label(action.keys.split()[0]).ljust(_KEY_WIDTH), "bold"), action.title)


class _Actions(Provider):
    def _command(self, action: Action) -> Callable[[], object]:
        return partial(self.app.run_action, f"app.chosen({ACTIONS.index(action)})")

    async def discover(self) -> Hits:
        for action in ACTIONS:
            yield DiscoveryHit(_row(action), self._command(action), action.title)

    async def search(self, query: str) -> Hits:
        matcher = self.matcher(query)
        for action in ACTIONS:
            if score := matcher.match(action.title):
                yield Hit(score, _row(action), self._command(action), action.title)


class Commands(CommandPalette):
    def __init__(self) -> None:
        super().__init__([_Actions], placeholder="type part of an action; Enter runs it, Esc closes")

    def on_mount(self) -> None:
        self.query_one("#--input").border_title = "actions"
        line = self.query_one(CommandInput)
        line.cursor_blink = False
        self.set_focus(line)

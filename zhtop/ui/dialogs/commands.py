"""The command palette, which lists every action with its key."""

import re
from collections.abc import Callable
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType
from textual.command import Command, CommandInput, CommandList, CommandPalette, DiscoveryHit, Hit, Hits, Provider

from zhtop.ui.keys import ACTIONS, Action, key_label

_KEY_WIDTH = 10


def _row(action: Action) -> Text:
    return Text.assemble((key_label(action.keys.split()[0]).ljust(_KEY_WIDTH), "bold"), action.title)


def _score(action: Action, query: str) -> float:
    """Each typed word must begin one of its words. Scattered letters would run an action that nobody meant."""
    typed = re.findall(r"\w+", query.lower())

    def begins_words_of(text: str) -> bool:
        words = re.findall(r"\w+", text.lower())
        return bool(typed) and all(any(word.startswith(part) for word in words) for part in typed)

    if not begins_words_of(f"{action.title} {action.also}"):
        return 0
    # Of two that match, the one that says less besides is nearer.
    return 1 if begins_words_of(action.also) else 1 / len(action.title)


class _Actions(Provider):
    def _command(self, action: Action) -> Callable[[], object]:
        return partial(self.app.run_action, f"app.chosen({ACTIONS.index(action)})")

    async def discover(self) -> Hits:
        for action in ACTIONS:
            yield DiscoveryHit(_row(action), self._command(action), action.title)

    async def search(self, query: str) -> Hits:
        for action in ACTIONS:
            if score := _score(action, query):
                yield Hit(score, _row(action), self._command(action), action.title)


class Commands(CommandPalette):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "run", priority=True)]

    def __init__(self) -> None:
        super().__init__([_Actions], placeholder="type part of an action; Enter runs it, Esc closes")

    def on_mount(self) -> None:
        self.query_one("#--input").border_title = "actions"
        line = self.query_one(CommandInput)
        line.cursor_blink = False
        self.set_focus(line)

    async def action_run(self) -> None:
        """At once, where Textual would take several turns, so that the keys that follow go to what it opens."""
        if isinstance(option := self.query_one(CommandList).highlighted_option, Command):
            self.app.pop_screen()
            await option.hit.command()

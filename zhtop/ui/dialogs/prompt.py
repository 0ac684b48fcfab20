"""Asks for one line, in place of the footer."""

from collections.abc import Callable
from dataclasses import replace
from typing import ClassVar

from rich.cells import cell_len
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.geometry import Region
from textual.screen import ModalScreen
from textual.widgets import Input, Label

from zhtop.model.text import listed
from zhtop.ui.kit.requests import Ask

_LONGEST_ANSWER = 300


class _Line(Input):
    # With priority, an edit that was typed ahead has run before the next key is looked at.
    BINDINGS: ClassVar[list[BindingType]] = [
        replace(binding, priority=True) for binding in Binding.make_bindings(Input.BINDINGS)
    ]

    def replace(self, text: str, start: int, end: int) -> None:
        """A long paste is cut, where `max_length` would refuse all of it."""
        room = _LONGEST_ANSWER - len(self.value) + abs(end - start)
        super().replace(text[:room], start, end)
        self.call_after_refresh(self._show_cursor)

    def on_resize(self) -> None:
        self.call_after_refresh(self._show_cursor)

    def _show_cursor(self) -> None:
        """Input scrolls before it knows its new width, which after a paste is too little."""
        column = cell_len(self.value[: self.cursor_position])
        self.scroll_to_region(Region(column, 0, 1, 1), force=True, animate=False)


class Prompt(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "accept", priority=True),
        Binding("escape", "cancel", priority=True),
    ]

    def __init__(self, question: Ask, answer: Callable[[str], None]) -> None:
        super().__init__()
        self._question = question
        self._answer = answer
        self._label = Label(question.label, markup=False)
        self._line = _Line(select_on_focus=False)
        self._line.cursor_blink = False  # each blink is a repaint

    def compose(self) -> ComposeResult:
        yield Horizontal(self._label, self._line)

    def on_mount(self) -> None:
        self.set_focus(self._line)

    def on_input_changed(self) -> None:
        full = f"full at {_LONGEST_ANSWER} characters" if len(self._line.value) == _LONGEST_ANSWER else ""
        self._label.update(listed(self._question.label, full))
        if self._question.as_typed and self.is_active:
            self._answer(self._line.value)

    def action_accept(self) -> None:
        self._answer(self._line.value)
        self.app.pop_screen()

    def action_cancel(self) -> None:
        if self._question.as_typed:
            self._answer("")
        self.app.pop_screen()

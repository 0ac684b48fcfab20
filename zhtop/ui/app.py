"""Connects the controller to a terminal through Textual: keys, dialogs, size, suspension and full repaints."""

import asyncio
import gc
import time
from contextlib import suppress
from functools import partial
from typing import ClassVar

from textual import events
from textual.app import App
from textual.binding import Binding, BindingType
from textual.screen import Screen

from zhtop.ui.controller import Controller
from zhtop.ui.dialogs import looks
from zhtop.ui.driver import AsciiDriver, Driver
from zhtop.ui.keys import ACTIONS, Action
from zhtop.ui.kit.canvas import Canvas
from zhtop.ui.kit.delta import delta
from zhtop.ui.kit.palette import Palette
from zhtop.ui.kit.requests import Ask
from zhtop.ui.state import Dialog
from zhtop.ui.surface import MainScreen, Surface
lazy from zhtop.ui.dialogs.commands import Commands
lazy from zhtop.ui.dialogs.help import Help
lazy from zhtop.ui.dialogs.prompt import Prompt

# Clicks and the wheel only: Textual also asks for every movement, which costs CPU and shows nothing here.
_MOUSE_ON = "\x1b[?1003l\x1b[?1000h\x1b[?1006h"
_MOUSE_OFF = "\x1b[?1003l\x1b[?1000l"
_PLAY_STEP = 0.2
_ANSWER_WAIT = 0.15
_FEED_CHECK = 5.0
_ROOM_FOR_KEYS = 0.003
_CATCH_UP = 5.0
_LONGEST_PASTE = 1000


class Zhtop(App[None], inherit_bindings=False):
    CSS = looks.CSS
    ENABLE_COMMAND_PALETTE = False  # keys.py opens it
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+c", "quit", priority=True),
        Binding("ctrl+z", "suspend_process", priority=True),
        Binding("ctrl+l", "repaint", priority=True),
    ]

    def __init__(self, ui: Controller, polls: bool) -> None:
        """A feed that cannot call `wake` is polled."""
        self._ui = ui
        self._dialog_palette = ui.palette
        super().__init__(AsciiDriver if ui.palette.terminal.ascii else Driver, ansi_color=True)
        self._polls = polls
        self._surface = Surface(self._full_frame)
        self._shown: tuple[Canvas, Palette] | None = None
        self._mouse: bool | None = None
        self._repaint_due = False
        self._played_at = time.monotonic()

    def get_default_screen(self) -> Screen[None]:
        return MainScreen(self._surface, self._ui.perform)

    def get_css_variables(self) -> dict[str, str]:
        return super().get_css_variables() | looks.css_variables(self._dialog_palette)

    def on_mount(self) -> None:
        gc.freeze()  # or each full collection would walk all that was imported, and hold a key up
        self._player = self.set_interval(_PLAY_STEP, self._play, pause=not self._polls)
        self.set_interval(_FEED_CHECK, self._check_feed)
        self.app_resume_signal.subscribe(self, lambda _: self.action_repaint())
        self.screen_change_signal.subscribe(self, lambda _: self.wake())

    def _check_feed(self) -> None:
        if self._ui.feed.problems():  # one that is stuck cannot ask for the repaint that says so
            self.wake()

    def action_repaint(self) -> None:
        self._mouse = None
        self._surface.refresh()

    def wake(self) -> None:
        """Asks for a repaint, from any thread. Requests merge while one is waiting."""
        if self._loop and not self._repaint_due and not self._loop.is_closed():
            self._repaint_due = True
            self._loop.call_soon_threadsafe(self._repaint)

    @property
    def _covered(self) -> bool:
        return len(self.screen_stack) > 1

    def _full_frame(self) -> tuple[Canvas, Palette]:
        if self._shown is None or self._ui.size != tuple(self.size):
            self._ui.size = (self.size.width, self.size.height)
            self._shown = self._ui.draw(), self._ui.palette
        self.wake()
        return self._shown

    def _repaint(self) -> None:
        self._repaint_due = False
        ui, driver = self._ui, self._driver
        if ui.done:
            self.exit()
        if ui.done or self._shown is None or driver is None or not self._running:
            return
        ui.covered = self._covered
        old, palette = self._shown
        self._shown = ui.draw(), ui.palette
        output = delta(old if palette is ui.palette else None, *self._shown)
        if output and self._covered:  # only Textual knows which cells the dialog hides
            self._surface.refresh()
            output = ""
        if ui.mouse != self._mouse:
            output += _MOUSE_ON if ui.mouse else _MOUSE_OFF
            self._mouse = ui.mouse
        if output:
            driver.write(output)
        if ui.clipboard is not None:
            self.copy_to_clipboard(ui.clipboard)
            ui.clipboard = None
        if ui.unfinished:  # a key takes several turns of the loop to arrive, and would wait for a frame at each
            asyncio.get_running_loop().call_later(_ROOM_FOR_KEYS, self.wake)

    def _play(self) -> None:
        now = time.monotonic()
        elapsed = min(now - self._played_at, 2 * _PLAY_STEP)
        self._played_at = now
        if self._ui.advance(elapsed):
            self.wake()
        cursor = self._ui.cursor
        if not self._polls and (cursor.time is None or not cursor.playing):
            self._player.pause()

    async def on_event(self, event: events.Event) -> None:
        if not isinstance(event, events.InputEvent | events.Paste) or event.is_forwarded:
            await super().on_event(event)
            return
        if self._covered:
            await self._give_to_dialog(event)
        else:
            await self._give_to_canvas(event)
        await self._after_input()

    async def _give_to_canvas(self, event: events.Event) -> None:
        if isinstance(event, events.Key):
            self._ui.note_key(
                event.character if event.is_printable and event.character and event.key != "space" else event.key
            )
            await super().on_event(event)
        elif isinstance(event, events.MouseDown):
            self._ui.click(event.screen_x, event.screen_y)
        elif isinstance(event, events.MouseScrollUp | events.MouseScrollDown):
            self._ui.press("up" if isinstance(event, events.MouseScrollUp) else "down")

    async def _give_to_dialog(self, event: events.Event) -> None:
        if isinstance(event, events.Paste):
            pasted = event.text[:_LONGEST_PASTE]
            event = events.Paste("".join(character if character.isprintable() else " " for character in pasted))
        elif isinstance(event, events.Key) and not event.is_printable:
            with suppress(TimeoutError):  # a widget that closes meanwhile must not take the keyboard with it
                await asyncio.wait_for(self._let_dialog_catch_up(), _CATCH_UP)
        await super().on_event(event)

    async def _let_dialog_catch_up(self) -> None:
        """Each widget has a queue of its own, so Enter could overtake the text that was typed before it."""
        for node in self.focused.ancestors_with_self[:-1] if self.focused else ():
            reached = asyncio.Event()
            if node.call_later(reached.set):
                await reached.wait()
        while any(not worker.is_finished for worker in self.workers):  # the command palette's search
            await asyncio.sleep(0.01)

    def _act_over_dialog(self, action: Action) -> None:
        self._ui.note_key(action.keys.split()[0])
        self._ui.perform(action)

    async def action_chosen(self, number: int) -> None:
        self._act_over_dialog(ACTIONS[number])
        await self._after_input()

    async def _after_input(self) -> None:
        if dialog := self._ui.dialog:
            self._ui.dialog = None
            await self._open(dialog)
        self._player.resume()
        self.wake()
        self.set_timer(_ANSWER_WAIT, self.wake)  # what was just opened may have been fetched by then

    async def _open(self, dialog: Dialog) -> None:
        ui = self._ui
        if self._dialog_palette is not ui.palette:
            self._dialog_palette = ui.palette
            self.refresh_css(animate=False)
        if isinstance(dialog, Ask):
            await self.push_screen(Prompt(dialog, partial(self._answer, dialog)))
        elif dialog == "commands":
            await self.push_screen(Commands())
        else:
            moment = ui.cursor.moment()
            await self.push_screen(Help(ui.palette, moment.sample.host.staged if moment else "", self._act_over_dialog))

    def _answer(self, question: Ask, text: str) -> None:
        self._ui.answer(question, text)
        self.wake()

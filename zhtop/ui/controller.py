"""The screen, free of any terminal: actions and clicks go in, and frames come out."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from zhtop.model.base import UserError, describe
from zhtop.model.faults import Contained
from zhtop.ui.actions import Actions
from zhtop.ui.compose import compose
from zhtop.ui.keys import ACTION_OF_KEY, Action, key_label
from zhtop.ui.kit.canvas import Canvas
from zhtop.ui.kit.requests import (
    Ask,
    ChooseCore,
    GoTo,
    OpenCore,
    OpenCoreAt,
    OpenEvent,
    Perform,
    Request,
    Say,
    Show,
    ShowFinding,
)
from zhtop.ui.kit.view import Open
from zhtop.ui.state import LONG_ECHO_SECONDS, Echo, State
from zhtop.ui.views import view_of_finding


class Controller(State):
    _canvas = Canvas(0, 0)
    _drawn_after = 0  # how many inputs

    def draw(self) -> Canvas:
        self._canvas = compose(self)
        self._drawn_after = self.inputs_seen
        return self._canvas

    def note_key(self, key: str) -> None:
        """For each key, whether or not it has an action."""
        self._take_input()
        self.echo = Echo(key_label(key))
        self.tell("")

    def perform(self, action: Action) -> None:
        with self._guarded():
            if action.name == "quit":
                self.done = True
            elif moment := self.cursor.moment():
                if request := self.view.focus.act(action.name):
                    self._carry_out(request)
                else:
                    Actions(self, moment).perform(action)

    def press(self, key: str) -> None:
        self.note_key(key)
        if action := ACTION_OF_KEY.get(key):
            self.perform(action)

    def answer(self, question: Ask, text: str) -> None:
        self._take_input()
        with self._guarded():
            question.accept(text)

    def click(self, x: int, y: int) -> None:
        self._take_input()
        for area, click in self._canvas.targets:
            if area.holds(x, y):
                with self._guarded():
                    self._carry_out(click(x, y))

    def advance(self, seconds: float) -> bool:
        """Plays on and takes in new data. Says whether the screen has changed."""
        before = self.cursor.time is None, self.cursor.playing, self.echo
        arrived = False
        with self._guarded():
            arrived = self.feed.poll()
            self.cursor.advance(seconds, self.feed.growing)
            arrived |= not self.has_seen(self.cursor.moment())
        if time.monotonic() > self.echo.until:
            self.echo = Echo()
        return arrived or before != (self.cursor.time is None, self.cursor.playing, self.echo)

    def _take_input(self) -> None:
        if self._drawn_after != self.inputs_seen:  # typed ahead, and panes learn their rows by drawing
            self.draw()
        self.notices.clear()
        self.inputs_seen += 1

    def _carry_out(self, request: Request) -> None:
        match request:
            case Say(text):
                self.tell(text)
            case Ask():
                self.dialog = request
            case Perform(key):
                self.press(key)
            case Open(view):
                self.push(view)
            case Show(name):
                self.show(name)
            case ShowFinding(kind):
                self.show(view_of_finding(kind))
            case GoTo(when):
                self.cursor.pause_at(self.feed.timeline.at(when))
            case ChooseCore(cpu):
                self.chosen_cpu = cpu
            case OpenCore():
                self.open_core(request.cpu)
            case OpenCoreAt(cpu, when):
                self.open_core_at(cpu, when)
            case OpenEvent(event):
                self.open_event(event)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        with Contained("handling input"):
            try:
                yield
            except (UserError, OSError) as error:
                self.tell(describe(error), LONG_ECHO_SECONDS)

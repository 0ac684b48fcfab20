"""The screen's state, free of any terminal: keys go in and frames come out."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from zhtop.diagnosis.cpu.spikes import Spikes
from zhtop.diagnosis.cpu.tracker import CPU
from zhtop.diagnosis.tracker import Moment
from zhtop.diagnosis.verdict import Verdict, diagnose
from zhtop.model.base import UserError, describe
from zhtop.model.detail import Watch
from zhtop.model.events import Event
from zhtop.model.faults import Contained
from zhtop.model.findings import Thresholds
from zhtop.model.profile import Task
from zhtop.model.trace import Trace
from zhtop.ui import attention
from zhtop.ui.actions import Actions
from zhtop.ui.canvas import Canvas
from zhtop.ui.compose import compose, draw_without_frame
from zhtop.ui.cursor import Cursor
from zhtop.ui.feed import Feed
from zhtop.ui.footer import Prompt
from zhtop.ui.frame import Frame
from zhtop.ui.keys import ACTIONS
from zhtop.ui.palette import Palette
from zhtop.ui.pane import View
from zhtop.ui.panes.text import TextPane
from zhtop.ui.tallies import Tallies
from zhtop.ui.views.overview import Overview

_ECHO_SECONDS, _DEEPEST = 3.0, 20


class _Visit(NamedTuple):
    view: View
    # Where the cursor was, if opening the view moved it.
    came_from: tuple[float | None, bool, float | None] | None = None


class Controller:
    def __init__(self, feed: Feed, palette: Palette, limits: Thresholds, errors: Sequence[str] = ()) -> None:
        self.feed, self.palette, self._limits, self.errors = feed, palette, limits, errors
        self.cursor, self.tallies = Cursor(feed.timeline), Tallies()
        self.size = (80, 24)
        self.mode = self.errors_read = self.inputs_seen = self._drawn_at = 0
        self.chosen_cpu: int | None = None
        self.cpu: int | None = None  # the chosen core, or else the one that wants attention
        self.hottest: tuple[int | None, int] = (None, 0)
        self.trace = Trace(0, 0, {})
        self.following = self.done = self.unfinished = False
        self.mouse = True
        self.prompt: Prompt | None = None
        self.clipboard: str | None = None  # for the terminal to take
        self.notices: deque[str] = deque()  # shown until a key is pressed
        self._visits = [_Visit(Overview())]
        self._echo = ("", "", 0.0)
        self._judged: tuple[Moment, Verdict] | None = None
        self._spikes_seen = 0
        self._followed: int | None = None
        self._canvas = Canvas(0, 0)

    @property
    def view(self) -> View:
        return self._visits[-1].view

    @property
    def depth(self) -> int:
        return len(self._visits) - 1

    def tell(self, message: str, seconds: float = _ECHO_SECONDS) -> None:
        self._echo = self._echo[0], message, time.monotonic() + seconds

    def echo(self) -> tuple[str, str]:
        key, message, until = self._echo
        return (key, message) if time.monotonic() < until else ("", "")

    def ask(self, label: str, accept: Callable[[str], None], as_typed: bool = False) -> None:
        self.prompt = Prompt(label, accept, as_typed)

    def push(self, view: View, moves_to: tuple[float, float] | None = None) -> None:
        cursor, came_from = self.cursor, None
        if view.name and view.name == self.view.name:
            came_from = self._visits.pop().came_from
        if moves_to:
            came_from = came_from or (cursor.time, cursor.playing, cursor.anchor)
            cursor.select(*moves_to)
        self._visits = [self._visits[0], *self._visits[1:][-_DEEPEST:], _Visit(view, came_from)]
        self.tell(f"opened {view.name}" if view.name else "")

    def back(self) -> None:
        if self.view.maximised:
            self.view.maximised = False
        elif self.depth:
            if came_from := self._visits.pop().came_from:
                self.cursor.time, self.cursor.playing, self.cursor.anchor = came_from
        else:
            self.cursor.anchor = self.chosen_cpu = None
        self.tell(f"back to {self.view.name}" if self.view.name else "back")

    def show(self, key: str) -> None:
        from zhtop.ui.views.subjects import VIEWS

        self._visits = self._visits[:1]
        if key in VIEWS:
            self.push(VIEWS[key]())

    def open_core(self, cpu: int | None = None) -> None:
        """Opens at the core's last spike if that is just over, since nobody looks at the right second."""
        cpu, moment = self.cpu if cpu is None else cpu, self.cursor.moment()
        if cpu is None or moment is None:
            return
        if self.cursor.playing and (spike := attention.spike_just_over(moment, self.trace, cpu)):
            self._open_core(cpu, (spike.start, spike.end))
            self.tell(f"cpu{cpu} at its last spike; Space goes on")
        else:
            self._open_core(cpu, None)

    def _open_core(self, cpu: int, span: tuple[float, float] | None) -> None:
        from zhtop.ui.views.drilldown import CoreView

        self.chosen_cpu = cpu
        self.push(CoreView(cpu), span)

    def open_event(self, event: Event) -> None:
        if event.time < self.feed.timeline.start - 2 and event.kind != "spike":
            self.tell("that was before the history begins" + "; l shows the kernel log" * event.backlog)
        elif event.cpu is None:
            self.cursor.select(event.time, event.time)
            self.tell("paused at that time; no core is known for it")
        elif event.kind in ("spike", "starvation"):
            self._open_core(event.cpu, (event.time, event.time + (event.seconds or 0)))
        else:  # logged when it had already lasted that long
            self._open_core(event.cpu, (event.time - (event.seconds or 0), event.time))

    def open_time(self, time: float, cpu: int) -> None:
        marks = (
            mark for mark in self.feed.timeline.marks(time - 1, time + 600) if (mark.time, mark.cpu) == (time, cpu)
        )
        self.open_event(max(marks, key=lambda mark: mark.seconds or 0, default=Event(time, "", cpu=cpu)))

    def open_thread(self, task: Task) -> None:
        from zhtop.ui.views.drilldown import ThreadView

        self.push(ThreadView(task))

    def open_text(self, title: str, watch: Watch) -> None:
        self.push(View(TextPane(title, watch)))

    def _take_input(self) -> None:
        if self._drawn_at != self.inputs_seen:  # typed ahead, and panes learn their rows by drawing
            self.draw()
        self.notices.clear()
        self.inputs_seen += 1

    def press(self, key: str) -> None:
        self._take_input()
        if self.prompt and key != "ctrl+c":
            prompt, self.prompt = self.prompt, None
            with self._guarded():
                self.prompt = prompt if prompt.press(key) else None
        else:
            self._echo = key.capitalize() if len(key) > 1 else key, "", time.monotonic() + _ECHO_SECONDS
            with self._guarded():
                self._dispatch(key)

    def _dispatch(self, key: str) -> None:
        if ACTIONS.get(key) == ("quit",):
            self.done = True
        elif (moment := self.cursor.moment()) and not self.view.press(key, self) and key in ACTIONS:
            name, *arguments = ACTIONS[key]
            getattr(Actions(self, moment), str(name))(*arguments)

    def click(self, x: int, y: int) -> None:
        self._take_input()
        for area, action in self._canvas.targets:
            if area.holds(x, y):
                with self._guarded():
                    action(x, y)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        with Contained("handling input"):
            try:
                yield
            except (UserError, OSError) as error:
                self.tell(describe(error), seconds=8)

    def advance(self, seconds: float) -> bool:
        """Plays on and takes in new data. Says whether the screen has changed."""
        before = self.cursor.time is None, self.cursor.playing, self._echo
        arrived = False
        with self._guarded():
            arrived = self.feed.poll()
            self.cursor.advance(seconds, self.feed.growing)
            arrived |= self._judged is None or self.cursor.moment() is not self._judged[0]
        if time.monotonic() > self._echo[2]:
            self._echo = ("", "", 0.0)
        return arrived or before != (self.cursor.time is None, self.cursor.playing, self._echo)

    def _look(self, moment: Moment) -> Verdict:
        if self._judged is None or self._judged[0] is not moment:
            self._judged, self.trace = (moment, diagnose(moment, self._limits)), self.feed.timeline.trace(moment)
        self.hottest, spikes = attention.hottest(self.trace, self.mode), moment.state(CPU).spikes
        wanted = attention.wanted_core(moment, self.mode, *self.hottest)
        self.cpu = wanted if self.chosen_cpu is None else self.chosen_cpu
        if self.following and self.cursor.playing:
            self._follow(spikes)
        self._spikes_seen = spikes.total
        return self._judged[1]

    def _follow(self, spikes: Spikes) -> None:
        """Opens a spike when it begins, and pauses on it when it ends."""
        if spikes.total > self._spikes_seen and spikes.open:
            self._visits, self._followed = self._visits[:1], max(spikes.open, key=lambda spike: spike.start).cpu
            self._open_core(self._followed, None)
        for spike in spikes.open:
            if spike.cpu == self._followed and not spike.ongoing:
                self._open_core(spike.cpu, (spike.start, spike.end))
                self._followed = None
                self.tell("the spike is over; Esc or Space waits for the next")

    def draw(self, shareable: bool = False) -> Canvas:
        canvas, self.unfinished = Canvas(*self.size), False
        with Contained("drawing") as fault:
            try:
                reason = self._draw(canvas, shareable)
            except (UserError, OSError) as error:
                reason = describe(error)
        if reason := fault.problem or reason:
            draw_without_frame(canvas := Canvas(*self.size), reason, () if shareable else self.errors)
        if not shareable:
            self._canvas, self._drawn_at = canvas, self.inputs_seen
        return canvas

    def _draw(self, canvas: Canvas, shareable: bool) -> str:
        """Returns why there is nothing to draw, if so."""
        if (moment := self.cursor.moment()) is None:
            return "; ".join(self.feed.problems()) or "zhtop is waiting for the first sample"
        frame, columns = Frame(self, canvas, moment, self._look(moment), shareable), self.feed.timeline.merged
        columns.unfinished = False
        compose(frame)
        if frame.watch is None:
            self.feed.ask(None)
        self.unfinished = frame.unfinished or columns.unfinished
        return ""

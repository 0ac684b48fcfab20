"""Where the screen is: which view, which core, which time."""

import time
from collections import deque
from collections.abc import Sequence
from typing import Literal, NamedTuple

from zhtop.diagnosis.cpu.spikes import Spikes
from zhtop.diagnosis.cpu.tracker import CPU
from zhtop.diagnosis.tracker import Moment
from zhtop.diagnosis.verdict import Verdict, diagnose
from zhtop.model.event_kinds import kind_of
from zhtop.model.events import Event
from zhtop.model.findings import Thresholds
from zhtop.model.trace import Trace
from zhtop.ui.core_view import CoreView
from zhtop.ui.cpu import default_core
from zhtop.ui.feed import Feed
from zhtop.ui.kit.cursor import Cursor
from zhtop.ui.kit.palette import Palette
from zhtop.ui.kit.requests import Ask
from zhtop.ui.kit.span_sums import SpanSums
from zhtop.ui.kit.view import View
from zhtop.ui.overview import Overview
from zhtop.ui.views import make_view

_ECHO_SECONDS = 3.0
LONG_ECHO_SECONDS = 8.0
_DEEPEST = 20

type Dialog = Ask | Literal["help", "commands"]


class Echo(NamedTuple):
    """The last key and what it did, so that someone watching can follow."""

    key: str = ""
    message: str = ""
    until: float = 0


class _Visit(NamedTuple):
    view: View
    # Where the cursor was, if opening the view moved it.
    came_from: tuple[float | None, bool, float | None] | None = None


class State:
    def __init__(self, feed: Feed, palette: Palette, limits: Thresholds, errors: Sequence[str] = ()) -> None:
        self.feed = feed
        self.palette = palette
        self.size = (80, 24)
        self.cursor = Cursor(feed.timeline)
        self.sums = SpanSums(feed.timeline)
        self.mode = 0
        self.trace = Trace(0, 0, {})
        self.hottest: tuple[int | None, int] = (None, 0)
        self.chosen_cpu: int | None = None
        self.cpu: int | None = None  # the chosen core, or else the one that stands out
        self.following = False
        self.errors = errors
        self.errors_read = 0
        self.inputs_seen = 0
        self.notices: deque[str] = deque()  # shown until a key is pressed
        self.echo = Echo()
        self.unfinished = False  # the last frame lacks something that another will add
        self.covered = False  # by a dialog
        # What the terminal is to do.
        self.dialog: Dialog | None = None
        self.clipboard: str | None = None
        self.mouse = True
        self.done = False

        self._limits = limits
        self._visits = [_Visit(Overview())]
        self._judged: tuple[Moment, Verdict] | None = None
        self._spikes_seen = 0
        self._followed: int | None = None

    @property
    def view(self) -> View:
        return self._visits[-1].view

    @property
    def nested(self) -> bool:
        return len(self._visits) > 1

    def tell(self, message: str, seconds: float = _ECHO_SECONDS) -> None:
        self.echo = Echo(self.echo.key, message, time.monotonic() + seconds)

    def push(self, view: View, moves_to: tuple[float, float] | None = None) -> None:
        cursor = self.cursor
        came_from = None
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
        elif self.nested:
            if came_from := self._visits.pop().came_from:
                self.cursor.time, self.cursor.playing, self.cursor.anchor = came_from
        else:
            self.cursor.anchor = self.chosen_cpu = None
        self.tell(f"back to {self.view.name}" if self.view.name else "back")

    def show(self, name: str) -> None:
        self._visits = self._visits[:1]
        if name != self.view.name:
            self.push(make_view(name))

    def open_core(self, cpu: int | None = None) -> None:
        """Opens at the core's last spike if that is just over, since nobody looks at the right second."""
        cpu = self.cpu if cpu is None else cpu
        moment = self.cursor.moment()
        if cpu is None or moment is None:
            return
        if self.cursor.playing and (spike := default_core.spike_just_over(moment, self.trace, cpu)):
            self._open_core(cpu, (spike.start, spike.end))
            self.tell(f"cpu{cpu} at its last spike; Space goes on")
        else:
            self._open_core(cpu, None)

    def _open_core(self, cpu: int, span: tuple[float, float] | None) -> None:
        self.chosen_cpu = cpu
        self.push(CoreView(cpu), span)

    def open_event(self, event: Event) -> None:
        seconds = event.seconds or 0
        if event.time < self.feed.timeline.start - 2 and event.kind != "spike":
            self.tell("that was before the history begins" + ("; l shows the kernel log" if event.backlog else ""))
        elif event.cpu is None:
            self.cursor.select(event.time, event.time)
            self.tell("paused at that time; no core is known for it")
        elif kind_of(event).retold:
            self._open_core(event.cpu, (event.time, event.time + seconds))
        else:  # logged when it had already lasted that long
            self._open_core(event.cpu, (event.time - seconds, event.time))

    def open_core_at(self, cpu: int, time: float) -> None:
        near = self.feed.timeline.marks(time - 1, time + 600)
        marks = (mark for mark in near if (mark.time, mark.cpu) == (time, cpu))
        self.open_event(max(marks, key=lambda mark: mark.seconds or 0, default=Event(time, "", cpu=cpu)))

    def has_seen(self, moment: Moment | None) -> bool:
        return self._judged is not None and self._judged[0] is moment

    def look_at(self, moment: Moment) -> Verdict:
        if self._judged is None or not self.has_seen(moment):
            self._judged = moment, diagnose(moment, self._limits)
            self.trace = self.feed.timeline.trace(moment)
        self.hottest = default_core.hottest(self.trace, self.mode)
        wanted = default_core.wanted_core(moment, self.mode, *self.hottest)
        self.cpu = wanted if self.chosen_cpu is None else self.chosen_cpu
        spikes = moment.state(CPU).spikes
        if self.following and self.cursor.playing:
            self._follow(spikes)
        self._spikes_seen = spikes.total
        return self._judged[1]

    def _follow(self, spikes: Spikes) -> None:
        """Opens a spike when it begins, and pauses on it when it ends."""
        if spikes.total > self._spikes_seen and spikes.open:
            self._visits = self._visits[:1]
            self._followed = max(spikes.open, key=lambda spike: spike.start).cpu
            self._open_core(self._followed, None)
        for spike in spikes.open:
            if spike.cpu == self._followed and not spike.ongoing:
                self._open_core(spike.cpu, (spike.start, spike.end))
                self._followed = None
                self.tell("the spike is over; Esc or Space waits for the next")

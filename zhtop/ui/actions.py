"""What the actions do that no pane takes. Each says what it did, so that someone watching can follow."""

from zhtop import theme
from zhtop.diagnosis.cpu.heat import MODES
from zhtop.diagnosis.tracker import Moment
from zhtop.model.detail import Watch
from zhtop.model.event_kinds import describe_event
from zhtop.model.text import duration
from zhtop.ui import sharing
from zhtop.ui.keys import Action
from zhtop.ui.kit.cursor import SPEEDS
from zhtop.ui.kit.moves import moved
from zhtop.ui.kit.palette import Palette
from zhtop.ui.kit.requests import Ask
from zhtop.ui.kit.text_panes import TextView, Tracebacks
from zhtop.ui.kit.view import View
from zhtop.ui.state import LONG_ECHO_SECONDS, State


class Actions:
    def __init__(self, ui: State, moment: Moment) -> None:
        self._ui = ui
        self._cursor = ui.cursor
        self._moment = moment

    def perform(self, action: Action) -> None:
        if method := getattr(self, action.name, None):
            method(*(() if action.argument is None else (action.argument,)))
        elif action.name != "open" and moved(action.name, 0, 0, 0) is None:
            self._ui.tell("not in this pane; Tab goes to the next")

    def left(self) -> None:
        self.step(-1)

    def right(self) -> None:
        self.step(1)

    def sort_by_id(self) -> None:
        """Outside a table of threads, N is the reverse of n, as in less."""
        self.event(-1)

    def worst(self) -> None:
        if spike := self._ui.feed.timeline.worst_spike():
            self._ui.open_event(spike)
        else:
            self._ui.tell("there has been no spike")

    def back(self) -> None:
        self._ui.back()

    def cycle(self, step: int) -> None:
        self._ui.view.cycle(step)

    def maximise(self) -> None:
        self._ui.view.maximised = not self._ui.view.maximised
        self._ui.tell("pane maximised" if self._ui.view.maximised else "all panes")

    def show(self, name: str) -> None:
        self._ui.show(name)

    def heat(self, step: int) -> None:
        self._ui.mode = (self._ui.mode + step) % len(MODES)
        self._ui.tell(f"heat shows {MODES[self._ui.mode]}")

    def follow(self) -> None:
        self._ui.following = not self._ui.following
        self._ui.tell("the next core to spike will open" if self._ui.following else "no longer following spikes")

    def kernel_log(self) -> None:
        self._ui.push(
            TextView("kernel log, from the cursor's time", Watch("kernel_log", time=self._moment.sample.time))
        )

    def pause(self) -> None:
        if self._cursor.playing:
            self._cursor.pause_at(self._moment)
            self._ui.tell("paused")
        else:
            self._cursor.resume(at_newest=self._ui.feed.label == "LIVE")
            self._ui.tell("back to now" if self._cursor.time is None else "playing")

    def newest(self) -> None:
        self._cursor.resume(at_newest=True)
        self._ui.tell("at the newest sample")

    def step(self, columns: int) -> None:
        self._cursor.step(columns, self._moment)
        self._ui.tell("forward" if columns > 0 else "back")

    def event(self, direction: int) -> None:
        sample, timeline = self._moment.sample, self._ui.feed.timeline
        mark = timeline.next_mark(sample.time + 0.001) if direction > 0 else timeline.previous_mark(sample.start)
        if mark is None:
            self._ui.tell(f"no {'later' if direction > 0 else 'earlier'} event")
            return
        self._cursor.pause_at(timeline.covering(mark.time))
        if mark.cpu is not None:
            self._ui.chosen_cpu = mark.cpu
        self._ui.tell(describe_event(mark))

    def zoom(self, steps: int) -> None:
        self._cursor.change_zoom(steps, self._moment)
        self._ui.tell(f"{duration(self._cursor.zoom)} a column")

    def go_to(self) -> None:
        def go(text: str) -> None:
            timeline = self._ui.feed.timeline
            try:
                time = timeline.time_of(text, self._moment.sample.time)
            except ValueError as error:
                self._ui.tell(str(error))
                return
            self._cursor.pause_at(found := timeline.covering(time))
            if found and abs(found.sample.time - time) > 2 * found.sample.planned + 1:
                self._ui.tell("there is no sample at that time; this is the nearest after it, or the last")

        self._ui.dialog = Ask("go to (14:02, -5m, +30s)", go)

    def select(self) -> None:
        self._cursor.anchor = self._moment.sample.time if self._cursor.anchor is None else None
        self._cursor.pause_at(self._moment)
        self._ui.tell("span cleared" if self._cursor.anchor is None else "step to the span's other end")

    def speed(self, step: int) -> None:
        cursor = self._cursor
        cursor.speed = SPEEDS[min(max(SPEEDS.index(cursor.speed) + step, 0), len(SPEEDS) - 1)]
        cursor.resume(at_newest=False)
        self._ui.tell(f"playing at {cursor.speed:g}×")

    def save(self) -> None:
        self._ui.tell(self._ui.feed.save(), LONG_ECHO_SECONDS)

    def note(self) -> None:
        take = self._ui.feed.note_taker()

        def add(text: str) -> None:
            if text.strip():
                self._ui.tell(take(self._moment.sample.time, text.strip()))

        self._ui.dialog = Ask("note", add)

    def copy(self) -> None:
        self._ui.tell(sharing.copy(self._ui), LONG_ECHO_SECONDS)

    def picture(self) -> None:
        self._ui.tell(sharing.picture(self._ui), LONG_ECHO_SECONDS)

    def theme(self) -> None:
        ui = self._ui
        names = list(theme.available())
        at = names.index(ui.palette.theme.name) if ui.palette.theme.name in names else -1
        problems: list[str] = []
        ui.palette = Palette(theme.load(names[(at + 1) % len(names)], problems), ui.palette.terminal)
        if problems:
            ui.tell(problems[0], LONG_ECHO_SECONDS)
        else:
            ui.tell(f"theme {ui.palette.theme.name}")

    def mouse(self) -> None:
        self._ui.mouse = not self._ui.mouse
        self._ui.tell("mouse on" if self._ui.mouse else "mouse off: the terminal can select text")

    def errors(self) -> None:
        self._ui.push(View(Tracebacks(self._ui.errors)))

    def help(self) -> None:
        self._ui.dialog = "help"

    def commands(self) -> None:
        self._ui.dialog = "commands"

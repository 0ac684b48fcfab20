"""A live feed: collects on a thread of its own, which never waits for the screen or the disk."""

import threading
import time
from collections.abc import Callable

from zhtop.collector.collector import Collector
from zhtop.collector.schedule import samples
from zhtop.files import create_in_state_directory
from zhtop.history.recorder import BACKLOG_SECONDS, Recorder
from zhtop.model.detail import Detail, Watch
from zhtop.model.events import Event
from zhtop.model.faults import Contained
from zhtop.model.sample import Sample
from zhtop.model.text import clean, duration
from zhtop.threads import Flag, join_within, start_thread
from zhtop.timeline.journal import DiagnosingJournal
from zhtop.timeline.timeline import Timeline

_FIRST_INTERVAL = 0.12
_GRACE = 3.0


class LiveSession:
    label = "LIVE"
    growing = True

    def __init__(self, collector: Collector, history: float, recorder: Recorder | None = None) -> None:
        self._collector = collector
        self._recorder = recorder
        self._journal = DiagnosingJournal(max(history, BACKLOG_SECONDS) if recorder else history)
        self.timeline = Timeline(lambda: self._journal.blocks)
        self._stop = Flag()
        self.started = Flag()
        self._closing = threading.Lock()
        self._failure = ""
        self._sampled_at = time.monotonic()
        self.complete = True  # all was written
        self._notify: Callable[[], None] = lambda: None
        self._thread: threading.Thread | None = None

    def start(self) -> None:
        self._thread = start_thread("collector", self._run)

    def on_sample(self, notify: Callable[[], None]) -> None:
        self._notify = notify

    def _run(self) -> None:
        with Contained("collection") as fault:
            for sample in samples(self._collector, self._stop, _FIRST_INTERVAL):
                with Contained("keeping a sample"):
                    self.add(sample)
                self.started.set()
                self._notify()
        if fault.problem:
            self._failure = f"collection has stopped: {fault.problem}"
            self.started.set()
            self._notify()

    def add(self, sample: Sample) -> None:
        journal = self._journal
        self._sampled_at = time.monotonic()
        moment = journal.append(sample)
        self.timeline.remember(journal.blocks[-1], moment, journal.traces[-1])
        if self._recorder:
            self._recorder.wake(journal)

    def poll(self) -> bool:
        return False

    def ask(self, watch: Watch | None) -> Detail | None:
        return self._collector.watcher.ask(watch)

    def recording(self) -> tuple[str, bool]:
        return (self._recorder.path, bool(self._recorder.problem)) if self._recorder else ("", False)

    def problems(self) -> list[str]:
        recorder = self._recorder
        writing = [f"{recorder.path}: {text}" for text in (recorder.problem, recorder.loss) if text] if recorder else []
        silent = time.monotonic() - self._sampled_at
        stale = f"no new sample for {duration(round(silent))}" if silent > 2 * self._collector.interval + _GRACE else ""
        return [*filter(None, [self._failure or stale]), *writing]

    def save(self) -> str:
        if self._recorder:
            return f"already recording to {self._recorder.path}"
        fd, path = create_in_state_directory("zhtop", ".zht")
        self._recorder = Recorder(path, fd=fd)
        self._recorder.wake(self._journal)
        return f"saved the history, and recording to {path}"

    def note_taker(self) -> Callable[[float, str], str]:
        return self._note

    def _note(self, time: float, text: str) -> str:
        self._collector.emit(Event(time, "note", clean(text)))
        return "note added" if self._recorder else "note added; s saves it with the history"

    def close(self) -> None:
        with self._closing:
            if self._stop.is_set or self._thread is None:
                return
            self._stop.set()
            join_within(self._thread, 0.5)
            if self._recorder:
                if not self._thread.is_alive():
                    self._journal.seal()
                self.complete = self._recorder.close(self._journal)

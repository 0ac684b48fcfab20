"""A live feed: collects on a thread of its own, which never waits for the screen or the disk."""

import logging
import threading
from collections.abc import Callable

from zhtop.collector.collector import Collector
from zhtop.collector.schedule import samples
from zhtop.history.journal import Journal
from zhtop.history.recorder import Recorder
from zhtop.history.timeline import Timeline
from zhtop.history.writer import create_in_state_directory
from zhtop.model.detail import Detail, Watch
from zhtop.model.events import Event
from zhtop.model.sample import Sample
from zhtop.model.text import clean

_FIRST_INTERVAL = 0.12


class LiveSession:
    label, growing = "LIVE", True

    def __init__(self, collector: Collector, history: float, recorder: Recorder | None = None) -> None:
        self._collector, self._recorder = collector, recorder
        self._journal = Journal(history)
        self.timeline = Timeline(lambda: self._journal.blocks)
        self._stop, self.started = threading.Event(), threading.Event()
        self._closing = threading.Lock()
        self._failure = ""
        self.complete = True  # all was written
        self._notify: Callable[[], None] = lambda: None
        self._thread = threading.Thread(target=self._run, name="collector", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def on_sample(self, notify: Callable[[], None]) -> None:
        self._notify = notify

    def _run(self) -> None:
        try:
            for sample in samples(self._collector, self._stop, _FIRST_INTERVAL):
                self.add(sample)
        except Exception as error:
            logging.getLogger("zhtop").exception("collection failed")
            self._failure = f"collection has stopped: {error!r}; E shows the traceback"
            self.started.set()
            self._notify()

    def add(self, sample: Sample) -> None:
        journal = self._journal
        moment = journal.append(sample)
        self.timeline.remember(journal.blocks[-1], moment, journal.traces[-1])
        if self._recorder:
            self._recorder.wake(journal)
        self.started.set()
        self._notify()

    def poll(self) -> bool:
        return False

    def ask(self, watch: Watch | None) -> Detail | None:
        return self._collector.watcher.ask(watch)

    def recording(self) -> tuple[str, str]:
        recorder = self._recorder
        problem = f"{recorder.path}: {recorder.problem}" if recorder and recorder.problem else self._failure
        return recorder.path if recorder else "", problem

    def save(self) -> str:
        if self._recorder:
            return f"already recording to {self._recorder.path}"
        fd, path = create_in_state_directory("zhtop", ".zht")
        self._recorder = Recorder(path, fd=fd)
        self._recorder.wake(self._journal)
        return f"saved the history, and recording to {path}"

    def note(self, time: float, text: str) -> str:
        self._collector.emit(Event(time, "note", clean(text)))
        return "note added" if self._recorder else "note added; s saves it with the history"

    def close(self) -> None:
        with self._closing:
            if self._stop.is_set():
                return
            self._stop.set()
            self._thread.join(0.5)
            if self._recorder:
                if not self._thread.is_alive():
                    self._journal.seal()
                self.complete = self._recorder.close(self._journal)

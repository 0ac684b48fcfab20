"""Writes the journal out on a thread of its own, so that a full or stalled disk holds up nothing."""

import os
import threading
import time
from queue import SimpleQueue

from zhtop.history.directory import DEFAULT_CAP, DirectoryWriter
from zhtop.history.journal import Journal
from zhtop.history.writer import FileWriter, open_binary_output
from zhtop.model.base import UserError

_SYNC_SECONDS, _STALLED, _CLOSE_SECONDS = 15.0, 5.0, 1.5


class Recorder:
    def __init__(self, path: str, cap: int | None = None, fd: int | None = None) -> None:
        self.path = path
        directory = path != "-" and (path.endswith("/") or os.path.isdir(path))
        if cap and not directory:
            raise UserError(f"--max-size is for a directory; write {path}/ to record into one")
        self.directory = DirectoryWriter(path, cap or DEFAULT_CAP) if directory else None
        self._writer = self.directory or FileWriter(fd or open_binary_output(path))
        self._wakes: SimpleQueue[Journal | None] = SimpleQueue()
        self._busy_since: float | None = None
        self._error = ""
        self.reader_gone = False
        self._thread = threading.Thread(target=self._run, name="recorder", daemon=True)
        self._thread.start()

    @property
    def problem(self) -> str:
        since = self._busy_since
        if since is not None and time.monotonic() - since > _STALLED:
            return "the write has not returned; recording resumes when it does"
        return self._error

    def wake(self, journal: Journal) -> None:
        if self._wakes.empty():
            self._wakes.put(journal)

    def close(self, journal: Journal) -> bool:
        """Says whether all was written."""
        self._wakes.put(journal)
        self._wakes.put(None)
        self._thread.join(_CLOSE_SECONDS)
        return not self._thread.is_alive() and not self._error

    def _run(self) -> None:
        synced = time.monotonic()
        while journal := self._wakes.get():
            self._busy_since = time.monotonic()
            try:
                self._writer.write(journal.blocks)
                if self._busy_since - synced > _SYNC_SECONDS:
                    synced = self._busy_since
                    self._writer.sync()
                self._error = ""
            except BrokenPipeError:
                self.reader_gone = True
            except OSError as error:
                self._error = f"{error.strerror}; recording resumes when it can"
            self._busy_since = None
        self._writer.close()

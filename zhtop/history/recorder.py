"""Writes the journal out on a thread of its own, so that a full or stalled disk holds up nothing."""

import os
import time
from collections.abc import Callable
from functools import partial
from queue import SimpleQueue

from zhtop.files import open_binary_output
from zhtop.history.block import MemoryBlock
from zhtop.history.directory import DEFAULT_CAP, DirectoryWriter
from zhtop.history.journal import Journal
from zhtop.history.writer import FileWriter
from zhtop.model.base import UserError
from zhtop.model.faults import Contained
from zhtop.model.text import duration
from zhtop.threads import join_within, start_thread

BACKLOG_SECONDS = 600  # kept in memory, for clips and for a disk that is full for a while
_SYNC_SECONDS = 15.0
_STALLED = 5.0
_CLOSE_SECONDS = 1.5


class Recorder:
    def __init__(self, path: str, cap: int | None = None, fd: int | None = None) -> None:
        self.path = path
        directory = path != "-" and (path.endswith("/") or os.path.isdir(path))
        if cap and not directory:
            raise UserError(f"--max-size is for a directory; write {path}/ to record into one")
        self._directory = DirectoryWriter(path, cap or DEFAULT_CAP) if directory else None
        self._writer = self._directory or FileWriter(fd or open_binary_output(path))
        self._wakes: SimpleQueue[Journal | None] = SimpleQueue()
        self._busy_since: float | None = None
        self._error = ""
        self.reader_gone = False
        self._synced_at = time.monotonic()
        self._began: float | None = None
        self._lost = 0.0
        self._thread = start_thread("recorder", self._run)

    def last_time(self) -> float:
        """When what was recorded here before ends."""
        return self._directory.last_time() if self._directory else 0

    def clip(self, time: float) -> None:
        if self._directory:
            self._directory.clip_at = time

    @property
    def loss(self) -> str:
        return f"{duration(self._lost)} in all could not be written in time, and is a gap" if self._lost else ""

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
        join_within(self._thread, _CLOSE_SECONDS)
        return not self._thread.is_alive() and not self._error

    def _run(self) -> None:
        while journal := self._wakes.get():
            self._busy_since = time.monotonic()
            self._error = self._attempt(partial(self._write, journal.blocks))
            self._busy_since = None
        self._error = self._attempt(self._writer.close) or self._error

    def _attempt(self, work: Callable[[], None]) -> str:
        """Returns what went wrong."""
        with Contained("writing the recording") as fault:
            try:
                work()
            except UserError as error:
                return str(error)
            except BrokenPipeError:
                self.reader_gone = True
            except OSError as error:
                return f"{error.strerror}; recording resumes when it can"
        return fault.problem

    def _write(self, blocks: list[MemoryBlock]) -> None:
        if not blocks:
            return
        if self.path != "-" and isinstance(self._writer, FileWriter) and self._writer.deleted:
            raise UserError("the file was deleted, so nothing is being kept")
        self._began = self._began or blocks[0].start
        held = self._writer.block
        try:
            self._writer.write(blocks)
        finally:
            if self._writer.block is not held:  # any between that one and the oldest that is left were skipped
                self._lost += max(blocks[0].after - (held.end if held else self._began), 0)
        if time.monotonic() - self._synced_at > _SYNC_SECONDS:
            self._synced_at = time.monotonic()
            self._writer.sync()

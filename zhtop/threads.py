"""Threads, on a host that may have no task to spare.

Wait with a time limit only through this module. In a Python built for glibc before 2.30, as the single file's is, the
timeouts of `threading` and `queue` follow the wall clock: when it steps back by an hour, they last an hour longer.
"""

import errno
import os
import select
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import suppress

from zhtop.model.faults import Contained

_GLANCE = 0.005


def start_thread(name: str, work: Callable[[], object]) -> threading.Thread:
    def run() -> None:
        with Contained(f"the {name} thread"):
            work()

    thread = threading.Thread(target=run, name=name, daemon=True)
    try:
        thread.start()
    except RuntimeError:
        raise OSError(errno.EAGAIN, "no thread can be started; a limit on tasks or memory is reached") from None
    return thread


def join_within(thread: threading.Thread, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while thread.is_alive() and time.monotonic() < deadline:
        time.sleep(_GLANCE)


class _Bell:
    """A pipe that wakes one thread."""

    def __init__(self) -> None:
        self._read_end, self._write_end = os.pipe()
        os.set_blocking(self._write_end, False)
        self._poller = select.poll()
        self._poller.register(self._read_end, select.POLLIN)
        for fd in (self._read_end, self._write_end):
            weakref.finalize(self, os.close, fd).atexit = False

    def ring(self) -> None:
        with suppress(BlockingIOError):
            os.write(self._write_end, b"x")

    def wait(self, seconds: float) -> None:
        if self._poller.poll(seconds * 1000):
            os.read(self._read_end, 4096)


class _ThisThread(threading.local):
    bell: _Bell | None = None


_this_thread = _ThisThread()


class Flag:
    """Like threading.Event for one waiter. It takes no lock, so a signal handler can set it too."""

    def __init__(self) -> None:
        self.is_set = False
        self._waiter: _Bell | None = None

    def set(self) -> None:
        self.is_set = True
        if waiter := self._waiter:
            waiter.ring()

    def wait(self, seconds: float) -> bool:
        if self.is_set or seconds <= 0:
            return self.is_set
        deadline = time.monotonic() + seconds
        if _this_thread.bell is None:
            with suppress(OSError):  # a sick host may have no descriptor to spare
                _this_thread.bell = _Bell()
        bell = self._waiter = _this_thread.bell
        while not self.is_set and (left := deadline - time.monotonic()) > 0:
            if bell:
                bell.wait(left)
            else:
                time.sleep(min(left, _GLANCE))
        self._waiter = None
        return self.is_set

"""Textual's Linux driver, with the changes that it has no setting for."""

import codecs
import os
import selectors
import sys
import threading
from typing import Any

from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver

from zhtop.ui.kit.palette import to_ascii

# Textual wakes ten times a second, at an eighth of zhtop's CPU. Only just after a key must it, to tell a lone Esc.
_POLL = 0.1
_POLLS_AFTER_INPUT = 5


class _SelectableEvent(threading.Event):
    """Readable while it is set."""

    def __init__(self) -> None:
        super().__init__()
        self.fd, self._write_end = os.pipe()

    def set(self) -> None:
        if not self.is_set():
            super().set()
            os.write(self._write_end, b"x")

    def clear(self) -> None:
        if self.is_set():
            super().clear()
            os.read(self.fd, 1)


class Driver(LinuxDriver):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.exit_event = self._ending = _SelectableEvent()

    def run_input_thread(self) -> None:
        parser = XTermParser()
        decoder = codecs.getincrementaldecoder("utf-8")("replace")  # a Latin-1 terminal sends other bytes
        # select refuses descriptors from 1024 up, and outside Linux poll may refuse a terminal.
        selector = selectors.PollSelector() if sys.platform == "linux" else selectors.SelectSelector()
        for fd in (self.fileno, self._ending.fd):
            selector.register(fd, selectors.EVENT_READ)
        quiet_polls = 0
        while not self._ending.is_set():
            patience = _POLL if quiet_polls <= _POLLS_AFTER_INPUT else None
            ready = any(key.fd == self.fileno for key, _ in selector.select(patience))
            quiet_polls = 0 if ready else quiet_polls + 1
            typed = decoder.decode(os.read(self.fileno, 4096)) if ready else ""
            for message in (*(parser.feed(typed) if typed else ()), *parser.tick()):
                self.process_message(message)

    def _sigcont_application(self, *_: object) -> None:
        """After SIGSTOP, Textual would start a second input thread beside the first, and then never quit."""
        if self._must_signal_resume:  # after Ctrl+Z, which has shut the threads down
            self.resume_application_mode()
        elif not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._restart)

    def _restart(self) -> None:
        """The shell may have reset the terminal meanwhile."""
        if not self._app._exit and self._key_thread is not None:
            self.suspend_application_mode()
            self._must_signal_resume = True
            self.resume_application_mode()


class AsciiDriver(Driver):
    def write(self, data: str) -> None:
        super().write(to_ascii(data))

"""Textual's Linux driver, with the changes that it has no setting for."""

import codecs
import os
import select

from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver

from zhtop.ui.kit.palette import to_ascii

# Waking ten times a second costs an eighth of zhtop's CPU. It is needed only just after a key, to tell Esc alone.
_QUICK_POLL = 0.1
_QUICK_POLLS = 5
_IDLE_POLL = 0.6


class Driver(LinuxDriver):
    def run_input_thread(self) -> None:
        parser = XTermParser()
        decoder = codecs.getincrementaldecoder("utf-8")("replace")  # a Latin-1 terminal sends other bytes
        quiet_polls = 0
        while not self.exit_event.is_set():
            patience = _QUICK_POLL if quiet_polls <= _QUICK_POLLS else _IDLE_POLL
            ready, _, _ = select.select([self.fileno], [], [], patience)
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

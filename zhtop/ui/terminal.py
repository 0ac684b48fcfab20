"""Runs the screen, and sees that the terminal and the recording are left in order however it ends."""

import os
import select
import signal
import sys
import termios
import time
from collections.abc import Callable
from contextlib import suppress

from zhtop.threads import start_thread
from zhtop.ui.controller import Controller
from zhtop.ui.kit.delta import delta
lazy from zhtop.ui.app import Zhtop

_ENTER = "\x1b[?1049h\x1b[?25l"
_LEAVE = "\x1b[0m\x1b[?1000l\x1b[?1006l\x1b[?2004l\x1b[?1049l\x1b[?25h\x1b[?7h"
_GRACE = 1.3
_SIGNALS = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT)


def _watch(ending: int, restore: Callable[[], None], close: Callable[[], None]) -> None:
    """A lost terminal can leave Textual spinning, and a stalled one can leave it stuck. This ends it anyway."""
    poller = select.poll()
    if sys.platform == "linux":  # elsewhere poll may refuse a terminal
        poller.register(0, 0)  # a hangup is always reported
    poller.register(ending, select.POLLIN)
    if all(fd == ending for fd, _ in poller.poll()):
        if not os.read(ending, 1):
            return
        time.sleep(_GRACE)
        with suppress(OSError):  # with no thread to spare, ending matters more
            start_thread("restore", restore)
    try:
        close()
        time.sleep(0.05)
    finally:
        os._exit(1)


def run(
    ui: Controller, close: Callable[[], None], on_sample: Callable[[Callable[[], None]], None] | None = None
) -> int:
    """`on_sample` takes what to call at each new sample; without it the feed is polled."""
    modes = termios.tcgetattr(0)

    def restore() -> None:
        termios.tcsetattr(0, termios.TCSANOW, modes)
        os.write(2, _LEAVE.encode())

    ending, end = os.pipe()
    wake: list[Callable[[], None]] = []

    def on_signal(number: int, _: object) -> None:
        ui.done = True
        os.write(end, b"x")
        for call in wake:
            call()

    for number in _SIGNALS:
        signal.signal(number, on_signal)
    try:
        start_thread("terminal", lambda: _watch(ending, restore, close))
        # Textual takes 200 ms to import, so the first frame does not wait for it.
        columns, lines = os.get_terminal_size(2)
        ui.size = columns or 80, lines or 24
        sys.stderr.write(_ENTER + delta(None, ui.draw(), ui.palette))
        sys.stderr.flush()
        colours = ui.palette.terminal.colours
        os.environ["TEXTUAL_COLOR_SYSTEM"] = "standard" if colours == "none" else colours
        for stale in ("COLUMNS", "LINES"):  # they would override the real size after a resize
            os.environ.pop(stale, None)
        app = Zhtop(ui, polls=on_sample is None)
        wake.append(app.wake)
        if on_sample:
            on_sample(app.wake)
        sys.stderr.write("\x1b[?1049l")
        app.run()
        return app.return_code or 0
    except BaseException:
        restore()
        raise
    finally:
        for number in _SIGNALS:
            signal.signal(number, signal.SIG_IGN)
        close()
        os.close(end)

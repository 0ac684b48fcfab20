"""Writing to standard output, standard error or a new file."""

__lazy_modules__ = ["json"]

import json
import os
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from queue import Full, Queue

import msgspec

from zhtop.files import create_output
from zhtop.model.base import UserError
from zhtop.model.text import clean, plural
from zhtop.threads import join_within, start_thread

_WAITING_LINES = 1000


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def warn(message: str, say: Callable[[str], None] = say) -> None:
    say(clean(f"zhtop: {message}"))


def require_terminal() -> None:
    if not (os.isatty(0) and os.isatty(2)) or os.environ.get("TERM") == "dumb":
        raise UserError("the screen needs a terminal; without one use zhtop json, check or record (ssh needs -t)")


def json_line(document: object) -> bytes:
    line = msgspec.json.encode(document)
    if not line.isascii() or b"\x7f" in line:  # C1 controls and bidi marks are legal in JSON, but not on a terminal
        line = json.dumps(document, separators=(",", ":")).replace("\x7f", "\\u007f").encode()
    return line + b"\n"


def print_json(document: object) -> None:
    with open(1, "wb", closefd=False) as output:
        output.write(json_line(document))


def write_lines(path: str, lines: Iterable[str]) -> None:
    """The file is claimed before the lines are made, so that a long job does not fail at its end."""
    fd = os.dup(1) if path == "-" else create_output(path)
    # To a Latin-1 terminal, some bytes of UTF-8 are controls.
    encoding = sys.stdout.encoding if os.isatty(fd) else "utf-8"
    try:
        with open(fd, "w", encoding=encoding, errors="backslashreplace") as output:
            output.writelines(f"{line}\n" for line in lines)
    except BaseException:
        if path != "-":
            os.unlink(path)
        raise


class Printer:
    """Prints from its own thread: a log pipe that nobody reads must not stop the recording."""

    def __init__(self) -> None:
        self._lines: Queue[tuple[int, bytes] | None] = Queue(_WAITING_LINES)
        self._dropped = 0
        self._thread = start_thread("printer", self._run)

    def put(self, fd: int, line: bytes) -> None:
        try:
            self._lines.put_nowait((fd, line))
        except Full:
            self._dropped += 1

    def say(self, text: str) -> None:
        self.put(2, f"{text}\n".encode())

    def warn(self, message: str) -> None:
        warn(message, self.say)

    def _run(self) -> None:
        said = 0
        failed = False
        while item := self._lines.get():
            fd, line = item
            try:
                while line:
                    line = line[os.write(fd, line) :]
            except OSError as error:  # no reason to stop recording
                if not failed:
                    self.warn(f"cannot print findings: {error.strerror}; the recording goes on")
                failed = True
            if self._dropped > said and self._lines.empty():
                self.warn(f"{plural(self._dropped - said, 'line')} could not be printed, since nobody was reading")
                said = self._dropped

    def close(self) -> None:
        with suppress(Full):  # still nobody is reading
            self._lines.put_nowait(None)
        join_within(self._thread, 0.5)

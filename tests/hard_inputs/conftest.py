"""Inputs that broke other monitors, each given to `zhtop json` and to the screen in a pty at the same time."""

import json
import subprocess
import threading
import time
from contextlib import ExitStack

import pytest

from tests.support import ZHTOP, Terminal, eventually, put


class Watching:
    def __init__(self, stack, tmp_path, options, program, size):
        self.recording = tmp_path / "screen.zht"
        self.screen = stack.enter_context(Terminal(*program, *options, "--record", self.recording, size=size))
        self._json = subprocess.Popen([*program, "json", *options], stdout=subprocess.PIPE)
        stack.callback(self._json.wait)
        stack.callback(self._json.kill)
        self.lines, self.raw, self._next = [], b"", 0
        threading.Thread(target=self._read, daemon=True).start()
        self.line(lambda line: True)
        self.screen.ready().shows("LIVE")

    def _read(self):
        for raw in self._json.stdout:
            self.raw += raw
            self.lines.append(json.loads(raw))

    def line(self, wanted):
        """The next line of JSON that is as wanted."""

        def advance():
            self.screen.drain()
            while self._next < len(self.lines):
                self._next += 1
                if wanted(line := self.lines[self._next - 1]):
                    return line
            return None

        return eventually(advance)

    def quit(self):
        self.screen.send("q")
        assert (self.screen.exits(), b"Traceback" in self.screen.output) == (0, False)
        assert "internal error" not in str(self.lines)


@pytest.fixture
def watch(tmp_path):
    with ExitStack() as stack:

        def start(tree=None, interval=0.25, program=ZHTOP, size=(160, 45)):
            options = ["-d", str(interval), *(["--root", str(tree)] if tree else [])]
            return Watching(stack, tmp_path, options, program, size)

        yield start


class Tree:
    """A copied tree whose files move on, as a kernel's would."""

    def __init__(self, path):
        self.path, self.movers = path, []
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._move)
        path.mkdir()
        self._thread.start()

    def __str__(self):
        return str(self.path)

    def put(self, files):
        put(self.path, files)
        return self

    def keep(self, files):
        """Rewrites the files that a function of the ticks so far gives."""
        self.movers.append(files)
        return self.put(files(self.ticks()))

    def run_cores(self, cores, hot):
        def stat(ticks):
            rows = (f"cpu{n} 0 0 {ticks * (n == hot)} {ticks * (n != hot)} 0 0 0 0 0 0\n" for n in list(cores))
            return {"proc/stat": "".join(rows)}

        return self.keep(stat)

    def ticks(self):
        return int(time.monotonic() * 100)

    def _move(self):
        while not self._stop.wait(0.03):
            for files in list(self.movers):
                self.put(files(self.ticks()))

    def close(self):
        self._stop.set()
        self._thread.join()


@pytest.fixture
def tree(tmp_path):
    yield (made := Tree(tmp_path / "tree"))
    made.close()

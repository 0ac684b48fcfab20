"""Reads /dev/kmsg from its oldest record on, without ever blocking."""

import os
import re
import time
from collections import deque
from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from zhtop.model.detail import Detail, Watch
from zhtop.model.events import Event
from zhtop.model.repeats import Folder, likeness
from zhtop.model.text import decode
from zhtop.sources.clock import Clock
from zhtop.sources.host.identity import uptime
from zhtop.sources.log.events import LogInterpreter
from zhtop.sources.root import Root, Unavailable

_RECORD = re.compile(rb"(\d{1,9}),(\d{1,19}),(\d{1,15}),[^;]*;(.*)")
_ESCAPE = re.compile(rb"\\x([0-9a-f]{2})")  # of a backslash, a control or any byte past ASCII
_READ_BYTES = 8192  # a smaller buffer would lose long records
_READS_AT_START = 200_000
_READS_PER_TICK = 3000
_RAW_LINES = 3000
_EVENTS_PER_READ = 200


class LogRecord(NamedTuple):
    from_kernel: bool  # user space can write to the log, but not with the kernel's facility
    sequence: int
    uptime: float
    text: str


def parse(line: bytes) -> LogRecord | None:
    match = _RECORD.match(line)
    if match is None:
        return None
    text = _ESCAPE.sub(lambda byte: bytes.fromhex(byte[1].decode()), match[4].removesuffix(b"\r"))
    return LogRecord(int(match[1]) >> 3 == 0, int(match[2]), int(match[3]) / 1e6, decode(text))


class KmsgSource:
    def __init__(
        self, root: Root, clock: Clock, emit: Callable[[Event], None], nic_named: Callable[[str], str | None]
    ) -> None:
        self._root = root
        self._clock = clock
        self._emit = emit
        self._interpreter = LogInterpreter(nic_named)
        self._fd: int | None = None
        self._partial = b""
        self._sequence: int | None = None
        self._boot = 0.0  # the steady time of the log's zero
        self._caught_up_at: float | None = None
        self.raw: deque[tuple[float, str]] = deque(maxlen=_RAW_LINES)  # for the live screen only

    def read(self) -> None:
        backlog = self._fd is None
        if self._fd is None:
            try:
                self._fd = os.open(self._root.path("/dev/kmsg"), os.O_RDONLY | os.O_NONBLOCK)
            except PermissionError as error:
                raise Unavailable("/dev/kmsg needs root or CAP_SYSLOG") from error
        earliest = self._caught_up_at
        records = self._records(self._fd, _READS_AT_START if backlog else _READS_PER_TICK)
        now = self._clock.now()
        if backlog:
            up = time.monotonic() if self._root.live else uptime(self._root) or 0
            self._boot = now - max(up, records[-1].uptime if records else 0)
        elif records:
            # The log's clock drifts from ours, so pull it back to when the records must have been written.
            self._boot += max((earliest or 0) - self._boot - records[0].uptime, 0)
            self._boot -= max(self._boot + records[-1].uptime - now, 0)
        lost = 0
        for record in records:
            lost += max(record.sequence - self._sequence - 1, 0) if self._sequence is not None else 0
            self._sequence = record.sequence
            at = round(self._boot + record.uptime, 3)
            self.raw.append((at, record.text))
            if record.from_kernel:
                self._interpreter.feed(at, record.text)
        for event in _fold_flood(self._interpreter.take()):
            self._emit(replace(event, backlog=backlog))
        if lost and not backlog:
            self._emit(Event(now, "log_lost", count=lost))

    def _records(self, fd: int, reads: int) -> list[LogRecord]:
        chunks = [self._partial]
        self._caught_up_at = None
        for _ in range(reads):
            try:
                chunk = os.read(fd, _READ_BYTES)
            except BlockingIOError:
                chunk = b""
            except BrokenPipeError:  # overwritten; the gap in the sequence numbers is the loss
                continue
            if not chunk:
                self._caught_up_at = self._clock.now() - 0.01
                break
            chunks.append(chunk)
        *lines, partial = b"".join(chunks).split(b"\n")
        self._partial = partial[:_READ_BYTES]
        return [record for line in lines if (record := parse(line))]

    def close(self) -> None:
        if self._fd is not None:
            os.close(self._fd)


def log_detail(raw: list[tuple[float, str]], watch: Watch) -> Detail:
    if not raw:
        return Detail(problem="the kernel log is empty or cannot be read")
    focus = min(range(len(raw)), key=lambda index: abs(raw[index][0] - watch.time))
    return Detail(tuple(f"{at - watch.time:+10.3f} s  {text}" for at, text in raw), focus)


def _fold_flood(events: list[Event]) -> list[Event]:
    """Leaves the newest as they are. Of the older ones repeats become one, and past a limit all of one kind do."""
    older = events[:-_EVENTS_PER_READ]
    told_apart = set(islice(dict.fromkeys(map(likeness, older)), _EVENTS_PER_READ))
    folder = Folder(lambda event: likeness(event) if likeness(event) in told_apart else event.kind, folds_all=True)
    for event in older:
        folder.add(event)
    return folder.latest() + events[-_EVENTS_PER_READ:]

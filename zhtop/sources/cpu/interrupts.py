"""/proc/interrupts: which interrupts fired on which core.

A wide host has hundreds of rows of a kilobyte each, so only rows that changed are parsed,
and of those only the column that changed last time, when the rest is the same.
"""

import re

from msgspec import Struct

from zhtop.model.cpu import Interrupts, Irq
from zhtop.model.text import decode
from zhtop.sources.clock import Clock
from zhtop.sources.counters import rises32
from zhtop.sources.cpu.softirqs import by_cpu_id, parse_header
from zhtop.sources.root import Root, parsing

_COLUMN = 11


class Line(Struct):
    label: str
    name: str
    text: bytes
    totals: list[int]
    column: int | None = None  # the one that grew last
    cpu: int | None = None  # where it fired last, or else most
    fired_at: float = 0


def parse_line(text: bytes, columns: int) -> Line | None:
    label, _, rest = text.partition(b":")
    fields = rest.split(None, columns)
    if len(fields) < columns or not b"".join(fields[:columns]).isdigit():  # ERR and MIS have one value
        return None
    label = label.strip()
    tail = b"".join(fields[columns:]).strip()
    name = re.split(rb"\s{2,}", tail)[-1] if label.isdigit() else b""  # "LOC" says it all
    return Line(decode(label), decode(name), text, list(map(int, fields[:columns])))


class InterruptSource:
    def __init__(self, root: Root, clock: Clock) -> None:
        self._root = root
        self._clock = clock
        self._header = b""
        self._cpus: list[int] = []
        self._at = 0.0
        self.moved = False  # a device's interrupt has fired on another core than before
        self.lines: dict[bytes, Line] = {}  # replaced whole, so other threads may read it

    def read(self) -> Interrupts | None:
        header, *rows = self._root.reread("/proc/interrupts").split(b"\n")
        before = self._at
        self._at = self._clock.now()
        known = self.lines
        if header != self._header or not header:
            with parsing("/proc/interrupts"):
                self._cpus = parse_header(header)
                self._header = header
                known = {}
        lines = {}
        fired = []
        for text in rows:
            key = text[: text.find(b":") + 1]
            line = known.get(key)
            if line is None or line.text != text:
                irq = line and self._one_column(line, text, len(key))
                if not irq:
                    line, irq = self._all_columns(line, text)
                if irq:
                    fired.append(irq)
            if line:
                lines[key] = line
        self.lines = lines
        return Interrupts(self._at, round(self._at - before, 3), fired) if known else None

    def _one_column(self, line: Line, text: bytes, margin: int) -> Irq | None:
        if line.column is None:
            return None
        start = margin + line.column * _COLUMN
        end = start + _COLUMN
        old = line.text
        field = text[start:end].strip()
        was = line.totals[line.column]
        if text[:start] != old[:start] or text[end:] != old[end:] or old[start:end] != b"%11d" % was:
            return None
        if not field.isdigit() or int(field) <= was:
            return None
        line.totals[line.column] = int(field)
        line.text = text
        line.fired_at = self._at
        return Irq(line.label, line.name, self._cpus[line.column], [int(field) - was])

    def _all_columns(self, old: Line | None, text: bytes) -> tuple[Line | None, Irq | None]:
        line = parse_line(text, len(self._cpus))
        if line is None:
            return None, None
        counts = rises32(old.totals, line.totals) if old else line.totals
        if not any(counts):
            return line, None
        column = counts.index(max(counts))
        line.cpu = self._cpus[column]
        if old is None:
            return line, None
        line.fired_at = self._at
        if counts[column] == sum(counts):
            line.column = column
            self.moved |= line.label.isdigit() and line.cpu != old.cpu
            return line, Irq(line.label, line.name, line.cpu, [counts[column]])
        return line, Irq(line.label, line.name, 0, by_cpu_id(self._cpus, counts))

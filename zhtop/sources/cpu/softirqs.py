"""/proc/softirqs: how often each kind of softirq ran on each core."""

from zhtop.model.base import MAX_CPUS
from zhtop.model.cpu import Softirqs
from zhtop.model.text import decode
from zhtop.sources.clock import Clock
from zhtop.sources.counters import rises32
from zhtop.sources.root import Root, parsing


def parse_header(line: bytes) -> list[int]:
    cpus = [int(label.removeprefix(b"CPU")) for label in line.split()]
    if not cpus or min(cpus) < 0 or max(cpus) >= MAX_CPUS:
        raise ValueError("no CPU columns")
    return cpus


def by_cpu_id(cpus: list[int], values: list[int]) -> list[int]:
    if cpus[-1] == len(cpus) - 1:
        return values
    found = dict(zip(cpus, values))
    return [found.get(cpu, 0) for cpu in range(max(cpus) + 1)]


class SoftirqSource:
    def __init__(self, root: Root, clock: Clock) -> None:
        self._root = root
        self._clock = clock
        self._header = b""
        self._cpus: list[int] = []
        self._rows: dict[bytes, tuple[bytes, list[int]]] = {}
        self._at = 0.0

    def read(self) -> Softirqs | None:
        header, *lines = self._root.reread("/proc/softirqs").split(b"\n")
        before = self._at
        self._at = self._clock.now()
        counts = {}
        with parsing("/proc/softirqs"):
            if header != self._header or not header:
                self._cpus = parse_header(header)
                self._header = header
                self._rows = {}
            primed = bool(self._rows)
            for line in filter(None, lines):
                kind, _, columns = line.partition(b":")
                old = self._rows.get(kind)
                if old and old[0] == columns:
                    continue
                totals = by_cpu_id(self._cpus, list(map(int, columns.split())))
                self._rows[kind] = (columns, totals)
                if old:
                    counts[decode(kind.strip())] = rises32(old[1], totals)
        return Softirqs(self._at, round(self._at - before, 3), counts) if primed else None

"""Load, memory and pressure, for the header."""

import re
from contextlib import suppress

from zhtop.model.host import Pressure, Vitals
from zhtop.sources.root import Root, Unavailable, parse_integer

_LOAD = re.compile(rb"(\d{1,6}\.\d+) (\d{1,6}\.\d+) (\d{1,6}\.\d+) \d+/(\d{1,9})")
_PRESSURE = re.compile(rb"avg10=(\d+\.\d+)")


def parse_meminfo(raw: bytes, key: bytes) -> int | None:
    field = raw.partition(key + b":")[2][:24].split()[:1]
    return int(field[0]) if field and field[0].isdigit() else None


def parse_pressure(raw: bytes) -> Pressure | None:
    averages = [min(float(value), 100.0) for value in _PRESSURE.findall(raw)[:2]]
    return Pressure(*averages) if averages else None


class VitalsSource:
    def __init__(self, root: Root) -> None:
        self._root = root
        # Pressure files can exist and still refuse to be read.
        self._pressures = [name for name in ("cpu", "memory", "io") if root.optional(f"/proc/pressure/{name}")]

    def _read(self, path: str) -> bytes:
        try:
            return self._root.reread(path)
        except FileNotFoundError:
            return b""

    def _task_limit(self) -> int | None:
        limits = []
        for name in ("pid_max", "threads-max"):
            with suppress(OSError):  # a sandbox may hide /proc/sys
                limits.append(parse_integer(self._root.reread(f"/proc/sys/kernel/{name}")))
        return min(filter(None, limits), default=None)

    def read(self) -> Vitals:
        load = _LOAD.match(self._read("/proc/loadavg"))
        memory = self._read("/proc/meminfo")
        pressures = {name: parse_pressure(self._read(f"/proc/pressure/{name}")) for name in self._pressures}
        if not (load or memory or pressures):
            raise Unavailable("/proc/loadavg and /proc/meminfo are missing")
        return Vitals(
            load=tuple(map(float, load.groups()[:3])) if load else (),
            tasks=int(load[4]) if load else None,
            task_limit=self._task_limit(),
            memory_kib=parse_meminfo(memory, b"MemTotal"),
            available_kib=parse_meminfo(memory, b"MemAvailable"),
            percpu_kib=parse_meminfo(memory, b"Percpu"),
            pressure={name: value for name, value in pressures.items() if value},
        )

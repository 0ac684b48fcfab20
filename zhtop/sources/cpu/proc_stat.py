"""/proc/stat: each core's ticks by mode."""

from operator import sub

from zhtop.model.base import MAX_CPUS
from zhtop.model.cpu import CpuTicks
from zhtop.sources.clock import Clock
from zhtop.sources.root import Root, Unavailable, parsing

TICKS_PER_SECOND = 100
# nohz_full cores report late and in lumps, so only a jump far past the elapsed time is impossible.
_SLACK_TICKS = 10 * TICKS_PER_SECOND
_JITTER_TICKS = 10
_UNKNOWN = (0,) * 7

Rows = dict[int, list[int]]


def parse(raw: bytes) -> Rows:
    """The first eight columns by CPU id. Guest time is already inside user and nice."""
    rows = {}
    for line in raw.partition(b"\nintr ")[0].split(b"\n"):
        fields = line.split()
        if len(fields) > 8 and fields[0].startswith(b"cpu") and fields[0][3:].isdigit():
            rows[int(fields[0][3:])] = list(map(int, fields[1:9]))
    if rows and max(rows) >= MAX_CPUS:
        raise ValueError("CPU id out of range")
    return rows


def ticks_between(old: Rows, new: Rows, seconds: float, width: int = 0) -> CpuTicks:
    most = 2 * seconds * TICKS_PER_SECOND + _SLACK_TICKS
    table = []
    offline = []
    for cpu in range(max(width, max(new) + 1)):
        row = _UNKNOWN
        if cpu not in new:
            offline.append(cpu)
        elif cpu in old:
            deltas = list(map(sub, new[cpu], old[cpu]))
            restarted = False
            if min(deltas) < 0:
                # Idle time moves to and from iowait. If their sum falls, the core was offline in between,
                # and the few busy ticks that are left would read as 100%.
                restarted = deltas[3] + deltas[4] < -_JITTER_TICKS or min(deltas[:3]) < -_JITTER_TICKS
                deltas = [max(delta, 0) for delta in deltas]
            if sum(deltas) <= most and not restarted:
                user, nice, system, idle, iowait, irq, softirq, steal = deltas
                row = (user + nice, system, irq, softirq, steal, iowait, idle)
        table.append(row)
    users, systems, irqs, softirqs, steals, iowaits, idles = map(list, zip(*table))
    return CpuTicks(users, systems, irqs, softirqs, steals, iowaits, idles, tuple(offline))


class CpuSource:
    def __init__(self, root: Root, clock: Clock) -> None:
        self._root = root
        self._clock = clock
        self._rows: Rows = {}
        self._at = 0.0
        self._width = 0

    def read(self) -> CpuTicks:
        # After a failed read the next interval is unknown, not doubled.
        old = self._rows
        self._rows = {}
        with parsing("/proc/stat"):
            self._rows = parse(self._root.reread("/proc/stat"))
        if not self._rows:
            raise Unavailable("/proc/stat lists no CPU")
        before = self._at
        self._at = self._clock.now()
        ticks = ticks_between(old, self._rows, self._at - before, self._width)
        self._width = len(ticks.user)
        return ticks

"""Each core's percentage in each mode, as the heatmap and the plots show it."""

from operator import add

from zhtop.model.sample import Sample
from zhtop.model.trace import Grid, Series, Trace

MODES = ("kernel", "system", "irq+softirq", "user", "steal", "iowait", "total", "waiting")


def heat_row(trace: Trace, mode: int) -> bytes:
    """One byte for each core: 0 where not known, else the percentage plus 1."""
    grid = trace.grid("heat")
    return grid.row(mode) if grid else b""


def heat_percent(trace: Trace, mode: int, cpu: int) -> int | None:
    row = heat_row(trace, mode)
    return min(row[cpu] - 1, 100) if cpu < len(row) and row[cpu] else None


def heat_series(sample: Sample) -> Series:
    ticks = sample.cpus
    if ticks is None:
        return {}
    scales = [100 / total if total else 0 for total in ticks.totals()]
    kernel = ticks.kernel()
    interrupts = map(add, ticks.irq, ticks.softirq)
    busy = map(add, kernel, map(add, ticks.user, ticks.steal))
    cells = bytearray()
    for counts in (kernel, ticks.system, interrupts, ticks.user, ticks.steal, ticks.iowait, busy):
        cells.extend([int(count * scale + 1.5) if scale else 0 for count, scale in zip(counts, scales)])
    return {"heat": Grid(len(MODES), bytes(cells + _waiting(sample, scales)))}


def _waiting(sample: Sample, scales: list[float]) -> bytearray:
    if sample.waits is None:
        return bytearray(len(scales))
    row = bytearray(map(bool, scales))
    for cpu in sample.waits.unwatched:
        if cpu < len(row):
            row[cpu] = 0
    for wait in sample.waits.waits:
        if wait.cpu < len(row):
            share = min((wait.stuck or wait.waited) / max(wait.seconds, sample.interval, 0.001), 1)
            row[wait.cpu] = max(row[wait.cpu], round(100 * share) + 1)
    return row

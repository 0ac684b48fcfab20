"""Which core the screen turns to when the user has chosen none."""

from zhtop.diagnosis.cpu.heat import MODES, heat_percent, heat_row
from zhtop.diagnosis.cpu.spikes import Spike
from zhtop.diagnosis.cpu.tracker import CPU
from zhtop.diagnosis.tracker import Moment
from zhtop.model.trace import Trace

_RECENT_SECONDS = 60.0
_CALM = 30
_HOT = 50
_KERNEL_MODES = ("kernel", "system", "irq+softirq")


def hottest(trace: Trace, mode: int) -> tuple[int | None, int]:
    """The core and its percentage."""
    row = heat_row(trace, mode)
    return (row.index(max(row)), min(max(row) - 1, 100)) if any(row) else (None, 0)


def _recent(moment: Moment, spikes: list[Spike]) -> list[Spike]:
    return [spike for spike in spikes if moment.sample.time - spike.end < _RECENT_SECONDS]


def wanted_core(moment: Moment, mode: int, cpu: int | None, percent: int) -> int | None:
    """That of a recent spike, unless it was harmless and the hottest core, which is given, is hot now."""
    recent = _recent(moment, [group.latest for group in moment.state(CPU).spikes.groups])
    spike = max(recent, key=lambda spike: (spike.severity(), spike.end), default=None)
    return spike.cpu if spike and MODES[mode] in _KERNEL_MODES and (percent < _HOT or spike.severity()) else cpu


def spike_just_over(moment: Moment, trace: Trace, cpu: int) -> Spike | None:
    spikes = [s for group in moment.state(CPU).spikes.groups for s in (group.latest, group.worst) if s.cpu == cpu]
    spike = max(_recent(moment, spikes), key=lambda spike: spike.end, default=None)
    return spike if spike and not spike.ongoing and (heat_percent(trace, 0, cpu) or 0) < _CALM else None

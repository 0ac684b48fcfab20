"""What groups of spikes and a core's waits have in common: they come again, and the worst is remembered."""

from collections.abc import Sequence
from typing import Protocol

from zhtop.diagnosis import cadence

WORST_LASTS = 900.0


class _Hold(Protocol):
    @property
    def end(self) -> float: ...

    def severity(self) -> int: ...


class Recurring(Protocol):
    @property
    def starts(self) -> Sequence[float]: ...

    @property
    def worst(self) -> _Hold: ...

    @property
    def current(self) -> _Hold: ...

    @property
    def latest(self) -> _Hold: ...


def over(group: Recurring, now: float) -> bool:
    return now - group.latest.end > cadence.quiet_after(group.starts)


def priority(group: Recurring, now: float) -> tuple[int, int, float]:
    """For a place in the state: what still goes on comes before what was graver."""
    return 0 if over(group, now) else group.current.severity(), group.worst.severity(), group.latest.end

"""How often something repeats, and when it can be said to have stopped."""

from collections.abc import Sequence
from itertools import pairwise

from zhtop.model.text import spaced

KEPT = 12


def period(times: Sequence[float]) -> float | None:
    gaps = sorted(b - a for a, b in pairwise(times))
    return gaps[len(gaps) // 2] if len(gaps) >= 2 else None


def every(times: Sequence[float]) -> str:
    seconds = period(times)
    return "" if seconds is None else spaced(seconds)


def per_minute(times: Sequence[float], now: float) -> float | None:
    """None until it has happened twice; falls off once it stops."""
    if len(times) < 2 or times[-1] <= times[0]:
        return None
    span = times[-1] - times[0]
    overdue = now - times[-1] > 3 * span / (len(times) - 1)
    return 60 * (len(times) - 1) / (now - times[0] if overdue else span)


def quiet_after(times: Sequence[float], least: float = 120, most: float = 1800) -> float:
    """Seconds of silence after which it has stopped."""
    return min(max(3 * (period(times) or 0), least), most)

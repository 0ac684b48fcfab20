"""Steady time, which sources stamp their readings with."""

import time

_STEP = 0.5


class Clock:
    def __init__(self, not_before: float = 0) -> None:
        """`not_before` keeps a recording in order when the wall clock went back since its last sample."""
        self._origin = max(time.time(), not_before) - time.monotonic()
        self.skew = 0.0

    def now(self) -> float:
        return self.from_monotonic(time.monotonic())

    def from_monotonic(self, seconds: float) -> float:
        return round(seconds + self._origin, 3)

    def check_wall(self) -> float:
        """Follows the wall clock, and returns the size of the step that it made, if any."""
        step = time.time() - time.monotonic() - self._origin - self.skew
        if abs(step) < _STEP:
            return 0
        self.skew = round(self.skew + step, 3)
        return step

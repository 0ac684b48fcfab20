"""One source's place in the collector: when it is read, on which thread, and what went wrong."""

import logging
import time
from collections.abc import Callable
from typing import Generic, TypeVar

from zhtop.model.text import clean
from zhtop.sources.root import Unavailable, explain
from zhtop.sources.worker import Worker

T = TypeVar("T")
WAITING, DISABLED = "waiting for the first reading", "disabled by --disable"
_LATE, _STALE, _RETRY = 3.0, 15.0, 5.0
_log = logging.getLogger("zhtop")


class Slot(Generic[T]):
    def __init__(
        self,
        name: str,
        read: Callable[[], T | None],
        period: float = 0,
        blocks: bool = False,
        now: Callable[[], float] = time.monotonic,
    ) -> None:
        self.name, self.period = name, period
        self._read, self._now = read, now
        self._worker: Worker[tuple[T | None]] | None = Worker(name) if blocks else None
        self._due = 0.0
        self._answered = False
        self.takes = 0.0  # how long a healthy call lasts
        self.value: T | None = None
        self.problem = ""

    @property
    def disabled(self) -> bool:
        return self.problem == DISABLED

    def poll(self, patience: float = 0) -> T | None:
        """The latest reading. A blocking source is waited for no longer than `patience`."""
        if self.disabled:
            return None
        if self._worker:
            self.collect()
        now = self._now()
        if now >= self._due and (self._worker is None or self._worker.idle):
            self._due = now + self.period * 0.97  # a tick that is a little early still counts
            if self._worker is None:
                self._keep(lambda: (self._read(),))
            else:
                self._worker.start(lambda: (self._read(),))
                if patience:
                    self.collect(patience)
        return self.value

    def hasten(self) -> None:
        if self.value is not None:
            self._due = 0

    def collect(self, patience: float = 0) -> None:
        if (worker := self._worker) and not worker.idle:
            self._keep(lambda: worker.take(patience))
            overdue = worker.busy_for - self.takes
            if overdue > _LATE:
                self.problem = f"late: no answer for {overdue:.0f} s"
                self.value = self.value if overdue < _STALE else None
            elif not (worker.idle or self._answered or self.problem):
                self.problem = WAITING

    def _keep(self, answer: Callable[[], tuple[T | None] | None]) -> None:
        try:
            if answered := answer():
                self.value, self.problem, self._answered = answered[0], "", True
            return
        except Unavailable as error:
            problem = str(error)
        except OSError as error:
            problem = explain(error)
        except Exception as error:  # a bug in one source must not stop the others
            problem = clean(f"internal error: {error!r}")[:200]
            if problem != self.problem:
                _log.exception("the %s source failed", self.name)
        self.value, self.problem = None, problem
        if self._worker:
            self._due = max(self._due, self._now() + _RETRY)

"""One source's place in the collector: when it is read, on which thread, and what went wrong."""

import time
from collections.abc import Callable
from typing import NamedTuple

from msgspec import ValidationError, msgpack

from zhtop.model.base import Record
from zhtop.model.faults import Contained
from zhtop.sources.root import Unavailable, explain
from zhtop.sources.worker import Worker

WAITING = "waiting for the first reading"
_LATE = 3.0
_STALE = 15.0
_RETRY = 5.0


class _Problem(NamedTuple):
    text: str = ""
    failing: bool = False  # as opposed to answering, be it late


_NO_PROBLEM = _Problem()
_DISABLED = _Problem("disabled by --disable", failing=True)


class Slot[T]:
    checked = True  # whether each reading is tried against the bounds of a recording

    def __init__(
        self,
        name: str,
        read: Callable[[], T | None],
        period: float = 0,
        blocks: bool = False,
        now: Callable[[], float] = time.monotonic,
    ) -> None:
        self.name = name
        self.period = period
        self._read = read
        self._now = now
        self._worker: Worker[tuple[T | None]] | None = Worker(name) if blocks else None
        self._due = 0.0
        self._answered = False
        self._problem = _NO_PROBLEM
        self.takes = 0.0  # how long a healthy call lasts
        self.value: T | None = None

    @property
    def problem(self) -> str:
        return self._problem.text

    @property
    def failing(self) -> bool:
        return self._problem.failing

    @property
    def disabled(self) -> bool:
        return self._problem is _DISABLED

    def disable(self) -> None:
        self._problem = _DISABLED

    def poll(self, patience: float = 0) -> T | None:
        """The latest reading. A blocking source is waited for no longer than `patience`."""
        if self._problem is _DISABLED:
            return None
        worker = self._worker
        if worker and not worker.idle:
            self.collect()
        now = self._now()
        if now >= self._due and (worker is None or worker.idle):
            self._due = now + self.period * 0.97  # a tick that is a little early still counts
            self.attempt((lambda: worker.start(self._answer)) if worker else self._answer)
            if patience:
                self.collect(patience)
        return self.value

    def fresh(self, patience: float) -> T | None:
        """For readings that describe one interval, and so must not be repeated."""
        self.collect()  # one that came late joins this Sample
        value = self.value or self.poll(patience)
        self.value = None
        return value

    def rest(self) -> None:
        """For a source that is not needed now, so that neither its last answer nor its last problem lingers."""
        self.collect()
        self.value = None
        if not self.disabled:
            self._problem = _NO_PROBLEM

    def hasten(self) -> None:
        if self.value is not None:
            self._due = 0

    def collect(self, patience: float = 0) -> None:
        if (worker := self._worker) and not worker.idle:
            self.attempt(lambda: worker.take(patience))
            overdue = worker.busy_for - self.takes
            if overdue > _LATE:
                self._problem = _Problem(f"late: no answer for {overdue:.0f} s")
                self.value = self.value if overdue < _STALE else None
            elif not (worker.idle or self._answered or self.problem):
                self._problem = _Problem(WAITING)

    def _answer(self) -> tuple[T | None]:
        reading = self._read()
        if self.checked and isinstance(reading, Record) and reading is not self.value:
            try:  # one number that a recording cannot hold would cost the whole Sample
                msgpack.decode(msgpack.encode(reading), type=type(reading))
            except (OverflowError, ValidationError) as error:
                raise Unavailable(f"the reading has a value that cannot be true ({error})") from error
        return (reading,)

    def attempt(self, work: Callable[[], tuple[T | None] | None]) -> None:
        """Keeps the reading that the work gives, if any, or else why it failed."""
        problem = ""
        with Contained(f"the {self.name} source") as fault:
            try:
                if answered := work():
                    self.value = answered[0]
                    self._problem = _NO_PROBLEM
                    self._answered = True
                return
            except (Unavailable, OSError) as error:
                problem = explain(error)
        self.value = None
        self._problem = _Problem(fault.problem or problem, failing=True)
        if self._worker:
            self._due = max(self._due, self._now() + _RETRY)

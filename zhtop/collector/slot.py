"""One source's place in the collector: when it is read, on which thread, and what went wrong."""

import time
from collections.abc import Callable, Collection
from typing import Any

from msgspec import ValidationError, msgpack

from zhtop.model.base import Record
from zhtop.model.faults import Contained
from zhtop.model.sample import SOURCES
from zhtop.sources.root import Unavailable, explain
from zhtop.sources.worker import Worker

WAITING, DISABLED = "waiting for the first reading", "disabled by --disable"
SLOW_PERIOD = 5.0
_LATE, _STALE, _RETRY = 3.0, 15.0, 5.0


class Slot[T]:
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
        self._answered = self._failed = False
        self.takes = 0.0  # how long a healthy call lasts
        self.checked = True
        self.caveat: Callable[[], str] = str  # what the source's answers leave out
        self.value: T | None = None
        self.problem = ""

    @property
    def disabled(self) -> bool:
        return self.problem == DISABLED

    @property
    def failing(self) -> bool:
        """As opposed to answering, be it late."""
        return self._failed or self.disabled

    def poll(self, patience: float = 0) -> T | None:
        """The latest reading. A blocking source is waited for no longer than `patience`."""
        if self.disabled:
            return None
        self.collect()
        now, worker = self._now(), self._worker
        if now >= self._due and (worker is None or worker.idle):
            self._due = now + self.period * 0.97  # a tick that is a little early still counts
            self.attempt((lambda: worker.start(self._answer)) if worker else self._answer)
            if patience:
                self.collect(patience)
        return self.value

    def fresh(self, patience: float) -> T | None:
        """For readings that describe one interval, and so must not be repeated."""
        self.collect()  # one that came late joins this Sample
        value, self.value = self.value or self.poll(patience), None
        return value

    def rest(self) -> None:
        """For a source that is not needed now, so that neither its last answer nor its last problem lingers."""
        self.collect()
        self.value, self.problem, self._failed = None, self.problem * self.disabled, False

    def hasten(self) -> None:
        if self.value is not None:
            self._due = 0

    def collect(self, patience: float = 0) -> None:
        if (worker := self._worker) and not worker.idle:
            self.attempt(lambda: worker.take(patience))
            overdue = worker.busy_for - self.takes
            if overdue > _LATE:
                self.problem, self._failed = f"late: no answer for {overdue:.0f} s", False
                self.value = self.value if overdue < _STALE else None
            elif not (worker.idle or self._answered or self.problem):
                self.problem = WAITING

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
                    self.value, self.problem, self._answered, self._failed = answered[0], "", True, False
                return
            except (Unavailable, OSError) as error:
                problem = explain(error)
        self.value, self.problem, self._failed = None, fault.problem or problem, True
        if self._worker:
            self._due = max(self._due, self._now() + _RETRY)


class Slots:
    def __init__(self, disabled: Collection[str], now: Callable[[], float]) -> None:
        self._disabled, self._now = disabled, now
        self._slots: dict[str, Slot[Any]] = {}

    def add[T](self, name: str, read: Callable[[], T | None], period: float = 0, blocks: bool = False) -> Slot[T]:
        slot = self._slots[name] = Slot(name, read, period, blocks, self._now)
        slot.problem = DISABLED if name in self._disabled else ""
        return slot

    def problems(self) -> dict[str, str]:
        slots = map(self._slots.__getitem__, SOURCES)
        return {slot.name: problem for slot in slots if (problem := slot.problem or slot.caveat())}

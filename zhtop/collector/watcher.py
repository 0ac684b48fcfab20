"""Answers the screen's questions about what it has open."""

import time
from collections.abc import Iterable
from typing import Any

from zhtop.collector.reader import Context, Reader
from zhtop.model.detail import Detail, Watch
from zhtop.model.faults import Contained
from zhtop.sources.root import Unavailable, explain
from zhtop.sources.worker import Worker

_PATIENCE = 0.02


class Watcher:
    """`ask` is for the screen's thread, and never waits longer than a key press may."""

    def __init__(self, context: Context, readers: Iterable[Reader[Any]]) -> None:
        self._context = context
        self._details = {kind: detail for reader in readers for kind, detail in reader.details().items()}
        self._workers: dict[str, Worker[tuple[Watch, Detail]]] = {}
        self._answer: Detail | None = None
        self._asked_at: float | None = None

    def ask(self, watch: Watch | None) -> Detail | None:
        if watch != self._context.watch:
            self._context.watch = watch
            self._answer = None
            self._asked_at = None
        if watch is None or watch.kind not in self._details:
            return None
        worker = self._workers.setdefault(watch.kind, Worker(watch.kind))
        self._take(worker, 0)
        now = time.monotonic()
        if worker.idle and (self._asked_at is None or now - self._asked_at > self._details[watch.kind].period):
            self._asked_at = now
            worker.start(lambda: (watch, self._fetch(watch)))
            self._take(worker, _PATIENCE)
        if worker.busy_for > 3:
            return Detail(problem=f"a read has not returned for {worker.busy_for:.0f} s")
        return self._answer

    def _take(self, worker: Worker[tuple[Watch, Detail]], patience: float) -> None:
        if (answered := worker.take(patience)) and answered[0] == self._context.watch:
            self._answer = answered[1]

    def _fetch(self, watch: Watch) -> Detail:
        with Contained(f"reading the {watch.kind} detail") as fault:
            try:
                return self._details[watch.kind].read(watch)
            except (Unavailable, OSError) as error:
                return Detail(problem=explain(error))
        return Detail(problem=fault.problem)

"""A daemon thread with one call in flight, for reads that can block."""

import time
from collections.abc import Callable
from queue import SimpleQueue

from zhtop.threads import Flag, start_thread


class Worker[T]:
    def __init__(self, name: str) -> None:
        self._calls: SimpleQueue[tuple[Callable[[], T], Flag]] = SimpleQueue()
        self._answers: SimpleQueue[T | Exception] = SimpleQueue()
        self._answered = Flag()
        self._name = name
        self._serving = False
        self._since: float | None = None

    @property
    def idle(self) -> bool:
        """No call is in flight, and no answer is waiting to be taken."""
        return self._since is None

    @property
    def busy_for(self) -> float:
        return 0 if self._since is None else time.monotonic() - self._since

    def start(self, call: Callable[[], T]) -> None:
        if not self._serving:
            start_thread(self._name, self._serve)
            self._serving = True
        self._since = time.monotonic()
        self._answered = Flag()
        self._calls.put((call, self._answered))

    def take(self, patience: float = 0) -> T | None:
        """The answer if it comes in time. Raises what the call raised."""
        if self._since is None or not self._answered.wait(patience):
            return None
        answer = self._answers.get()
        self._since = None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def _serve(self) -> None:
        while True:
            call, answered = self._calls.get()
            try:
                self._answers.put(call())
            except Exception as error:
                self._answers.put(error)
            answered.set()

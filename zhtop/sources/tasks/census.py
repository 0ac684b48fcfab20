"""The one slow sweep over /proc. It counts defunct processes and finds each core's own kernel threads."""

import re
from collections import Counter

from zhtop.model.tasks import Census, Parent
from zhtop.sources import task_stat
from zhtop.sources.clock import Clock
from zhtop.sources.root import Root

# Kernel threads have the lowest ids, so the first step finds those of even a wide host.
_FIRST_STEP = 3000
_STEP = 60
_SHORTEST_PASS = 10.0
_PER_CORE_THREAD = re.compile(r"ksoftirqd/\d+|kworker/\d+:.*|napi/.*")


class CensusSource:
    def __init__(self, root: Root, clock: Clock) -> None:
        self._root = root
        self._clock = clock
        self._unread: list[int] = []
        self._processes = 0
        self._began = 0.0
        self._defunct: Counter[int] = Counter()
        self._ignored: set[int] = set()  # kernel threads of no interest, which cannot be defunct either
        self._census: Census | None = None
        self.core_threads: dict[int, task_stat.TaskStat] = {}  # replaced whole, so other threads may read it

    def read(self) -> Census | None:
        step = _STEP if self._census else _FIRST_STEP
        threads = dict(self.core_threads)
        if not self._unread:
            if self._clock.now() < self._began + _SHORTEST_PASS:
                return self._census
            pids = self._root.all_pids()
            self._began = self._clock.now()
            self._processes = len(pids)
            self._defunct = Counter()
            self._ignored.intersection_update(pids)
            threads = {pid: threads[pid] for pid in threads.keys() & pids}
            self._unread = [pid for pid in reversed(pids) if pid not in self._ignored and pid not in threads]
        for _ in range(min(step, len(self._unread))):
            pid = self._unread.pop()
            stat = task_stat.of_process(self._root, pid)
            if stat and stat.kernel_thread:
                if _PER_CORE_THREAD.fullmatch(stat.comm):
                    threads[pid] = stat
                else:
                    self._ignored.add(pid)
            elif stat and stat.state == b"Z" and stat.threads <= 1:  # a leader waits as Z for its other threads
                self._defunct[stat.parent] += 1
        if threads != self.core_threads:
            self.core_threads = threads
        if not self._unread:
            self._census = Census(self._began, self._processes, self._defunct.total(), self._parents())
        return self._census

    def _parents(self) -> tuple[Parent, ...]:
        found = ((pid, task_stat.of_process(self._root, pid), count) for pid, count in self._defunct.most_common(20))
        return tuple(Parent(pid, stat.comm if stat else "?", count) for pid, stat, count in found)

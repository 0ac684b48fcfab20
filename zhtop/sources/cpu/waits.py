"""How long each core's own kernel threads were runnable without running.

The scheduler adds to a thread's wait only when it finally runs. While a wait lasts,
the sign is a thread in state R whose scheduler figures stand still.
"""

import re

from msgspec import Struct

from zhtop.model.cpu import Wait, Waits
from zhtop.sources import task_stat
from zhtop.sources.clock import Clock
from zhtop.sources.root import Root, Unavailable
from zhtop.sources.tasks.census import CensusSource

_BUSY = 0.1
_SATURATED = 0.94
_KWORKERS_PER_READ = 48
_QUIET_CORE_SECONDS = 10.0
_WORTH_KEEPING = 0.005
_NOT_COUNTED = b"0 0 0\n"  # on older kernels with delay accounting off
_SCHEDSTAT = re.compile(rb"\d+ (\d+) (\d+)")


class _Thread(Struct):
    pid: int
    name: str
    cpu: int
    started: int
    schedstat: bytes = b""
    at: float = 0
    runnable_since: float | None = None


class WaitSource:
    def __init__(self, root: Root, clock: Clock, census: CensusSource) -> None:
        self._root = root
        self._clock = clock
        self._census = census
        self._listed: dict[int, task_stat.TaskStat] = {}
        self._network: list[_Thread] = []  # ksoftirqd and NAPI threads
        self._kworkers: list[_Thread] = []

    def read(self, busy: list[float], bursting: set[int]) -> Waits:
        """`busy` is each core's busy fraction: an idle core keeps nobody waiting, so it is read rarely."""
        if self._listed is not self._census.core_threads:
            self._adopt(self._census.core_threads)
        if not self._network:
            raise Unavailable("no ksoftirqd thread is visible; run as root, in the host's PID namespace")
        now = self._clock.now()
        saturated = {cpu for cpu, fraction in enumerate(busy) if fraction >= _SATURATED} | bursting
        working = {cpu for cpu, fraction in enumerate(busy) if fraction >= _BUSY} | bursting
        due = [
            thread
            for thread in self._network
            if thread.cpu in working or thread.runnable_since or now - thread.at > _QUIET_CORE_SECONDS
        ]
        kworkers = [thread for thread in self._kworkers if thread.cpu in saturated or thread.runnable_since]
        kworkers.sort(key=lambda thread: (not thread.runnable_since, thread.cpu not in bursting, thread.at))
        due += kworkers[:_KWORKERS_PER_READ]
        waits = [wait for thread in due if (wait := self._look(thread, now, thread.cpu in saturated))]
        watched = {thread.cpu for thread in self._network if thread.schedstat}
        if not watched:
            raise Unavailable("this kernel counts no waits in /proc/PID/schedstat (CONFIG_SCHED_INFO, or delayacct)")
        return Waits(now, waits, tuple(cpu for cpu in range(len(busy)) if cpu not in watched))

    def _adopt(self, listed: dict[int, task_stat.TaskStat]) -> None:
        old = {(thread.pid, thread.started): thread for thread in self._network + self._kworkers}
        self._listed = listed
        self._network = []
        self._kworkers = []
        for pid, stat in listed.items():
            bound = re.match(r"(ksoftirqd/|kworker/)(\d+)(:\d+H?)?", stat.comm)
            name, cpu = (bound[0], int(bound[2])) if bound else (stat.comm, stat.last_cpu)
            thread = old.get((pid, stat.started)) or _Thread(pid, name, cpu, stat.started)
            (self._kworkers if name.startswith("kworker") else self._network).append(thread)

    def _stat(self, thread: _Thread) -> task_stat.TaskStat | None:
        """None once the thread has exited, even if its id is in use again."""
        stat = task_stat.of_process(self._root, thread.pid)
        return stat if stat and stat.started == thread.started else None

    def _look(self, thread: _Thread, now: float, saturated: bool) -> Wait | None:
        raw = self._root.optional(f"/proc/{thread.pid}/schedstat").removeprefix(_NOT_COUNTED)
        old = thread.schedstat
        seconds = round(now - thread.at, 3)
        since = thread.runnable_since
        thread.schedstat = raw
        thread.at = now
        thread.runnable_since = None
        roams = thread.name.startswith("napi")
        if raw and (saturated or since or roams) and (stat := self._stat(thread)):
            thread.cpu = stat.last_cpu if roams else thread.cpu
            if stat.state == b"R":
                thread.runnable_since = since if since and raw == old else now
        if raw == old:
            stuck = round(now - thread.runnable_since, 3) if thread.runnable_since else 0
            return Wait(thread.cpu, thread.name, seconds, 0, 0, stuck) if stuck else None
        before = _SCHEDSTAT.match(old)
        after = _SCHEDSTAT.match(raw)
        if not (before and after):
            return None
        waited = (int(after[1]) - int(before[1])) / 1e9
        slices = int(after[2]) - int(before[2])
        if waited < _WORTH_KEEPING or slices < 0 or not self._stat(thread):
            return None
        was_stuck = max(round(now - seconds - since, 3), 0) if since else 0
        return Wait(thread.cpu, thread.name, seconds, round(waited, 3), slices, 0, was_stuck)

"""Guesses a core's tasks from /proc where sampling is refused. A task's time goes to its last CPU."""

import time

from zhtop.model.cpu import CpuTicks
from zhtop.model.profile import NO_SYMBOLS, Owner, Profile, Run
from zhtop.sources import task_stat
from zhtop.sources.clock import Clock
from zhtop.sources.cpu.proc_stat import TICKS_PER_SECOND
from zhtop.sources.cpu.sampling.lookup import TaskLookup
from zhtop.sources.owners import Owners
from zhtop.sources.root import Root

_HOT_KERNEL = 0.25
_HOT_BUSY = 0.8
_BUDGET = 0.008  # seconds of CPU a second, for each of following and searching
_EXPLAINED = 0.8
_IDLE_ROUNDS = 5


def hot_cores(ticks: CpuTicks) -> set[int]:
    columns = enumerate(zip(ticks.kernel(), ticks.totals(), ticks.busy()))
    return {cpu for cpu, (kernel, total, busy) in columns if busy > _HOT_BUSY or kernel > _HOT_KERNEL * total}


class Estimator:
    def __init__(self, root: Root, clock: Clock, owners: Owners) -> None:
        self._root = root
        self._clock = clock
        self._owners = owners
        self._unsearched: list[int] = []
        self._process_ticks: dict[int, int] = {}
        # Threads seen to run: their last stat, and for how many rounds it has not moved.
        self._followed: dict[tuple[int, int], tuple[task_stat.TaskStat, int]] = {}
        self._at = 0.0
        self.memberships: dict[Owner, dict[str, str]] = {}  # of those that ran last; replaced whole

    def read(self, ticks: CpuTicks, cpus: set[int]) -> Profile:
        before = self._at
        self._at = self._clock.now()
        seconds = round(self._at - before, 3) if before else 0
        if seconds > 2 * sum(ticks.totals()) / len(ticks.user) / TICKS_PER_SECOND + 1:
            # Nobody looked for a while, so old times would be charged to now.
            self._followed = {}
            seconds = 0
        budget = _BUDGET * max(seconds, 1)
        runs = self._follow(cpus, time.thread_time() + budget)
        totals = ticks.totals()
        busy = ticks.busy()
        samples = [total if cpu in cpus else 0 for cpu, total in enumerate(totals)]
        explained = {cpu: sum(run.samples for run in runs.get(cpu, ())) for cpu in cpus if cpu < len(totals)}
        if any(count < _EXPLAINED * busy[cpu] * totals[cpu] for cpu, count in explained.items()):
            self._search(time.thread_time() + budget)
        for cpu, count in explained.items():
            samples[cpu] = max(samples[cpu], count)
        return Profile(seconds, TICKS_PER_SECOND, samples, runs, estimated=True)

    def _follow(self, cpus: set[int], deadline: float) -> dict[int, list[Run]]:
        runs: dict[int, list[Run]] = {}
        lookup = TaskLookup(self._root, self._owners)
        memberships = {}
        followed = self._followed
        self._followed = {}
        for (pid, tid), (old, idle) in sorted(followed.items(), key=lambda item: item[1][1]):
            if time.thread_time() > deadline:
                break
            new = task_stat.of_thread(self._root, pid, tid)
            if new is None or new.started != old.started:
                continue
            user = max(new.user - old.user, 0)
            system = max(new.system - old.system, 0)
            idle = 0 if user or system else idle + 1
            if idle < _IDLE_ROUNDS:
                self._followed[pid, tid] = new, idle
            if not idle and new.last_cpu in cpus and (found := lookup.identify(pid, tid, new)):
                runs.setdefault(new.last_cpu, []).append(Run(found.task, user, {NO_SYMBOLS: system} if system else {}))
                memberships[found.task.owner] = found.membership
        self.memberships = memberships
        return runs

    def _search(self, deadline: float) -> None:
        """Goes through processes, newest first, for those that run, and follows their threads."""
        if not self._unsearched:
            self._unsearched = self._root.pids()
            self._process_ticks = {
                pid: self._process_ticks[pid] for pid in self._process_ticks.keys() & self._unsearched
            }
        while self._unsearched and time.thread_time() < deadline:
            pid = self._unsearched.pop()
            stat = task_stat.of_process(self._root, pid)
            if stat is None:
                continue
            used = stat.user + stat.system
            ran = stat.state == b"R" or used > self._process_ticks.get(pid, used)
            self._process_ticks[pid] = used
            for tid in task_stat.thread_ids(self._root, pid) if ran else ():
                if time.thread_time() > deadline + _BUDGET:
                    break
                if (pid, tid) not in self._followed and (thread := task_stat.of_thread(self._root, pid, tid)):
                    self._followed[pid, tid] = thread, int(thread.state != b"R")

"""Names the tasks that sampling saw, including those that have since exited."""

from collections.abc import Iterable
from itertools import islice
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from zhtop.model.profile import KERNEL, Owner, Task
from zhtop.sources.cpu.sampling.decoder import Who
from zhtop.sources.cpu.sampling.lookup import Identity, TaskLookup
from zhtop.sources.cpu.sampling.sideband import Fork, Lost, NewCgroup, Rename, SidebandRecord
from zhtop.sources.owners import Owners, naming_path
from zhtop.sources.root import Root
from zhtop.sources.worker import Worker

_REMEMBERED = 8192
_REMEMBERED_PER_CORE = 64
_LOOKUPS_PER_CORE = 4
_FEWEST_LOOKUPS = 64
# Tasks move between cgroups and change policy, mostly soon after they start.
_FIRST_RECHECK = 2.0
_LAST_RECHECK = 600.0
_PATIENCE = 0.2
_RELEASED = 0xFFFFFFFF  # the id of every task in its last moments


def _forget_oldest(table: dict[Any, Any], most: int) -> None:
    if len(table) > most:
        for key in list(islice(table, len(table) - most * 3 // 4)):
            del table[key]


class _Known(Struct):
    task: Task
    recheck_at: float
    recheck_after: float


class _Request(NamedTuple):
    pid: int
    tid: int
    comm: str | None  # from the sideband, in case the task is gone
    cgroup_id: int | None
    ancestors: list[Fork]


class TaskNames:
    def __init__(self, root: Root, owners: Owners) -> None:
        self._root = root
        self._owners = owners
        self._worker: Worker[list[tuple[_Request, Identity]]] = Worker("tasks")
        self._known: dict[int, _Known] = {}
        self._forks: dict[int, Fork] = {}
        self._comms: dict[int, str] = {}
        self._cgroup_paths: dict[int, str] = {}
        self.memberships: dict[Owner, dict[str, str]] = {}
        self.problem = ""

    def take_sideband(self, records: list[SidebandRecord]) -> int:
        """Takes in the sideband records of all cores, and returns how many were lost."""
        lost = 0
        for item in sorted(records, key=lambda item: item.time):
            if isinstance(item, Fork):
                self._known.pop(item.tid, None)
                self._forks[item.tid] = item
                self._comms.pop(item.tid, None)
                if comm := self._comms.get(item.parent_tid):
                    self._comms[item.tid] = comm
            elif isinstance(item, Rename):
                self._known.pop(item.tid, None)
                self._comms[item.tid] = item.comm
            elif isinstance(item, NewCgroup):
                self._cgroup_paths[item.id] = item.path
            elif isinstance(item, Lost):
                lost += item.records
        if lost:  # any id may have been reused unseen
            for known in self._known.values():
                known.recheck_at = 0
        return lost

    def resolve(self, seen: Iterable[Who], cgroups: dict[Who, int], cores: int, now: float) -> dict[Who, Task]:
        tasks: dict[Who, Task] = {}
        new = []
        stale = []
        for who in seen:
            if isinstance(who, str):
                tasks[who] = Task(0, 0, who, KERNEL)
            elif who >> 32 == _RELEASED:
                tasks[who] = Task(0, 0, "[exiting]")
            elif (known := self._known.get(who >> 32)) and known.task.pid == who & 0xFFFFFFFF:
                tasks[who] = known.task
                if known.recheck_at <= now:
                    stale.append(who)
            else:
                new.append(who)
        budget = max(_FEWEST_LOOKUPS, _LOOKUPS_PER_CORE * cores)
        wanted = (new + stale)[:budget]
        self._learn(self._worker.take(), now)
        if wanted and self._worker.idle:
            requests = [self._request(who, cgroups) for who in wanted]
            self._worker.start(lambda: self._look_up(requests))
            self._learn(self._worker.take(_PATIENCE), now)
        self.problem = ""
        if self._worker.busy_for > 2:
            self.problem = f"new tasks have no names: a read of /proc has hung for {self._worker.busy_for:.0f} s"
        elif len(new) > budget:
            self.problem = "tasks start faster than zhtop's budget lets it name them"
        for who in new + stale:
            pid = who & 0xFFFFFFFF
            tid = who >> 32
            known = self._known.get(tid)
            tasks[who] = known.task if known and known.task.pid == pid else Task(pid, tid, self._comms.get(tid, "?"))
        for table in (self._known, self._forks, self._comms, self._cgroup_paths, self.memberships):
            _forget_oldest(table, max(_REMEMBERED, _REMEMBERED_PER_CORE * cores))
        return tasks

    def _request(self, who: int, cgroups: dict[Who, int]) -> _Request:
        tid = who >> 32
        ancestors: list[Fork] = []
        while len(ancestors) < 4 and (fork := self._forks.get(ancestors[-1].parent_tid if ancestors else tid)):
            ancestors.append(fork)
        return _Request(who & 0xFFFFFFFF, tid, self._comms.get(tid), cgroups.get(who), ancestors)

    def _look_up(self, requests: list[_Request]) -> list[tuple[_Request, Identity]]:
        lookup = TaskLookup(self._root, self._owners)
        answers = []
        for request in requests:
            found = lookup.identify(request.pid, request.tid)
            if found is None or not found.task.owner.kind:
                found = self._reconstruct(request, found.task if found else None, lookup)
            answers.append((request, found))
        return answers

    def _reconstruct(self, request: _Request, remains: Task | None, lookup: TaskLookup) -> Identity:
        """For a task that is gone: its name from the sideband, its owner from its cgroup id or its parent."""
        parents = (lookup.identify(fork.parent_pid, fork.parent_tid) for fork in request.ancestors)
        parent = next((found.task for found in parents if found), None)
        owner = Owner()
        if path := self._cgroup_paths.get(request.cgroup_id or 0):
            owner = self._owners.of(path)
        elif parent and parent.pid != 1:  # what init starts is in a cgroup of its own
            owner = replace(parent.owner, guessed=parent.pid != request.pid and parent.owner != KERNEL)
        task = remains or Task(request.pid, request.tid, request.comm or (parent.comm if parent else "?"))
        return Identity(replace(task, owner=owner), {})

    def _learn(self, answers: list[tuple[_Request, Identity]] | None, now: float) -> None:
        for request, (task, membership) in answers or ():
            old = self._known.pop(task.tid, None)
            if old and old.task.pid == task.pid and not membership and task.owner != KERNEL:
                task = old.task  # it exited since; what was read while it lived is better
            wait = min(old.recheck_after * 8, _LAST_RECHECK) if old and old.task == task else _FIRST_RECHECK
            self._known[task.tid] = _Known(task, now + wait, wait)
            if membership:
                self.memberships[task.owner] = membership
                # The sample's cgroup id says who owns a task only where perf_event is on the v2 hierarchy.
                if request.cgroup_id and old and "perf_event" not in membership:
                    self._cgroup_paths.setdefault(request.cgroup_id, naming_path(membership))

"""Reads who a task is from /proc. These reads can block, so they run on a worker."""

from typing import NamedTuple

from zhtop.model.profile import KERNEL, POLICIES, Owner, Task
from zhtop.model.text import decode
from zhtop.sources import task_stat
from zhtop.sources.owners import Owners, naming_path, parse_membership
from zhtop.sources.root import Root


class Identity(NamedTuple):
    task: Task
    membership: dict[str, str]


class TaskLookup:
    """Make one per batch: it reads each process's files once, however many of its threads are asked for."""

    def __init__(self, root: Root, owners: Owners) -> None:
        self._root = root
        self._owners = owners
        self._processes: dict[int, tuple[str, Owner, dict[str, str]]] = {}

    def identify(self, pid: int, tid: int, stat: task_stat.TaskStat | None = None) -> Identity | None:
        stat = stat or task_stat.of_thread(self._root, pid, tid)
        if stat is None:
            return None
        policy = POLICIES.get(stat.policy, "")
        if stat.kernel_thread:
            return Identity(Task(pid, tid, stat.comm, KERNEL, "", policy, stat.started), {})
        if pid not in self._processes:
            membership = parse_membership(self._root.optional(f"/proc/{pid}/cgroup"))
            # On v1 an exiting task claims to be in the root cgroup.
            owner = self._owners.of(naming_path(membership)) if membership and stat.state != b"Z" else Owner()
            name = stat.comm if pid == tid else decode(self._root.optional(f"/proc/{pid}/comm").removesuffix(b"\n"))
            self._processes[pid] = name, owner, membership
        process, owner, membership = self._processes[pid]
        task = Task(pid, tid, stat.comm, owner, "" if process == stat.comm else process, policy, stat.started)
        return Identity(task, membership)

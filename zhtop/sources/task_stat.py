"""/proc/PID/stat and its per-thread twin."""

from typing import NamedTuple

from zhtop.model.text import decode
from zhtop.sources.root import Root

_PF_KTHREAD = 0x00200000


class TaskStat(NamedTuple):
    comm: str
    state: bytes
    parent: int
    kernel_thread: bool
    user: int
    system: int
    threads: int
    started: int
    last_cpu: int
    policy: int


def parse(raw: bytes) -> TaskStat | None:
    """None for the empty or cut file of a task that is going away."""
    head, _, tail = raw.rpartition(b")")  # the name itself may hold ")"
    fields = tail.split()
    try:
        parent, flags, user, system, threads, started, cpu, policy = (
            abs(int(fields[index])) for index in (1, 6, 11, 12, 17, 19, 36, 38)
        )
    except ValueError, IndexError:
        return None
    comm = decode(head.partition(b"(")[2])
    return TaskStat(comm, fields[0], parent, bool(flags & _PF_KTHREAD), user, system, threads, started, cpu, policy)


def of_process(root: Root, pid: int) -> TaskStat | None:
    return parse(root.optional(f"/proc/{pid}/stat"))


def of_thread(root: Root, pid: int, tid: int) -> TaskStat | None:
    stat = parse(root.optional(f"/proc/{pid}/task/{tid}/stat"))
    # A copied tree may have left out task/.
    return of_process(root, pid) if stat is None and pid == tid and not root.live else stat


def thread_ids(root: Root, pid: int) -> list[int]:
    return [int(name) for name in root.listdir(f"/proc/{pid}/task") if name.isdecimal()] or [pid]

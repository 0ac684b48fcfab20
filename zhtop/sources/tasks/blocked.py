"""The tasks in state D, and where they wait. Any of these reads can hang."""

import time
from collections import Counter

from zhtop.model.detail import Detail
from zhtop.model.text import plural, series
from zhtop.sources import task_stat
from zhtop.sources.root import Root

BLOCKED_BUDGET = 2.0


def blocked_tasks(root: Root) -> tuple[dict[str, Counter[str]], int]:
    """Thread names by where they wait, and how many processes the budget left unread.

    It walks every thread, which is why it runs only when asked for.
    """
    waiting: dict[str, Counter[str]] = {}
    pids = root.all_pids()
    deadline = time.thread_time() + BLOCKED_BUDGET
    while pids and time.thread_time() < deadline:
        pid = pids.pop()
        for tid in task_stat.thread_ids(root, pid):
            stat = task_stat.of_thread(root, pid, tid)
            if stat and stat.state == b"D":
                where = root.text(f"/proc/{pid}/task/{tid}/wchan")
                waiting.setdefault(where if where.strip("0") else "(needs root)", Counter())[stat.comm] += 1
    return dict(sorted(waiting.items(), key=lambda item: -item[1].total())), len(pids)


def blocked_detail(root: Root) -> Detail:
    waiting, unread = blocked_tasks(root)
    lines = [
        f"{n.total():6,}  {where:<32} {series([name for name, _ in n.most_common()], 5)}"
        for where, n in waiting.items()
    ]
    lines += [f"{plural(unread, 'process id')} were not read, to stay within the CPU budget"] if unread else []
    return Detail(tuple(lines or ["no task is blocked"]))

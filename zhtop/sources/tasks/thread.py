"""One thread's command line and status, by psutil. Any of these reads can hang."""

from collections.abc import Callable

import psutil

from zhtop.model.detail import Detail, Watch
from zhtop.model.text import clean, ranges, size
from zhtop.sources import task_stat
from zhtop.sources.root import Root

_LONGEST_COMMAND = 4096
_FACTS: dict[str, Callable[[psutil.Process], object]] = {
    "State": psutil.Process.status,
    "PPid": psutil.Process.ppid,
    "Uid": lambda thread: " ".join(map(str, thread.uids())),
    "RSS": lambda thread: size(thread.memory_info().rss),
    "Threads": psutil.Process.num_threads,
    "involuntary switches": lambda thread: f"{thread.num_ctx_switches().involuntary:,}",
}
# A system call, which would answer for another task if the id is from a copied tree or another namespace.
_AFFINITY = {"allowed cores": lambda thread: ranges(thread.cpu_affinity() or ())}


def _ask(number: int, question: Callable[[psutil.Process], object]) -> str:
    try:
        return clean(str(question(psutil.Process(number))))
    except psutil.Error, OSError, LookupError, ValueError, NotImplementedError:  # or a copied tree lacks the file
        return ""


def thread_detail(root: Root, watch: Watch) -> Detail:
    """`name` is pid/tid and `number` the start time, which tells whether the id still means the same task."""
    pid, tid = map(int, watch.name.split("/"))
    stat = task_stat.of_thread(root, pid, tid)
    if stat is None or (watch.number and stat.started != watch.number):
        return Detail(problem="the task has exited")
    psutil.PROCFS_PATH = root.path("/proc")
    questions = _FACTS | _AFFINITY if root.live and not root.namespace_problem("pid") else _FACTS
    facts = [f"{name} {answer}" for name, question in questions.items() if (answer := _ask(tid, question))]
    command = _ask(pid, lambda process: " ".join(process.cmdline())[:_LONGEST_COMMAND].strip())
    return Detail((command or f"[{stat.comm}]", " · ".join(facts)))

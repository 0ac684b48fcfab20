"""pid_exhaustion."""

from collections.abc import Iterator

from zhtop.diagnosis.case import Case
from zhtop.diagnosis.log.rules import from_log, logged
from zhtop.model.events import CRITICAL, WARNING
from zhtop.model.findings import Finding
from zhtop.model.sample import Sample
from zhtop.model.text import series

_NEARLY_FULL = 98.0
_THREADS = "ps -e -o nlwp,pid,ppid,stat,comm --sort=nlwp"


def pid_usage(sample: Sample) -> list[tuple[str, int, int]]:
    """Whose limit, the tasks under it, and the limit."""
    usage = [(group.owner.label, group.pids, group.pids_max) for group in sample.limits.groups] if sample.limits else []
    if sample.vitals:
        usage.append(("the host", sample.vitals.tasks, sample.vitals.task_limit))
    return [(name, used, most) for name, used, most in usage if used and most]


def pid_exhaustion(case: Case) -> Iterator[Finding]:
    yield from (from_log(case, "pid_exhaustion", events) for events in logged(case, ("pid_limit",)))
    census, now = case.sample.census, case.sample.time
    for name, used, most in pid_usage(case.sample):
        # A limit of one or two is a sandbox that is meant to be full.
        if most > 2 and (share := 100 * used / most) >= case.limits.pid_percent:
            evidence = [f"{case.clock(now)} {used:,} tasks, limit {most:,}"]
            if census and census.defunct:
                parents = series([f"{parent.comm} (pid {parent.pid})" for parent in census.parents])
                evidence.append(f"{census.defunct:,} processes on the host are defunct, under {parents}")
            severity = CRITICAL if name == "the host" and share >= _NEARLY_FULL else WARNING
            summary = f"{name} uses {used:,} of its {most:,} PIDs"
            yield Finding("pid_exhaustion", name, severity, summary, now, now, tuple(evidence), (_THREADS,), size=share)

"""kernel_stall, and what other rules need of the log."""

from collections.abc import Iterator

from zhtop.diagnosis.case import Case
from zhtop.diagnosis.log.tracker import LOG, LONGEST_OPEN
from zhtop.model.event_kinds import describe_event
from zhtop.model.events import Event
from zhtop.model.findings import Finding
from zhtop.model.repeats import variety

_KERNEL_LOG = "dmesg --ctime --level=emerg,alert,crit,err,warn"
_COMMANDS = {
    "gpu_xid": "nvidia-smi -q -d ECC,PAGE_RETIREMENT,ROW_REMAPPER",
    "nvme_timeout": "iostat -x 1 5",
    "oom_kill": "systemd-cgtop -b -n 1 --order=memory",
    "hung_task": "ps -e -L -o stat,pid,tid,wchan:32,comm --sort=stat",
    "pid_limit": "systemd-cgtop -b -n 1 --order=tasks",
}


def logged(case: Case, kinds: tuple[str, ...], closes_after: float = LONGEST_OPEN) -> Iterator[list[Event]]:
    """The recent entries of these kinds, by kind and subject, oldest first."""
    groups: dict[tuple[str, str, str], list[Event]] = {}
    for event in case.state(LOG).entries:
        if event.kind in kinds and case.recent(event.time, closes_after):
            groups.setdefault((event.kind, event.subject, variety(event)), []).append(event)
    yield from groups.values()


def from_log(case: Case, kind: str, events: list[Event]) -> Finding:
    event = events[-1]
    count = sum(event.count for event in events)
    return Finding(
        kind,
        f"{event.kind} {event.subject} {variety(event)}".strip(),
        event.level,
        describe_event(event) + (f" ({count} times)" if count > 1 else ""),
        event.time,
        event.time,
        tuple(f"{case.clock(item.time)} kernel log: {describe_event(item)}" for item in events[-5:]),
        tuple(filter(None, (_KERNEL_LOG, _COMMANDS.get(event.kind)))),
        event.cpu,
        size=event.seconds or count,
    )


def kernel_stall(case: Case) -> Iterator[Finding]:
    kinds = ("soft_lockup", "hard_lockup", "rcu_stall", "hung_task", "gpu_xid", "nvme_timeout")
    return (from_log(case, "kernel_stall", events) for events in logged(case, kinds))

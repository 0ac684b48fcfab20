"""The table of event kinds. Their severity, words, JSON key, mark on the time line and folding follow from it."""

from math import inf
from typing import NamedTuple

from msgspec.structs import replace

from zhtop.model.events import CRITICAL, INFO, WARNING, Event
from zhtop.model.network import REASONS
from zhtop.model.text import duration, listed, on_cores_in_all, spaced


class EventKind(NamedTuple):
    severity: int | None  # None where each event has its own
    wording: str  # a format with the fields of `describe_event`
    subject_key: str = "subject"  # in JSON
    reason_key: str = "reason"
    mark: str = ""  # on the time line, in place of the severity's
    kept_apart: float = 0  # how many repeats the time line shows one by one, before it folds any
    by_reason: bool = False  # events with different reasons are no repeats of each other
    retold: bool = False  # its time is its start, and its tracker tells it again as it grows or does harm
    counts_losses: bool = False  # its count is of what was lost, and not of repeats


EVENT_KINDS = {
    "spike": EventKind(None, "{subject} held {cpu} in the kernel for {seconds}{in_reason}{others}", "comm", "function", mark="◆", retold=True),
    "starvation": EventKind(None, "{subject} waited {seconds} for {cpu}{behind_reason}", mark="◆", retold=True),
    "nic_reset": EventKind(CRITICAL, "{subject} was reset{queue}{served}{because}", "nic", mark="R", kept_apart=20),
    "nic_reset_failed": EventKind(CRITICAL, "{subject} did not come back from a reset", "nic"),
    "nic_stall": EventKind(WARNING, "{subject} stalled{queue}{served}{for_seconds}{because}", "nic"),
    "link_down": EventKind(INFO, "{subject} lost its link: a reset, or an administrator", "nic"),
    "soft_lockup": EventKind(CRITICAL, "soft lockup: {subject} held {cpu} for {seconds}"),
    "hard_lockup": EventKind(CRITICAL, "hard lockup on {cpu}"),
    "rcu_stall": EventKind(CRITICAL, "RCU stall: a core did not reach a quiescent state"),
    "hung_task": EventKind(WARNING, "hung task: {subject} was blocked for over {seconds}"),
    # Each Xid is a fault of its own, and the first is usually the cause of the others.
    "gpu_xid": EventKind(WARNING, "NVIDIA Xid {reason} on GPU {subject}", by_reason=True),
    "nvme_timeout": EventKind(WARNING, "{subject}: I/O timed out{in_reason}"),
    "oom_kill": EventKind(WARNING, "the OOM killer ended {subject} ({reason})"),
    "conntrack_full": EventKind(WARNING, "the conntrack table is full, so packets are dropped"),
    "pid_limit": EventKind(WARNING, "a fork was refused at the PID limit of {subject}"),
    "restart": EventKind(INFO, "{subject} restarted{after_reason}", "unit"),
    "unit_failed": EventKind(INFO, "{subject} failed{after_reason}", "unit"),
    "pod_arrived": EventKind(INFO, "pod {subject} arrived", "pod"),
    "pod_left": EventKind(INFO, "pod {subject} left", "pod"),
    "cpu_offline": EventKind(INFO, "{cpu} went offline"),
    "cpu_online": EventKind(INFO, "{cpu} came online"),
    "log_lost": EventKind(INFO, "kernel log records overwritten before zhtop read them: {count:,}", counts_losses=True),
    "samples_lost": EventKind(INFO, "stack samples overwritten before zhtop read them: {count:,}", counts_losses=True),
    "forks_lost": EventKind(INFO, "fork records overwritten, so that some tasks have no name: {count:,}", counts_losses=True),
    "changes_lost": EventKind(INFO, "cgroup changes that came too fast to follow: at least {count:,}", counts_losses=True),
    "systemd_storm": EventKind(INFO, "units change too fast to follow; zhtop polls for a minute, and may miss restarts"),
    "held_up": EventKind(INFO, "zhtop itself did not run for {seconds}"),
    "clock_step": EventKind(INFO, "the clock stepped {reason} by {seconds}", mark="C", kept_apart=inf),
    "internal_error": EventKind(WARNING, "{subject} failed; E on the screen shows the traceback"),
    "note": EventKind(INFO, "note: {subject}", "text", mark="N", kept_apart=inf),
}  # fmt: skip
_FROM_A_LATER_ZHTOP = EventKind(INFO, "{kind} {subject}")


def kind_of(event: Event) -> EventKind:
    return EVENT_KINDS.get(event.kind, _FROM_A_LATER_ZHTOP)


def graded(event: Event) -> Event:
    severity = kind_of(event).severity
    return event if severity is None else replace(event, severity=severity)


def describe_event(event: Event) -> str:
    reason = event.reason
    cpu = "an unknown core" if event.cpu is None else f"cpu{event.cpu}"
    return kind_of(event).wording.format(
        kind=event.kind,
        count=event.count,
        subject=event.subject,
        reason=reason,
        cpu=cpu,
        others=f", {others}" if (others := on_cores_in_all(event.cpus)) else "",
        seconds=duration(event.seconds),
        for_seconds=f" for {duration(event.seconds)}" if event.seconds else "",
        queue="" if event.queue is None else f" at queue {event.queue}",
        served="" if event.queue is None else f" on {cpu}",
        because=f": {REASONS.get(reason, reason)}" if reason else "",
        in_reason=f" ({reason})" if reason else "",
        behind_reason=f" behind {reason}" if reason else "",
        after_reason=f" after {reason}" if reason else "",
    )


def describe_repeats(event: Event) -> str:
    if event.count < 2 or kind_of(event).counts_losses:
        return ""
    gap = 0 if event.first is None else (event.time - event.first) / (event.count - 1)
    return listed(f"{event.count:,} times", spaced(gap) if gap > 0 and event.count > 2 else "")

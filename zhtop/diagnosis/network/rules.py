"""nic_reset, nic_stall and nic_allowance."""

from collections.abc import Iterator
from math import inf
from shlex import quote

from zhtop.diagnosis.case import Case
from zhtop.diagnosis.cpu.spikes import Spike
from zhtop.diagnosis.cpu.starvation import Episode
from zhtop.diagnosis.cpu.tracker import CPU, explains
from zhtop.diagnosis.log.rules import logged
from zhtop.diagnosis.log.tracker import LONGEST_OPEN
from zhtop.diagnosis.network.overruns import DROPPING
from zhtop.diagnosis.network.tracker import NETWORK
from zhtop.model.event_kinds import describe_event
from zhtop.model.events import CRITICAL, INFO, WARNING, Event
from zhtop.model.findings import Finding
from zhtop.model.network import CORE_REASONS, REASONS
from zhtop.model.text import compact, duration, plural

_RESET_CLOSES = LONGEST_OPEN
_STALL_CLOSES = 300.0
_ALLOWANCE_CLOSES = 120.0
_SUSTAINED_READINGS = 3
_CONNTRACK_FULL = 0.9


def held_core(case: Case, event: Event) -> Spike | Episode | None:
    state = case.state(CPU)
    spikes = [spike for group in state.spikes.groups for spike in (group.worst, group.current, group.latest)]
    waits = [episode for core in state.starvations for episode in (core.worst, core.current, core.latest)]
    held: list[Spike | Episode] = [*spikes, *state.spikes.open, *waits]
    return next((item for item in held if explains(item, event)), None)


def _devices_fault(event: Event) -> bool:
    return bool(event.reason) and event.reason not in CORE_REASONS


def _nic_finding(case: Case, events: list[Event], severity: int) -> Finding:
    # An earlier one that a held core explains says more than the latest, unless that is the device's own fault.
    earlier = [] if _devices_fault(events[-1]) else [e for e in events[:-1] if e.time >= (case.since or -inf)]
    explained = ((event, held) for event in (events[-1], *reversed(earlier)) if (held := held_core(case, event)))
    event, held = next(explained, (events[-1], None))
    count = sum(event.count for event in events)
    evidence = [f"{case.clock(item.time)} {describe_event(item)}" for item in events[-5:]]
    culprit = ""
    cpu = None
    summary = describe_event(event)
    if _devices_fault(event):
        happened = "was reset" if event.kind == "nic_reset" else "stalled"
        summary = f"{event.subject} {happened}: {REASONS.get(event.reason, event.reason)}"
        evidence.append("this is a fault of the device or its driver, not of a core")
    elif held:
        task = held.task if isinstance(held, Spike) else held.behind
        culprit = (task.process or task.comm) if task else ""
        cpu = held.cpu
        evidence.append(f"cpu{cpu} was held for {duration(held.seconds)} from {case.clock(held.start)}")
        summary += f", while {culprit or 'a task'} held cpu{cpu}"
    elif event.backlog:
        evidence.append("it happened before zhtop started, so the core that served the queue is not known")
    elif event.cpu is not None:
        cpu = event.cpu
        evidence.append(f"nothing was seen to hold cpu{cpu} at that time")
    name = quote(event.subject)
    commands = (f"ethtool -S {name}", "dmesg --ctime --level=crit,err,warn")
    if count > 1:
        summary += f" ({count} times)" if event is events[-1] else f" ({count} times in all)"
    times = event.time, events[-1].time
    return Finding(
        event.kind, event.subject, severity, summary, *times, tuple(evidence), commands, cpu, culprit, size=count
    )


def nic_reset(case: Case) -> Iterator[Finding]:
    for events in logged(case, ("nic_reset",), _RESET_CLOSES):
        yield _nic_finding(case, events, CRITICAL)
    for events in logged(case, ("nic_reset_failed",), _RESET_CLOSES):
        event = events[-1]
        evidence = f"{case.clock(event.time)} kernel log"
        command = f"ip link show dev {quote(event.subject)}"
        subject = f"{event.subject} failed"
        summary = describe_event(event)
        yield Finding("nic_reset", subject, CRITICAL, summary, event.time, event.time, (evidence,), (command,))


def nic_stall(case: Case) -> Iterator[Finding]:
    told = set()
    for events in logged(case, ("nic_stall",), _STALL_CLOSES):
        told.add(events[0].subject)
        yield _nic_finding(case, events, WARNING)
    for nic in case.sample.nics.devices if case.sample.nics else ():
        queue = next((queue for queue in nic.queues if queue.stalled), None)
        if queue and nic.name not in told:
            event = Event(nic.at, "nic_stall", nic.name, queue.cpu, queue.id, "suspected_poll_starvation", nic.seconds)
            yield _nic_finding(case, [event], WARNING)


def nic_allowance(case: Case) -> Iterator[Finding]:
    for run in case.state(NETWORK).overruns:
        if not case.recent(run.last, _ALLOWANCE_CLOSES):
            continue
        # The others creep up on healthy hosts.
        severity = (WARNING if run.allowance in DROPPING else INFO) + (run.heavy_readings >= _SUSTAINED_READINGS)
        rate = compact(run.per_second)
        effect = DROPPING.get(run.allowance, "packets are queued or dropped")
        share = "" if run.share is None else f", {run.share:.2%} of its packets in the last reading"
        yield Finding(
            "nic_allowance",
            f"{run.nic} {run.allowance}",
            severity,
            f"{run.nic} is over its AWS {run.allowance} allowance by {rate} packets a second: {effect}",
            run.last,
            run.last,
            (f"{plural(run.packets, 'packet')} from {case.clock(run.first)} to {case.clock(run.last)}{share}",),
            (f"ethtool -S {quote(run.nic)}",),
            size=run.packets,
        )


def conntrack(case: Case) -> Iterator[Finding]:
    path = case.sample.network
    events = next(logged(case, ("conntrack_full",), _STALL_CLOSES), [])
    used, most = (path.conntrack or 0, path.conntrack_max or 0) if path else (0, 0)
    if events or (most and used >= _CONNTRACK_FULL * most):
        time = events[-1].time if events else case.sample.time
        summary = describe_event(events[-1]) if events else f"the conntrack table is {used / most:.0%} full"
        evidence = f"{used:,} of {most:,} entries" if most else f"{case.clock(time)} kernel log"
        commands = ("conntrack -S", "sysctl net.netfilter.nf_conntrack_max")
        yield Finding("pressure", "conntrack", WARNING, summary, time, time, (evidence,), commands, size=used)

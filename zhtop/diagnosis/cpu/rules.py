"""core_spike and starvation."""

from collections.abc import Iterator
from shlex import quote

from zhtop.diagnosis import cadence
from zhtop.diagnosis.case import Case
from zhtop.diagnosis.cpu.causes import BY_NAME
from zhtop.diagnosis.cpu.spikes import Spike, SpikeGroup
from zhtop.diagnosis.cpu.starvation import Episode
from zhtop.diagnosis.cpu.tracker import CPU
from zhtop.model.findings import Finding
from zhtop.model.profile import KERNEL, REAL_TIME, Task
from zhtop.model.text import cores, duration, listed, on_cores_in_all, plural, series

_HARMS = {"nic_stall": "a NIC queue on that core stalled", "nic_reset": "a NIC was reset over a queue on that core"}


def open_spikes(case: Case) -> list[SpikeGroup]:
    groups = case.state(CPU).spikes.groups
    return [group for group in groups if case.recent(group.latest.end, cadence.quiet_after(group.starts))]


def _identity(task: Task) -> str:
    if not task.tid:
        what = "interrupt work, which belongs to no task" if task.owner == KERNEL else "work of tasks with no known id"
        return f"{task.comm} is {what}"
    owner = f", in {task.owner.label}" if task.owner.name else ""
    return f"thread {task.comm}, tid {task.tid} of pid {task.pid}{owner}"


def _inspect(task: Task | None) -> list[str]:
    if task is None or not task.tid:
        return []
    unit = [f"systemctl status -- {quote(task.owner.name)}"] if task.owner.kind == "unit" else []
    return [f"ps -L -o pid,tid,psr,cls,rtprio,stat,comm -p {task.pid}", *unit]


def _spike_evidence(case: Case, group: SpikeGroup) -> Iterator[str]:
    spike = group.current
    how = "estimated from /proc/stat, without sampling" if spike.estimated else "sampled"
    yield f"{case.clock(spike.start)} cpu{spike.cpu}: {duration(spike.seconds)} in the kernel ({how})"
    if spike.task:
        yield _identity(spike.task)
    if cause := BY_NAME.get(spike.cause):
        yield f"the stack shows it {cause.doing}" + (", which does not yield the core" if spike.unyielding else "")
    elif spike.stack:
        yield "stack: " + " < ".join(reversed(spike.stack.split(";")[-6:]))
    if spike.blind:
        yield f"samples went missing for {duration(spike.blind)}, so interrupts were off"
    if spike.waited:
        yield f"{spike.waiter} waited {duration(spike.waited)} for the core"
    if spike.silent:
        yield "the core's NET_RX and TIMER counts stood still"
    if spike.harm:
        yield _HARMS.get(spike.harm, "the kernel logged a lockup on that core")
    if group.count > 1 or len(group.cpus) > 1:
        yield f"{plural(group.count, 'spike')} since {case.clock(group.first)}, on {cores(group.cpus)}"


def spike_sentence(spike: Spike) -> str:
    length = ("about " if spike.estimated else "") + duration(spike.seconds) + (" so far" if spike.ongoing else "")
    verb = "spun" if spike.cause == "lock" else "kept"
    where = f"on cpu{spike.cpu} waiting for a lock" if spike.cause == "lock" else f"cpu{spike.cpu} in the kernel"
    return f"{spike.who} {verb} {where} for {length}" + (f" ({spike.function})" if spike.function else "")


def core_spike(case: Case) -> Iterator[Finding]:
    for group in open_spikes(case):
        spike = group.current
        often = cadence.every(group.starts) or ("twice" if group.count == 2 else "")
        yield Finding(
            "core_spike",
            " ".join(spike.group).strip(),
            spike.severity(case.limits),
            listed(spike_sentence(spike), often, on_cores_in_all(len(group.cpus))),
            spike.start,
            group.latest.end,
            tuple(_spike_evidence(case, group)),
            (f"perf record -g -C {spike.cpu} -- sleep 30", *_inspect(spike.task)),
            spike.cpu,
            spike.who if spike.task and spike.cause != "lock" else "",
            spike.stack,
            spike.seconds,
        )


def _behind(episode: Episode) -> str:
    task = episode.behind
    if task is None:
        return ""
    mode = "in the kernel" if episode.in_kernel else "in user space"
    how = f"real-time, {task.policy}" if task.policy in REAL_TIME else mode
    return f" behind {task.process or task.comm} ({how})"


def starvation(case: Case) -> Iterator[Finding]:
    for core in case.state(CPU).starvations:
        episode, task = core.current, core.current.behind
        severity = episode.severity(case.limits)
        if not severity or not case.recent(core.latest.end, cadence.quiet_after(core.starts)):
            continue
        length = duration(episode.seconds) + (" so far" if episode.ongoing else "")
        queues = series([f"{nic} queue {queue}" for nic, queue in episode.queues])
        how = "runnable with its run time standing still" if episode.ongoing else "by the scheduler's own count"
        evidence = [f"{case.clock(episode.start)} cpu{episode.cpu}: {episode.thread} waited {length}, {how}"]
        if task:
            weight = "" if episode.weight is None else f", cgroup CPU weight {episode.weight} (the default is 100)"
            evidence.append(f"running there: {_identity(task)}; policy {task.policy or 'not known'}{weight}")
        evidence.append(f"{plural(core.count, 'wait')} of 100 ms or more on this core")
        depend = f"; {queues} depend{'s' if len(episode.queues) == 1 else ''} on that core" if queues else ""
        yield Finding(
            "starvation",
            f"cpu{episode.cpu}",
            severity,
            f"{episode.thread} waited {length} for cpu{episode.cpu}{_behind(episode)}{depend}",
            episode.start,
            core.latest.end,
            tuple(evidence),
            (*_inspect(task), f"perf sched record -C {episode.cpu} -- sleep 10"),
            episode.cpu,
            (task.process or task.comm) if task else "",
            size=episode.seconds,
        )

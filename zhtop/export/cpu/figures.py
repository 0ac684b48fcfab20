"""The JSON and the metrics of cores and owners."""

from zhtop.diagnosis.cpu.causes import top_function
from zhtop.diagnosis.cpu.tracker import CPU
from zhtop.diagnosis.cpu.usage import Usage
from zhtop.diagnosis.tracker import Moment
from zhtop.export.values import Json, rounded
from zhtop.model.cpu import TICK_MODES
from zhtop.model.profile import NO_SYMBOLS, Profile, Run


def _task(run: Run, profile: Profile, scale: float) -> Json:
    task = run.task
    leaf = None
    if run.stacks:
        leaves: dict[str, int] = {}
        for stack, count in run.stacks.items():
            name = stack.rpartition(";")[2]
            leaves[name] = leaves.get(name, 0) + count
        leaf = max(leaves, key=leaves.__getitem__)
    return {
        "pid": task.pid,
        "tid": task.tid,
        "comm": task.comm,
        "percent": round(run.samples * scale, 1),
        "user_percent": round(run.user * scale, 1),
        "kernel_percent": round(run.kernel * scale, 1),
        "owner": task.owner.label or None,
        "kernel": top_function(run.stacks) or None,
        "leaf": None if leaf == NO_SYMBOLS else leaf,
        "policy": task.policy or None,
        "estimated": profile.estimated,
    }


def cpus_json(moment: Moment) -> list[Json] | None:
    sample = moment.sample
    ticks = sample.cpus
    profile = sample.profile
    softirqs = sample.softirqs
    waits = sample.waits
    if ticks is None:
        return None
    nodes = {cpu: node for node, cpus in sample.host.nodes for cpu in cpus}
    waiting: dict[int, list[Json]] = {}
    for wait in waits.waits if waits else ():
        entry = {
            "thread": wait.thread,
            "longest": round(wait.longest, 3),
            "total": wait.waited,
            "ongoing": wait.stuck > 0,
        }
        waiting.setdefault(wait.cpu, []).append(entry)
    cpus = []
    for cpu in ticks.online():
        shares = ticks.shares(cpu)
        tasks = None
        if profile and profile.samples_on(cpu) and profile.seconds:
            runs = sorted(profile.runs.get(cpu, ()), key=lambda run: (-run.samples, run.task.tid))
            tasks = [_task(run, profile, 100 * profile.weight(cpu) / profile.seconds) for run in runs]
        cpus.append(
            {
                "id": cpu,
                **{mode: round(shares[mode], 1) if shares else None for mode in TICK_MODES},
                "node": nodes.get(cpu),
                "tasks": tasks,
                "softirqs": softirqs and {kind: softirqs.on(cpu, kind) for kind in ("NET_RX", "NET_TX", "TIMER")},
                "waits": waiting.get(cpu, []) if waits and cpu not in waits.unwatched else None,
            }
        )
    return cpus


def owners_json(moment: Moment) -> list[Json] | None:
    sample = moment.sample
    if sample.profile is None:
        return None
    usage = Usage()
    usage.add(sample)
    owners = []
    for owner, share in sorted(usage.grouped(lambda task: task.owner).items(), key=lambda item: -item[1].time):
        limits = sample.limits.of(owner) if sample.limits else None
        owners.append(
            {
                "name": owner.label or None,
                "kind": owner.kind or None,
                "user_percent": round(usage.percent(share.user_time), 1),
                "kernel_percent": round(usage.percent(share.kernel_time), 1),
                "cpus": sorted(share.cpus),
                "kernel": top_function(share.stacks) or None,
                "throttled_percent": rounded(limits.throttled_percent) if limits else None,
                "cpu_weight": limits and limits.weight,
                "pids": limits and limits.pids,
                "pids_max": limits and limits.pids_max,
            }
        )
    return owners


def longest_stall(moment: Moment) -> float | None:
    if moment.sample.cpus is None:
        return None
    return max((mark.seconds or 0 for mark in moment.marks if mark.kind == "spike"), default=0)


def longest_wait(moment: Moment) -> float | None:
    waits = moment.sample.waits
    return max((wait.longest for wait in waits.waits), default=0) if waits else None


def spike_count(moment: Moment) -> int | None:
    return moment.state(CPU).spikes.total if moment.sample.cpus else None

"""memcg_leak."""

from collections.abc import Iterator
from shlex import quote

from zhtop.diagnosis import cadence
from zhtop.diagnosis.case import Case
from zhtop.diagnosis.memcgs import trend
from zhtop.diagnosis.memcgs.ledger import Maker
from zhtop.diagnosis.memcgs.tracker import MEMCGS
from zhtop.model.events import CRITICAL, INFO, WARNING
from zhtop.model.findings import Finding
from zhtop.model.memcgs import Memcgs
from zhtop.model.sample import Sample
from zhtop.model.text import duration, growth, plural, series, size

_GROWN = 20
_SURE = 5
_WEEK = 7 * 86400
# Containers that a unit recreates by itself, so that stopping the container does nothing.
_KEPT_ALIVE_BY = {"ecs-agent": "ecs.service"}
_FREE = "# stopping the source frees nothing: afterwards reboot, or reclaim"


def leakers(case: Case) -> list[Maker]:
    dying = case.sample.memcg.dying if case.sample.memcg else 0
    return sorted(
        (m for m in case.state(MEMCGS).ledger.makers.values() if m.leaks(dying)), key=lambda maker: -maker.leaked
    )


def lifetime_rate(sample: Sample) -> float | None:
    booted = sample.host.booted
    return sample.memcg.dying / (sample.time - booted) if sample.memcg and booted and sample.time > booted else None


def inspect_command(maker: Maker) -> str:
    owner = maker.owner
    if owner.kind == "unit":
        return f"systemctl status -- {quote(owner.name)}"
    if owner.kind == "container":
        return f"docker events --since 10m --until 0s --filter {quote('container=' + owner.name)}"
    if owner.kind == "pod" and "/" in owner.name:
        namespace, _, pod = owner.name.partition("/")
        return f"kubectl describe pod {quote('--namespace=' + namespace)} -- {quote(pod)}"
    return "perf record -a -e cgroup:cgroup_mkdir -- sleep 30"


def stop_commands(maker: Maker) -> list[str]:
    owner = maker.owner
    if maker.nested or maker.name != owner.label:
        return [inspect_command(maker)]
    if owner.kind == "unit":
        timers = f"systemctl show -p TriggeredBy -- {quote(owner.name)}  # disable these too"
        return [f"systemctl disable --now -- {quote(owner.name)}", timers]
    if owner.kind == "container" and (unit := _KEPT_ALIVE_BY.get(owner.name)):
        return [f"systemctl disable --now {unit}"]
    stop = [f"docker update --restart=no -- {quote(owner.name)}  # or stop what recreates it"]
    return [inspect_command(maker), *(stop if owner.kind == "container" else [])]


def free_commands(memcgs: Memcgs) -> list[str]:
    reclaim = "sync; echo 3 > /proc/sys/vm/drop_caches"
    return [
        _FREE,
        "systemctl reboot",
        f"{reclaim}  # frees only those held by clean caches, and walks all {memcgs.dying:,}",
    ]


def _severity(case: Case, memcgs: Memcgs, active: list[Maker]) -> int | None:
    limits = case.limits
    grown = trend.growth(case.state(MEMCGS).trend)
    if memcgs.dying >= limits.dying_warning:
        return CRITICAL if memcgs.dying >= limits.dying_critical else WARNING
    hurts_soon = bool(grown and memcgs.dying + grown.dying_rate * _WEEK >= limits.dying_critical)
    growing = bool(grown and grown.dying >= _GROWN) and hurts_soon
    if (growing and memcgs.dying >= limits.dying_growing) or (hurts_soon and any(m.leaked >= _SURE for m in active)):
        return WARNING
    return INFO if growing or active else None


def _source(case: Case, named: list[Maker], active: list[Maker]) -> str:
    if active:
        often = cadence.every(active[0].starts)
        others = f", and so does {series([maker.title for maker in active[1:]])}" if len(active) > 1 else ""
        return f"{active[0].title} leaks one {often or 'at each removal'}{others}"
    if named:
        return f"{named[0].title} leaked them, and stopped at {case.clock(named[0].last)}"
    if suspects := _suspects(case):
        return f"no leaker is proven; suspects: {series([maker.title for maker in suspects])}"
    rate = lifetime_rate(case.sample)
    return f"no leaker seen yet; watch for {duration(min(max(4 / rate, 60), 86400) if rate else 600)}"


def _suspects(case: Case) -> list[Maker]:
    makers = case.state(MEMCGS).ledger.makers.values()
    found = [
        m for m in makers if m.removed and m.removed > m.cleared and not m.innocent and not m.stopped(case.sample.time)
    ]
    return sorted(found, key=lambda maker: (-maker.leaked, -maker.removed))


def _evidence(case: Case, memcgs: Memcgs, makers: list[Maker]) -> Iterator[str]:
    sample = case.sample
    grown = trend.growth(case.state(MEMCGS).trend)
    yield f"{case.clock(memcgs.at)} {memcgs.dying:,} dying and {memcgs.live:,} live, by {memcgs.method}"
    if memcgs.estimate:
        yield f"an estimate: {memcgs.estimate}"
    if grown:
        yield f"{grown.dying:+,} in the last {duration(grown.seconds)}"
    if rate := lifetime_rate(sample):
        yield f"{growth(rate)} on average since boot"
    if sample.vitals and sample.vitals.percpu_kib:
        yield f"the kernel's per-CPU memory is {size(sample.vitals.percpu_kib * 1024)}"
    if memcgs.parents:
        yield "they sit under " + series([f"{path} ({count:,})" for path, count in memcgs.parents])
    for maker in makers[:4]:
        counts = f"{maker.leaked} left a lasting rise that no rival explains, {maker.cleared} seen freed"
        yield f"{maker.title}: of {plural(maker.removed, 'removal')}, {counts}"


def memcg_leak(case: Case) -> Iterator[Finding]:
    memcgs = case.sample.memcg
    if memcgs is None:
        return
    named = leakers(case)
    active = [maker for maker in named if not maker.stopped(case.sample.time)]
    severity = _severity(case, memcgs, active)
    if severity is None:
        return
    grown = trend.growth(case.state(MEMCGS).trend)
    suspects = _suspects(case)
    rate = f", {growth(grown.dying_rate)}" if grown else ""
    if active:
        commands = [command for maker in active[:3] for command in stop_commands(maker)] + free_commands(memcgs)
    elif named:
        commands = free_commands(memcgs)
    else:
        commands = [*dict.fromkeys(map(inspect_command, suspects[:3])), "zhtop check --duration 10m --only memcg_leak"]
    yield Finding(
        "memcg_leak",
        "memcgs",
        severity,
        f"{memcgs.dying:,} dying memcgs, {memcgs.live:,} live{rate}: {_source(case, named, active)}",
        memcgs.at,
        memcgs.at,
        tuple(_evidence(case, memcgs, named or suspects)),
        tuple(commands),
        culprit=", ".join(maker.name for maker in active or named),
        size=memcgs.dying,
    )

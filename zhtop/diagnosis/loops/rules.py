"""crash_loop, of a unit or a container."""

from collections.abc import Iterator
from shlex import quote

from zhtop.diagnosis import cadence
from zhtop.diagnosis.case import Case
from zhtop.diagnosis.loops.tracker import LOOPS
from zhtop.diagnosis.memcgs.ledger import Maker
from zhtop.diagnosis.memcgs.rules import inspect_command, leakers
from zhtop.diagnosis.memcgs.tracker import MEMCGS
from zhtop.diagnosis.tracker import Knowledge
from zhtop.model.events import INFO, WARNING
from zhtop.model.findings import Finding
from zhtop.model.text import plural

_CLOSES_AFTER = 60.0
_WINDOW = 1800.0


def recreated(known: Knowledge) -> list[Maker]:
    """Containers and bare cgroups that came back after a removal. Units have systemd's own count."""
    makers = known.state(MEMCGS).ledger.makers.values()
    return [maker for maker in makers if maker.recreated and not maker.nested and maker.owner.kind != "unit"]


def _units(case: Case) -> Iterator[Finding]:
    now, enough = case.sample.time, case.limits.loop_restarts
    for unit in case.sample.units.troubled if case.sample.units else ():
        times = [time for time in case.state(LOOPS).restarts.get(unit.name, ()) if case.recent(time, _WINDOW)]
        # systemd's total has no times, so at start it counts only while the unit is between tries.
        between_tries = "auto-restart" in unit.sub
        repeating = len(times) >= enough or (bool(times) and (unit.restarts or 0) >= 3 * enough)
        going = bool(times) and case.recent(times[-1], cadence.quiet_after(times, _CLOSES_AFTER))
        if not ((repeating and going) or (between_tries and (unit.restarts or 0) >= enough)):
            continue
        last = times[-1] if times else now
        name = quote(unit.name)
        facts = (
            f"{plural(unit.restarts or len(times), 'restart')}",
            cadence.every(times),
            unit.exit and f"last exit {unit.exit}",
        )
        yield Finding(
            "crash_loop",
            unit.name,
            WARNING,
            f"{unit.name} is crash-looping: {', '.join(filter(None, facts))}",
            last,
            last,
            (
                f"systemd: {unit.active} ({unit.sub}), last failure: {unit.result or 'not seen'}",
                f"restarts seen at {', '.join(map(case.clock, times[-5:]))}"
                if times
                else "it is waiting for its next try",
            ),
            (f"journalctl -n 50 {quote('--unit=' + unit.name)}", f"systemctl status -- {name}"),
            culprit=unit.name,
        )


def _containers(case: Case) -> Iterator[Finding]:
    for maker in recreated(case.known):
        closes = cadence.quiet_after(maker.starts, _CLOSES_AFTER)
        if maker.recreated < case.limits.loop_restarts or not case.recent(maker.last, closes):
            continue
        # A tenant's pod is the tenant's business, and nameless cgroups may be different jobs, unless they leak.
        ours = maker.owner.kind == "container" and maker.name != "*"
        leaks = maker in leakers(case)
        title = maker.title if maker.owner.kind != "pod" else f"pod {maker.owner.label}"
        verb = "are" if maker.name == "*" or maker.owner.kind == "cgroup" else "is"
        often = cadence.every(maker.starts)
        yield Finding(
            "crash_loop",
            maker.name,
            WARNING if ours or leaks else INFO,
            f"{title} {verb} recreated {often}" + (", and each try leaks a memcg" if leaks else ""),
            maker.last,
            maker.last,
            (
                f"its cgroup was made {plural(maker.made, 'time')} and removed {plural(maker.removed, 'time')}",
                f"made at {', '.join(map(case.clock, maker.starts[-5:]))}",
            ),
            (inspect_command(maker),),
            culprit=maker.name,
        )


def crash_loop(case: Case) -> Iterator[Finding]:
    yield from _units(case)
    yield from _containers(case)

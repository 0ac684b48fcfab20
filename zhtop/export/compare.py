"""What differs between two recordings, the most telling first."""

from collections.abc import Iterator
from typing import NamedTuple

from zhtop.diagnosis import cadence
from zhtop.diagnosis.loops.rules import recreated
from zhtop.diagnosis.loops.tracker import LOOPS
from zhtop.diagnosis.memcgs import trend
from zhtop.diagnosis.memcgs.tracker import MEMCGS
from zhtop.diagnosis.tracker import Moment
from zhtop.diagnosis.verdict import Verdict
from zhtop.export.review import Review
from zhtop.model.events import SEVERITIES, WARNING
from zhtop.model.findings import Finding, Thresholds
from zhtop.model.text import UNKNOWN, duration, growth, number, plural

ABSENT = "-"


class Difference(NamedTuple):
    what: str
    a: str
    b: str


def _loops(findings: list[Finding], last: Moment) -> Iterator[tuple[str, str]]:
    looping = {finding.subject for finding in findings if finding.kind == "crash_loop"}
    for unit in last.sample.units.troubled if last.sample.units else ():
        if unit.name in looping:
            often = cadence.every(last.state(LOOPS).restarts.get(unit.name, ()))
            yield f"unit {unit.name}", f"looping: {plural(unit.restarts or 0, 'restart')} {often}".strip()
    for maker in recreated(last.known):
        if maker.name in looping:
            yield maker.title, f"looping: recreated {cadence.every(maker.starts)}"


class Side(Review):
    def __init__(self, limits: Thresholds) -> None:
        super().__init__(limits)
        self.loops: dict[str, str] = {}

    def add(self, moment: Moment) -> Verdict:
        verdict = super().add(moment)
        self.loops.update(_loops(verdict.findings, moment))
        return verdict


def _sections(review: Side) -> list[tuple[dict[str, str], str]]:
    """Each section's facts, and what to show for one that only the other recording has."""
    last = review.last
    assert last
    sample = last.sample
    host = last.sample.host
    grown = trend.growth(last.state(MEMCGS).trend)
    findings = [finding for finding in review.verdict().findings if finding.kind != "crash_loop"]
    graded = {f"finding {f.kind} {f.subject}": SEVERITIES[f.severity] for f in findings if f.severity >= WARNING}
    worst = review.longest_spike
    watched = "cpus" in review.read
    longest = f"{duration(worst.seconds)}, {worst.who} {worst.function}".strip() if worst else "none"
    figures = {
        "dying memcgs": number(sample.memcg.dying if sample.memcg else None),
        "dying memcg growth": growth(grown.dying_rate if grown else None),
        "live memcgs": number(sample.memcg.live if sample.memcg else None),
        "spikes": number(review.spikes if watched else None),
        "longest spike": longest if watched else UNKNOWN,
    }
    identity = {
        "kernel": host.kernel or UNKNOWN,
        "image": host.image or UNKNOWN,
        "instance type": host.instance_type or UNKNOWN,
        "cores": number(len(sample.cpus.online()) if sample.cpus else None),
        "cgroups": sample.memcg.method.partition(":")[0] if sample.memcg else UNKNOWN,
    }
    drivers = (
        {f"driver of {n.name}": f"{n.driver} {n.version}".strip() for n in sample.nics.devices} if sample.nics else {}
    )
    units = {f"unit {name}": "running" for name in host.services}
    without_units = ABSENT if sample.units else UNKNOWN
    return [
        (review.loops, without_units),
        (graded, ABSENT),
        (identity, UNKNOWN),
        (drivers, ABSENT if sample.nics else UNKNOWN),
        (units, without_units),
        (figures, UNKNOWN),
    ]


def differences(a: Side, b: Side) -> list[Difference]:
    sections = _sections(a), _sections(b)
    # A unit that loops on one host may simply be running on the other.
    known = [{what: value for facts, _ in reversed(side) for what, value in facts.items()} for side in sections]
    found: dict[str, Difference] = {}
    for (facts_a, absent_a), (facts_b, absent_b) in zip(*sections):
        for what in facts_a | facts_b:
            found.setdefault(what, Difference(what, known[0].get(what, absent_a), known[1].get(what, absent_b)))
    return [difference for difference in found.values() if difference.a != difference.b]

"""Runs the rules and ranks what they find."""

from collections.abc import Callable
from itertools import chain
from typing import NamedTuple

from zhtop.diagnosis import story
from zhtop.diagnosis.case import Case
from zhtop.diagnosis.rules import FINDING_KINDS
from zhtop.diagnosis.tracker import Moment
from zhtop.model.events import WARNING
from zhtop.model.faults import Contained
from zhtop.model.findings import Finding, Story, Thresholds
from zhtop.model.sample import Sample
from zhtop.model.sources import SOURCES
from zhtop.model.times import clock

_PLACES = {kind: place for place, kind in enumerate(FINDING_KINDS)}


class Verdict(NamedTuple):
    findings: list[Finding]
    story: Story | None


def rank(finding: Finding) -> tuple[int, int, float]:
    return -finding.severity, _PLACES[finding.kind], -finding.time


def _failure(name: str, problem: str, now: float) -> Finding:
    """A bug in one rule must not hide the other findings, nor pass for a clean bill of health."""
    return Finding("internal_error", name, WARNING, f"zhtop's {name} rule failed: {problem}", now, now)


def diagnose(
    moment: Moment, limits: Thresholds, since: float | None = None, clock_at: Callable[[float], Sample] | None = None
) -> Verdict:
    case = Case(moment.sample, moment.known, limits, since, clock_at)
    findings: list[Finding] = []
    failed: list[Finding] = []
    for rule in chain.from_iterable(FINDING_KINDS.values()):
        with Contained(f"the {rule.__name__} rule") as fault:
            findings += rule(case)
        if fault.problem:
            failed.append(_failure(rule.__name__, fault.problem, moment.sample.time))
    findings.sort(key=rank)
    told = None
    with Contained("the story rule") as fault:
        told = story.tell(case, findings)
    if fault.problem:
        failed.append(_failure("story", fault.problem, moment.sample.time))
    return Verdict(findings + failed, told)


def forgotten(moment: Moment) -> dict[str, str]:
    """The trackers that were rebuilt only in part, or had to start afresh."""
    return {
        f"{name} history": f"nothing is known from before {clock(since, moment.sample)}"
        for name, since in moment.known.incomplete.items()
    }


def not_examined(moment: Moment) -> dict[str, str]:
    unavailable = moment.sample.unavailable.items()
    return {SOURCES[name].covers: reason for name, reason in unavailable if name in SOURCES} | forgotten(moment)

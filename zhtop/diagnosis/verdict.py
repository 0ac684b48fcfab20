"""Runs the rules and ranks what they find."""

from typing import NamedTuple

from zhtop.diagnosis import story
from zhtop.diagnosis.digest import Moment
from zhtop.diagnosis.rules import cores, host, leak, loops, network
from zhtop.diagnosis.rules.case import Case
from zhtop.model.findings import KINDS, Finding, Story, Thresholds
from zhtop.model.sample import SOURCES, Sample

RULES = (
    leak.memcg_leak,
    loops.crash_loop,
    cores.core_spike,
    cores.starvation,
    network.nic_stall,
    network.nic_reset,
    network.nic_allowance,
    network.conntrack,
    host.kernel_stall,
    host.pressure,
    host.pid_exhaustion,
)


class Verdict(NamedTuple):
    findings: list[Finding]
    story: Story | None


def rank(finding: Finding) -> tuple[int, int, float]:
    return -finding.severity, KINDS.index(finding.kind), -finding.time


def diagnose(moment: Moment, limits: Thresholds, since: float | None = None) -> Verdict:
    case = Case(moment.sample, moment.digest, limits, since)
    findings = sorted((finding for rule in RULES for finding in rule(case)), key=rank)
    return Verdict(findings, story.tell(case, findings))


def not_examined(sample: Sample) -> dict[str, str]:
    return {SOURCES[source]: reason for source, reason in sample.unavailable.items() if source in SOURCES}

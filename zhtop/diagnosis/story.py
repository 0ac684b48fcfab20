"""Joins findings into one story where the links are there: loop, leak, reader, core, queue, reset."""

from zhtop.diagnosis.case import Case
from zhtop.diagnosis.cpu.causes import BY_NAME, MEMCG_CAUSES
from zhtop.diagnosis.cpu.rules import open_spikes, spike_sentence
from zhtop.diagnosis.log.tracker import LOG
from zhtop.diagnosis.memcgs.rules import leakers
from zhtop.model.events import WARNING
from zhtop.model.findings import Finding, Link, Story
from zhtop.model.text import duration, series


def _cause(case: Case, leak: Finding, findings: list[Finding]) -> tuple[str, list[Link]]:
    assert case.sample.memcg
    dying = f"{case.sample.memcg.dying:,} dying memcgs"
    named = leakers(case)
    loops = [f for f in findings if f.kind == "crash_loop" and f.subject in [maker.name for maker in named]]
    links = [*(Link(loop.summary, True) for loop in loops[:2]), Link(leak.summary, True)]
    if not named:
        return f"{dying} have piled up", links
    return f"{series([maker.title for maker in named], 2)} leaked {dying}", links


def tell(case: Case, findings: list[Finding]) -> Story | None:
    spikes = (group.current for group in open_spikes(case))
    spike = max(spikes, key=lambda spike: (spike.severity(case.limits), spike.seconds), default=None)
    if spike is None or spike.severity(case.limits) < WARNING:
        return None
    own = next(f for f in findings if f.kind == "core_spike" and (f.cpu, f.time) == (spike.cpu, spike.start))
    # Many dying memcgs beside a spike are a coincidence unless the stack goes through them.
    leak = next((f for f in findings if f.kind == "memcg_leak" and f.severity and spike.cause in MEMCG_CAUSES), None)
    starved = next((f for f in findings if f.kind == "starvation" and f.cpu == spike.cpu and spike.waited), None)
    nics = [
        f for f in findings if f.kind in ("nic_reset", "nic_stall") and f.cpu == spike.cpu and f.culprit == spike.who
    ]
    if not (leak or starved or nics):
        return None

    clauses = [spike_sentence(spike)]
    links = [Link(own.summary, True)]
    if leak:
        clause, earlier = _cause(case, leak, findings)
        reader = Link(
            f"{spike.who} is the reader, not the leaker: its stack shows it {BY_NAME[spike.cause].doing}", True
        )
        clauses = [clause, f"reading them, {clauses[0]}"]
        links = [*earlier, reader, *links]
    if starved:
        clauses.append(f"{spike.waiter} waited {duration(spike.waited)}")
        links.append(Link(starved.summary, True))
    for finding in sorted(nics, key=lambda finding: finding.kind, reverse=True):
        links.append(Link(finding.summary, bool(starved or spike.silent)))
    if nics:
        worst = min(nics, key=lambda finding: finding.kind)
        entries = (e for e in case.state(LOG).entries if (e.kind, e.subject) == worst.key)
        event = next((e for e in entries if (e.time, e.cpu) == (worst.time, worst.cpu)), None)
        queue = f"queue {event.queue}" if event and event.queue is not None else "a queue"
        outcome = "starved and the NIC was reset" if worst.kind == "nic_reset" else "stalled"
        clauses.append(f"{worst.subject} {queue} {outcome}")
    severity = max(finding.severity for finding in (own, leak, starved, *nics) if finding)
    remedy = (leak or own).commands
    return Story(severity, "; ".join(clauses), tuple(links), remedy, spike.start, spike.cpu, spike.seconds)

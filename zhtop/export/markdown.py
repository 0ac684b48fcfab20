"""The report as Markdown."""

from collections.abc import Iterator

from zhtop.export.markdown_parts import code, table, text
from zhtop.export.plain import link_lines
from zhtop.export.postmortem import Postmortem
from zhtop.export.sections import SECTIONS, facts
from zhtop.model.events import SEVERITIES


def render(report: Postmortem) -> Iterator[str]:
    yield f"# zhtop report: {text(report.last.host.name)}\n"
    if story := report.verdict.story:
        yield f"**{SEVERITIES[story.severity].capitalize()}:** {text(story.summary)}.\n"
        yield from map(text, link_lines(story, "({})"))
    yield from table(("Host", ""), facts(report))
    yield from (f"The recording is {text(loss)}.\n" for loss in report.losses)
    yield "## Findings\n"
    if not report.verdict.findings:
        yield "None.\n"
    for finding in report.verdict.findings:
        yield f"### {SEVERITIES[finding.severity]} {finding.kind}: {text(finding.summary)}\n"
        yield from (f"- {text(line)}" for line in finding.evidence)
        yield from ("", "Next:", *code(finding.commands))
    if report.unexamined:
        yield from table(("Not examined", "Why"), report.unexamined.items())
    for section in SECTIONS:
        yield from section.markdown(report)
    if report.events:
        yield from ("## Events", *table(("Time", "Severity", "Event"), report.events))
    if report.notes:
        yield from ("## Notes", *table(("Time", "Note"), report.notes))

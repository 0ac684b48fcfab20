"""The report as one HTML page that loads nothing and runs no script."""

from collections.abc import Iterable, Iterator

from zhtop.export.html_parts import table, text
from zhtop.export.plain import link_lines
from zhtop.export.postmortem import Postmortem
from zhtop.export.sections import SECTIONS, facts
from zhtop.model.events import SEVERITIES

_STYLE = """
body{background:#0e1117;color:#d7dde8;font:15px/1.5 system-ui,sans-serif;max-width:1100px;margin:2em auto;padding:0 1em}
h1,h2{font-weight:600}h2{margin-top:1.8em;border-bottom:1px solid #39425a}h3{font-size:1em;margin:0}
section{background:#161b27;border-left:4px solid #6cc7ff;padding:.8em 1em;margin:1em 0;overflow-wrap:anywhere}
section.warning{border-color:#ffc45c}section.critical{border-color:#ff6b6b}ul{margin:.5em 0}
h1+section ul{list-style:none;padding:0}
pre{background:#0e1117;padding:.6em;margin:.5em 0 0;white-space:pre-wrap;color:#7fd88f}
td{padding:.1em 1.2em .1em 0;vertical-align:top;overflow-wrap:anywhere}
td:not(:last-child){color:#8b95a9;white-space:nowrap}
svg{width:100%}text{font:12px monospace;fill:#8b95a9}.flame text{fill:#14100c;pointer-events:none}
"""


def _card(severity: int, title: str, lines: Iterable[str], commands: Iterable[str]) -> str:
    name = SEVERITIES[severity]
    items = "".join(f"<li>{text(line)}</li>" for line in lines)
    script = "\n".join(map(text, commands))
    return f'<section class="{name}"><h3>{name}: {text(title)}</h3><ul>{items}</ul><pre>{script}</pre></section>'


def render(report: Postmortem) -> Iterator[str]:
    title = f"zhtop report: {text(report.last.host.name)}"
    yield '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    yield """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""
    yield f"<title>{title}</title><style>{_STYLE}</style><h1>{title}</h1>"
    if story := report.verdict.story:
        yield _card(story.severity, story.summary, link_lines(story), story.remedy)
    yield from (f"<p>The recording is {text(loss)}.</p>" for loss in report.losses)
    yield table("Host", facts(report))
    yield from (section.html(report) for section in SECTIONS)
    yield "<h2>Findings</h2>" + ("" if report.verdict.findings else "<p>None.</p>")
    yield from (_card(f.severity, f.summary, f.evidence, f.commands) for f in report.verdict.findings)
    yield table("Not examined", report.unexamined.items())
    yield table("Events", report.events)
    yield table("Notes", report.notes)
    yield "</html>"

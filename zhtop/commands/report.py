"""zhtop report"""

from argparse import Namespace
from collections.abc import Iterator

from zhtop.commands.moments import played
from zhtop.commands.output import write_lines
from zhtop.export import markdown, page, postmortem
from zhtop.model.base import UserError
from zhtop.settings import Settings
from zhtop.timeline.recording import Recording

_OTHER_FORMATS = (".pdf", ".doc", ".docx", ".odt", ".xlsx", ".csv", ".json", ".png", ".svg", ".zht")


def _format_of(path: str) -> str:
    if path.lower().endswith(_OTHER_FORMATS):
        raise UserError(f"{path}: a report is Markdown or HTML; name it .md or .html, or give --format")
    return "html" if path.lower().endswith((".html", ".htm")) else "markdown"


def run(options: Namespace, config: Settings) -> int:
    as_page = (options.format or _format_of(options.output)) == "html"
    recording = Recording(options.file)

    def lines() -> Iterator[str]:
        report = postmortem.gather(recording, played(recording), config.thresholds)
        yield from (page if as_page else markdown).render(report)

    write_lines(options.output, lines())
    return 0

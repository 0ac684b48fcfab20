"""Findings: the lines at the top of the overview, their list, and one in full."""

from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING

from zhtop.diagnosis.verdict import not_examined
from zhtop.export import plain
from zhtop.model.events import SEVERITIES
from zhtop.model.findings import Finding, Story
from zhtop.model.text import plural
from zhtop.ui.canvas import Rect, Span
from zhtop.ui.frame import SEVERITY_STYLES, Frame, wrap
from zhtop.ui.panes.text import Scrolling
from zhtop.ui.table import Column, Table

if TYPE_CHECKING:
    from zhtop.ui.controller import Controller

Entry = Finding | Story
_BADGES = (" i ", " ! ", "!!!")
# The view that shows more of each kind that is not about one core.
_VIEWS = {
    "memcg_leak": "2",
    "crash_loop": "3",
    "nic_reset": "4",
    "nic_stall": "4",
    "nic_allowance": "4",
    "pid_exhaustion": "8",
}


def badge(severity: int) -> Span:
    return _BADGES[severity], f"*ink/{SEVERITY_STYLES[severity]}"


def _entries(frame: Frame) -> list[Entry]:
    findings, story = frame.verdict
    return [*([story] if story else []), *findings]


def _all_clear(frame: Frame) -> str:
    missing = not_examined(frame.moment)
    return f"No findings. Not examined: {', '.join(missing)} (6 says why)" if missing else "No findings."


class FindingList(Table[Entry]):
    hint = "go there"

    def title(self, frame: Frame) -> str:
        return "findings"

    def note(self, frame: Frame) -> Sequence[Span]:
        return [(plural(len(frame.verdict.findings), "open finding"), "dim")]

    def identity(self, row: Entry) -> Hashable:
        return row.key if isinstance(row, Finding) else "story"

    def open(self, row: Entry, ui: Controller) -> None:
        if row.cpu is not None:
            ui.open_time(row.time, row.cpu)
        else:
            ui.show(_VIEWS.get(row.kind if isinstance(row, Finding) else "", "5"))

    def selection_text(self) -> str | None:
        row = self.selected
        if isinstance(row, Story):
            return "\n".join((*plain.story_lines(row), *(f"    {command}" for command in row.remedy)))
        return "\n".join(plain.finding_lines(row)) if row else None

    def draw(self, frame: Frame, area: Rect) -> None:
        columns = (
            Column("", 3, lambda row: badge(row.severity)),
            Column("", 14, lambda row: (row.kind if isinstance(row, Finding) else "the story", "dim"), drop=1),
            Column("", 10, lambda row: (row.summary, "*text" if isinstance(row, Story) else "text"), grow=1),
        )
        self.table(frame, area, columns, _entries(frame), _all_clear(frame))


class Banner(FindingList):
    """The same list with no box. Until it has the focus, the first entry may take two lines."""

    boxed = False

    def draw(self, frame: Frame, area: Rect) -> None:
        entries, canvas = _entries(frame), frame.canvas
        area = Rect(area.x + 1, area.y, area.width - 2, area.height)
        if not entries:
            frame.say(area.left(canvas.put(area.x, area.y, " ✓ ", "*ink/good"))[1], _all_clear(frame))
        elif self.focused:
            super().draw(frame, area)
        else:
            for index, entry in enumerate(entries):
                if not area.height:
                    break
                most = 1 if index else max(min(area.height - (len(entries) > 1 and area.height > 2), 3), 1)
                more = f" +{len(entries) - index - 1}" if area.height <= most and index + 1 < len(entries) else ""
                text = Rect(area.x + 4, area.y, max(area.width - 4 - len(more), 1), most)
                canvas.put(area.x, area.y, *badge(entry.severity))
                used = frame.say(text, entry.summary, "*text" if index == 0 and entry.severity else "text").y - area.y
                canvas.put(area.right - len(more), area.y + used - 1, more, "dim")
                area = area.top(used)[1]


class FindingDetail(Scrolling):
    def __init__(self, chosen: Callable[[Frame], Entry | None]) -> None:
        super().__init__()
        self._chosen = chosen

    def title(self, frame: Frame) -> str:
        row = self._chosen(frame)
        return "evidence" if row is None else f"{SEVERITIES[row.severity]}: evidence and next steps"

    def note(self, frame: Frame) -> Sequence[Span]:
        return [("Tab, then arrows, to scroll", "dim")] * (self.overflows and not self.focused)

    def draw(self, frame: Frame, area: Rect) -> None:
        row, width = self._chosen(frame), area.width
        missing = [f"{what}: {why}" for what, why in not_examined(frame.moment).items()]
        sections = [_section("not examined", missing, "dim", "· ", width)]
        if row:
            summary = [[(part, f"*{SEVERITY_STYLES[row.severity]}")] for part in wrap(row.summary, width)]
            if isinstance(row, Story):
                why, commands = _section("cause first", plain.link_lines(row), "text", "  ", width), row.remedy
            else:
                why, commands = _section("evidence", row.evidence, "text", "· ", width), row.commands
            steps = _section("next (zhtop runs none of these)", commands, "good", "$ ", width)
            fits = len(summary) + len(why) + len(steps) + 2 <= area.height
            sections = [summary, *((why, steps) if fits else (steps, why)), *sections]
        gap: list[list[Span]] = [[]] * (area.height > 10)
        lines = [line for section in sections if section for line in (*gap, *section)][len(gap) :]
        frame.lines(area, [lines[number] for number in self.scroll(frame, area, len(lines))])


def _section(heading: str, items: Sequence[str], style: str, bullet: str, width: int) -> list[list[Span]]:
    lines: list[list[Span]] = [[(heading, "*dim")]] if items else []
    for item in items:
        comment = item.startswith("#")
        for index, part in enumerate(wrap(item, width - 2)):
            lines.append([("  " if index or comment else bullet, "dim"), (part, "dim" if comment else style)])
    return lines

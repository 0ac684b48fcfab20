"""Findings: the lines at the top of the overview, their list, and one in full."""

from collections.abc import Callable, Hashable, Sequence

from zhtop.diagnosis.verdict import not_examined
from zhtop.export import plain
from zhtop.model.events import SEVERITIES
from zhtop.model.findings import Finding, Story
from zhtop.model.text import plural
from zhtop.ui.kit.canvas import Rect, Span
from zhtop.ui.kit.requests import OpenCoreAt, Request, ShowFinding
from zhtop.ui.kit.scene import SEVERITY_STYLES, Scene, wrap
from zhtop.ui.kit.table import Column, Table
from zhtop.ui.kit.text_panes import Scrolling

Entry = Finding | Story
_BADGES = (" i ", " ! ", "!!!")


def badge(severity: int) -> Span:
    return _BADGES[severity], f"*ink/{SEVERITY_STYLES[severity]}"


def _entries(scene: Scene) -> list[Entry]:
    findings, story = scene.verdict
    return [*([story] if story else []), *findings]


def _all_clear(scene: Scene) -> str:
    missing = not_examined(scene.moment)
    return f"No findings. Not examined: {', '.join(missing)} (6 says why)" if missing else "No findings."


class FindingList(Table[Entry]):
    hint = "go there"

    def title(self, scene: Scene) -> str:
        return "findings"

    def note(self, scene: Scene) -> Sequence[Span]:
        return [(plural(len(scene.verdict.findings), "open finding"), "dim")]

    def identity(self, row: Entry) -> Hashable:
        return row.key if isinstance(row, Finding) else "story"

    def open(self, row: Entry) -> Request:
        if row.cpu is not None:
            return OpenCoreAt(row.cpu, row.time)
        return ShowFinding(row.kind if isinstance(row, Finding) else "")

    def selection_text(self) -> str | None:
        row = self.selected
        if isinstance(row, Story):
            return "\n".join((*plain.story_lines(row), *(f"    {command}" for command in row.remedy)))
        return "\n".join(plain.finding_lines(row)) if row else None

    def draw(self, scene: Scene, area: Rect) -> None:
        columns = (
            Column("", 3, lambda row: badge(row.severity)),
            Column("", 14, lambda row: (row.kind if isinstance(row, Finding) else "the story", "dim"), drop=1),
            Column("", 10, lambda row: (row.summary, "*text" if isinstance(row, Story) else "text"), grow=1),
        )
        self.table(scene, area, columns, _entries(scene), _all_clear(scene))


class Banner(FindingList):
    """The same list with no box. Until it has the focus, the first entry may take two lines."""

    boxed = False

    def draw(self, scene: Scene, area: Rect) -> None:
        entries = _entries(scene)
        canvas = scene.canvas
        area = Rect(area.x + 1, area.y, area.width - 2, area.height)
        if not entries:
            scene.say(area.left(canvas.put(area.x, area.y, " ✓ ", "*ink/good"))[1], _all_clear(scene))
        elif self.focused:
            super().draw(scene, area)
        else:
            for index, entry in enumerate(entries):
                if not area.height:
                    break
                most = 1 if index else max(min(area.height - (len(entries) > 1 and area.height > 2), 3), 1)
                more = f" +{len(entries) - index - 1}" if area.height <= most and index + 1 < len(entries) else ""
                text = Rect(area.x + 4, area.y, max(area.width - 4 - len(more), 1), most)
                canvas.put(area.x, area.y, *badge(entry.severity))
                used = scene.say(text, entry.summary, "*text" if index == 0 and entry.severity else "text").y - area.y
                canvas.put(area.right - len(more), area.y + used - 1, more, "dim")
                area = area.top(used)[1]


class FindingDetail(Scrolling):
    def __init__(self, chosen: Callable[[Scene], Entry | None]) -> None:
        super().__init__()
        self._chosen = chosen

    def title(self, scene: Scene) -> str:
        row = self._chosen(scene)
        return "evidence" if row is None else f"{SEVERITIES[row.severity]}: evidence and next steps"

    def note(self, scene: Scene) -> Sequence[Span]:
        return [("Tab, then arrows, to scroll", "dim")] if self.overflows and not self.focused else []

    def draw(self, scene: Scene, area: Rect) -> None:
        row = self._chosen(scene)
        width = area.width
        missing = [f"{what}: {why}" for what, why in not_examined(scene.moment).items()]
        sections = [_section("not examined", missing, "dim", "· ", width)]
        if row:
            summary = [[(part, f"*{SEVERITY_STYLES[row.severity]}")] for part in wrap(row.summary, width)]
            if isinstance(row, Story):
                why = _section("cause first", plain.link_lines(row), "text", "  ", width)
                commands = row.remedy
            else:
                why = _section("evidence", row.evidence, "text", "· ", width)
                commands = row.commands
            steps = _section("next (zhtop runs none of these)", commands, "good", "$ ", width)
            fits = len(summary) + len(why) + len(steps) + 2 <= area.height
            sections = [summary, *((why, steps) if fits else (steps, why)), *sections]
        gap: list[list[Span]] = [[]] if area.height > 10 else []
        lines = [line for section in sections if section for line in (*gap, *section)][len(gap) :]
        scene.lines(area, [lines[number] for number in self.scroll(scene, area, len(lines))])


def _section(heading: str, items: Sequence[str], style: str, bullet: str, width: int) -> list[list[Span]]:
    lines: list[list[Span]] = [[(heading, "*dim")]] if items else []
    for item in items:
        comment = item.startswith("#")
        for index, part in enumerate(wrap(item, width - 2)):
            lines.append([("  " if index or comment else bullet, "dim"), (part, "dim" if comment else style)])
    return lines

"""Gathers the findings of a stretch of time: each as it was at its worst."""

from collections.abc import Collection

from zhtop.diagnosis.digest import Moment
from zhtop.diagnosis.verdict import Verdict, diagnose, not_examined, rank
from zhtop.model.findings import Finding, Story, Thresholds

_MOST_FINDINGS = 500


class Review:
    def __init__(self, limits: Thresholds, since: float | None = None, only: Collection[str] = ()) -> None:
        self._limits, self._since, self._only = limits, since, only
        self._findings: dict[tuple[str, str], Finding] = {}
        self._story: Story | None = None
        self.first: Moment | None = None
        self.last: Moment | None = None
        self.unexamined: dict[str, str] = {}  # missing the whole time
        self.read: set[str] = set()  # which of CPU time and memcgs were ever read

    def add(self, moment: Moment) -> None:
        sample, verdict = moment.sample, diagnose(moment, self._limits, self._since)
        missing = not_examined(sample)
        self.unexamined = {what: why for what, why in missing.items() if self.first is None or what in self.unexamined}
        self.first, self.last = self.first or moment, moment
        self.read.update(name for name in ("cpus", "memcg") if getattr(sample, name))
        for finding in verdict.findings:
            old = self._findings.get(finding.key)
            wanted = (not self._only or finding.kind in self._only) and finding.last >= (self._since or float("-inf"))
            # A later word has more evidence, unless it has lost its culprit.
            if wanted and (old is None or _weight(finding) >= _weight(old)):
                self._findings[finding.key] = finding
        if len(self._findings) > 2 * _MOST_FINDINGS:
            self._findings = {finding.key: finding for finding in self.verdict().findings[:_MOST_FINDINGS]}
        story, old_story = verdict.story, self._story
        recent = story and any(f.kind == "core_spike" and f.key in self._findings for f in verdict.findings)
        if story and recent and not self._only and (old_story is None or _fullness(story) >= _fullness(old_story)):
            self._story = story

    def verdict(self) -> Verdict:
        return Verdict(sorted(self._findings.values(), key=rank), self._story)


def _weight(finding: Finding) -> tuple[int, bool]:
    return finding.severity, bool(finding.culprit)


def _fullness(story: Story) -> tuple[int, int]:
    return story.severity, len(story.links)

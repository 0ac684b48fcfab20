"""Gathers the findings of a stretch of time: each as it was at its worst."""

from bisect import bisect_left
from collections.abc import Collection
from math import inf

from msgspec.structs import replace

from zhtop.diagnosis.cpu.spikes import Spike
from zhtop.diagnosis.cpu.tracker import CPU
from zhtop.diagnosis.tracker import Moment
from zhtop.diagnosis.verdict import Verdict, diagnose, not_examined, rank
from zhtop.model.findings import Finding, Story, Thresholds
from zhtop.model.sample import Sample

_MOST_FINDINGS = 500
_MOST_CLOCKS = 1000
_AS_LARGE = 0.98


class _Worst[T: (Finding, Story)]:
    """A later word has more evidence, so it counts unless it is lighter, or as heavy and clearly smaller."""

    def __init__(self, word: T, weight: tuple[int, int]) -> None:
        self.word: T = word
        self._weight = weight
        self._peak = word.size

    def offer(self, word: T, weight: tuple[int, int]) -> None:
        if weight > self._weight:
            self.word = word
            self._weight = weight
            self._peak = word.size
        elif weight == self._weight and word.size >= _AS_LARGE * self._peak:
            self.word = word
            self._peak = max(self._peak, word.size)


class Review:
    def __init__(self, limits: Thresholds, since: float | None = None, only: Collection[str] = ()) -> None:
        self._limits = limits
        self._since = since
        self._only = only
        self._from = -inf if since is None else since
        self._findings: dict[tuple[str, str], _Worst[Finding]] = {}
        self._story: _Worst[Story] | None = None
        self._clocks: list[Sample] = []  # the last sample before each step of the wall clock
        self.first: Moment | None = None
        self.last: Moment | None = None
        self.unexamined: dict[str, str] = {}  # missing the whole time
        self.read: set[str] = set()  # which of CPU time, memcgs and waits were ever read
        self.spikes = 0
        self.longest_spike: Spike | None = None
        self.longest_wait: float = 0

    def add(self, moment: Moment) -> Verdict:
        sample = moment.sample
        missing = not_examined(moment)
        self.unexamined = {what: why for what, why in missing.items() if self.first is None or what in self.unexamined}
        self.read.update(name for name in ("cpus", "memcg", "waits") if getattr(sample, name))
        if self.last and self.last.sample.skew != sample.skew and len(self._clocks) < _MOST_CLOCKS:
            self._clocks.append(Sample(self.last.sample.time, 0, skew=self.last.sample.skew, host=sample.host))
        self._count_spikes(moment)
        self.first = self.first or moment
        self.last = moment
        verdict = diagnose(moment, self._limits, self._since, self.clock_at)
        for finding in verdict.findings:
            if (not self._only or finding.kind in self._only) and finding.last >= self._from:
                self._keep(finding)
        if len(self._findings) > 2 * _MOST_FINDINGS:
            self._findings = {f.key: self._findings[f.key] for f in self.verdict().findings[:_MOST_FINDINGS]}
        story = verdict.story
        if story and not self._only and any(f.kind == "core_spike" and f.last >= self._from for f in verdict.findings):
            fullness = story.severity, len(story.links)
            self._story = self._story or _Worst(story, fullness)
            self._story.offer(story, fullness)
        return verdict

    def _keep(self, finding: Finding) -> None:
        weight = finding.severity, bool(finding.culprit)
        kept = self._findings.get(finding.key) or self._findings.setdefault(finding.key, _Worst(finding, weight))
        kept.offer(finding, weight)
        if finding.last > kept.word.last:
            kept.word = replace(kept.word, last=finding.last)

    def _count_spikes(self, moment: Moment) -> None:
        """From each state, since one forgets after an hour, and begins anew when zhtop does."""
        state = moment.state(CPU)
        counted = 0
        if self.last and (moment.known.began or 0) <= (self.last.known.began or 0):
            counted = self.last.state(CPU).spikes.total
        self.spikes += max(state.spikes.total - counted, 0)
        for spike in (spike for group in state.spikes.groups for spike in (group.worst, group.latest)):
            if spike.end >= self._from and (not self.longest_spike or spike.seconds >= self.longest_spike.seconds):
                self.longest_spike = spike
        for wait in (wait for core in state.starvations for wait in (core.worst, core.latest)):
            if wait.end >= self._from:
                self.longest_wait = max(self.longest_wait, wait.seconds)

    def clock_at(self, time: float) -> Sample:
        """A sample by which to give that time as the host's clock had it then."""
        assert self.last
        index = bisect_left(self._clocks, time, key=lambda sample: sample.time)
        return self._clocks[index] if index < len(self._clocks) else self.last.sample

    def verdict(self) -> Verdict:
        findings = sorted((kept.word for kept in self._findings.values()), key=rank)
        return Verdict(findings, self._story.word if self._story else None)

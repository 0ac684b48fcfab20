"""One thread: who it is, and its history."""

from collections.abc import Iterator, Sequence
from time import monotonic
from typing import NamedTuple

from zhtop.diagnosis.cpu.usage import Share
from zhtop.diagnosis.tracker import Moment
from zhtop.model.profile import Profile, Task
from zhtop.model.text import UNKNOWN, number, percent, ranges
from zhtop.timeline.columns import covered
from zhtop.ui.cpu.span_usage import span_note, usage_of
from zhtop.ui.kit.canvas import Rect, Span
from zhtop.ui.kit.pane import Pane
from zhtop.ui.kit.plot import LABEL_WIDTH, draw_plot
from zhtop.ui.kit.scene import Scene

_LONGEST_HISTORY = 3600


def is_same(a: Task, b: Task) -> bool:
    return (
        (a.tid, a.pid) == (b.tid, b.pid)
        and (bool(a.tid) or a.comm == b.comm)
        and (a.started == b.started or not a.started or not b.started)
    )


def shares_of(task: Task, scene: Scene) -> list[Share]:
    return [share for other, share in usage_of(scene, None).shares.items() if is_same(task, other)]


class ThreadFacts(Pane):
    focusable = False

    def __init__(self, task: Task) -> None:
        self._task = task

    def title(self, scene: Scene) -> str:
        return self._task.comm

    def note(self, scene: Scene) -> Sequence[Span]:
        return span_note(scene, usage_of(scene, None))

    def draw(self, scene: Scene, area: Rect) -> None:
        task = self._task
        usage = usage_of(scene, None)
        shares = shares_of(self._task, scene)
        limits = scene.sample.limits.of(task.owner) if scene.sample.limits else None
        user = usage.percent(sum(share.user_time for share in shares))
        kernel = usage.percent(sum(share.kernel_time for share in shares))
        facts = (
            {
                "tid": str(task.tid),
                "pid": str(task.pid),
                "process": task.process or task.comm,
                "policy": task.policy or UNKNOWN,
            },
            {
                task.owner.kind or "owner": task.owner.label or UNKNOWN,
                "CPU weight": number(limits.weight if limits else None),
                "throttled": percent(limits.throttled_percent if limits else None),
            },
            {
                "user": percent(user),
                "kernel": percent(kernel),
                "cores": ranges(set().union(*(s.cpus for s in shares))) or "none",
            },
        )
        lines = [
            [span for name, value in row.items() for span in ((f"{name} ", "dim"), (f"{value}   ", "*text"))]
            for row in facts
        ]
        area = scene.lines(area, lines if task.tid else lines[2:])
        if task.tid:
            detail = scene.detail()
            scene.lines(
                area, [[(line, "text")] for line in detail.lines] or [[(f"command line: {detail.problem}", "dim")]]
            )


class _Use(NamedTuple):
    start: float
    end: float
    user: float
    kernel: float


def _percentages(task: Task, profile: Profile) -> tuple[float, float]:
    user = kernel = 0.0
    for cpu, runs in profile.runs.items():
        for run in runs:
            if run.task.tid == task.tid and is_same(run.task, task):
                scale = 100 * profile.weight(cpu) / (profile.seconds or 1)
                user = user + run.user * scale
                kernel = kernel + run.kernel * scale
    return user, kernel


class ThreadPlot(Pane):
    def __init__(self, task: Task) -> None:
        self._task = task
        self._seen: list[_Use] = []
        self._read = (0.0, 0.0)
        self._rest: tuple[float, Iterator[Moment | None]] | None = None  # what is left to read, up to that time

    def title(self, scene: Scene) -> str:
        return "history"

    def note(self, scene: Scene) -> Sequence[Span]:
        return [("■ kernel  ", "critical"), ("■ user", "panes0")]

    def _load(self, scene: Scene, start: float, end: float) -> None:
        low, high = self._read
        if not low <= start <= high:
            self._seen = []
            high = start
            self._rest = None
        if self._rest is None or self._rest[0] != end:
            self._rest = end, scene.timeline.gradually(high, end)
        self._seen = [use for use in self._seen if use.end > start]
        for moment in self._rest[1]:
            if moment:
                high = moment.sample.time
                if profile := moment.sample.profile:
                    self._seen.append(_Use(moment.sample.start, high, *_percentages(self._task, profile)))
            if monotonic() > scene.deadline:
                scene.unfinished = True
                break
        self._read = start, high

    def draw(self, scene: Scene, area: Rect) -> None:
        axis = scene.axis(max(area.width - LABEL_WIDTH, 1))
        count = len(axis.columns)
        end = max((trace.end for trace in axis.columns if trace), default=scene.sample.time)
        self._load(scene, max(axis.time(0), end - _LONGEST_HISTORY), end)
        users: list[float | None] = [None] * count
        kernels: list[float | None] = [None] * count
        for start, time, user, kernel in self._seen:
            for column in (index - axis.first for index in covered(start, time, axis.zoom)):
                if 0 <= column < count and time <= end:
                    users[column] = max(users[column] or 0, user)
                    kernels[column] = max(kernels[column] or 0, kernel)
        draw_plot(scene, area, axis, [(kernels, "critical"), (users, "panes0")], (0, 100), percent)

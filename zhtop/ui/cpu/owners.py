"""The whole host by pod or unit, container, process or thread."""

from collections.abc import Callable, Hashable, Sequence
from operator import attrgetter
from typing import NamedTuple

from zhtop.diagnosis.cpu.usage import Share, Usage
from zhtop.model.profile import Task
from zhtop.model.text import UNKNOWN, number, percent, ranges
from zhtop.ui.cpu.span_usage import span_note, usage_of
from zhtop.ui.cpu.thread_view import ThreadView
from zhtop.ui.cpu.threads import ShareTable, function_cell, thread_of
from zhtop.ui.kit.canvas import Rect, Span
from zhtop.ui.kit.requests import DONE, Request, Say
from zhtop.ui.kit.scene import Scene
from zhtop.ui.kit.table import Column
from zhtop.ui.kit.view import Open


class Level(NamedTuple):
    title: str
    key: Callable[[Task], Hashable]  # groups tasks
    name: Callable[[Task], str]  # of a task's group
    number: Callable[[Task], int] | None = None


_LEVELS = (
    Level("pods and units", lambda task: (task.owner.kind, task.owner.name), lambda task: task.owner.name or UNKNOWN),
    Level("containers", lambda task: task.owner.label, lambda task: task.owner.label or UNKNOWN),
    Level("processes", lambda task: task.pid or task.comm, lambda task: task.process or task.comm, attrgetter("pid")),
    Level("threads", thread_of, lambda task: task.comm, attrgetter("tid")),
)
_PODS, _, _PROCESSES, _THREADS = _LEVELS


class OwnerTable(ShareTable):
    hint = "look inside"

    def __init__(self) -> None:
        super().__init__()
        self._level = _PODS
        self._within: list[tuple[Level, Task]] = []
        self._grouped: tuple[object, list[Share]] = (None, [])

    def title(self, scene: Scene) -> str:
        return f"by {self._level.title}" + "".join(f" in {level.name(task)}" for level, task in self._within[-1:])

    def note(self, scene: Scene) -> Sequence[Span]:
        return [*span_note(scene, usage_of(scene, None)), ("  H changes the level", "dim")]

    def identity(self, row: Share) -> Hashable:
        return self._level.key(row.task)

    def open(self, row: Share) -> Request:
        if self._level is _THREADS:
            return Open(ThreadView(row.task))
        self._within.append((self._level, row.task))
        self._level = _THREADS if self._level is _PROCESSES else _PROCESSES
        self.choose(0)
        return DONE

    def act(self, action: str) -> Request | None:
        if action == "level":
            self._level = _LEVELS[(_LEVELS.index(self._level) + 1) % len(_LEVELS)]
            self._within = []
            return Say(f"by {self._level.title}")
        if action == "back" and self._within and not self.filter:
            self._level = self._within.pop()[0]
            return DONE
        return super().act(action)

    def _group_of(self, task: Task) -> Hashable:
        inside = all(level.key(task) == level.key(opened) for level, opened in self._within)
        return self._level.key(task) if inside else None

    def _rows_of(self, usage: Usage) -> list[Share]:
        state = usage, usage.seconds, self._level, len(self._within)
        if state != self._grouped[0]:
            rows = [share for name, share in usage.grouped(self._group_of).items() if name is not None]
            self._grouped = state, sorted(rows, key=lambda share: -share.time)
        return self._grouped[1]

    def _about(self) -> Column:
        if id_of := self._level.number:
            return Column(
                "id      owner",
                24,
                lambda s: (f"{id_of(s.task) or '':<7} {s.task.owner.label}", "panes1"),
                grow=1,
                drop=5,
            )
        return Column("kind", 9, lambda share: (share.task.owner.kind, "panes1"), drop=5)

    def draw(self, scene: Scene, area: Rect) -> None:
        usage = usage_of(scene, None)
        limits = scene.sample.limits

        def throttled(share: Share) -> float | None:
            group = limits.of(share.task.owner) if limits else None
            return group.throttled_percent if group else None

        def throttled_cell(share: Share) -> Span:
            return percent(throttled(share)), "*warning" if throttled(share) else "dim"

        columns = (
            Column("name", 16, lambda share: (self._level.name(share.task), "*text"), grow=2),
            self._about(),
            Column("threads", 8, lambda share: (number(share.tasks), "dim"), lambda share: share.tasks, drop=6),
            *self._share_columns(usage),
            Column("throttled", 10, throttled_cell, lambda share: throttled(share) or 0, drop=2),
            Column(" cores", 12, lambda share: (f" {ranges(share.cpus)}", "accent"), grow=1, drop=3),
            Column(" kernel function", 22, function_cell, grow=1),
        )
        self.table(scene, self._explain(scene, area, usage), columns, self._rows_of(usage), "No task was seen to run.")

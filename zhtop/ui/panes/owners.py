"""The whole host by pod or unit, container, process or thread."""

from collections.abc import Callable, Hashable, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from zhtop.diagnosis.cpu.usage import Share, Usage
from zhtop.model.profile import Task
from zhtop.model.text import UNKNOWN, number, percent, ranges
from zhtop.ui.canvas import Rect, Span
from zhtop.ui.frame import Frame
from zhtop.ui.panes.threads import ShareTable, function_cell, span_note, thread_of
from zhtop.ui.table import Column

if TYPE_CHECKING:
    from zhtop.ui.controller import Controller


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

    def title(self, frame: Frame) -> str:
        return f"by {self._level.title}" + "".join(f" in {level.name(task)}" for level, task in self._within[-1:])

    def note(self, frame: Frame) -> Sequence[Span]:
        return [*span_note(frame, frame.tally(None)), ("  H changes the level", "dim")]

    def identity(self, row: Share) -> Hashable:
        return self._level.key(row.task)

    def open(self, row: Share, ui: Controller) -> None:
        if self._level is _THREADS:
            ui.open_thread(row.task)
        else:
            self._within.append((self._level, row.task))
            self._level = _THREADS if self._level is _PROCESSES else _PROCESSES
            self.choose(0)

    def press(self, key: str, ui: Controller) -> bool:
        if key == "H":
            self._level, self._within = _LEVELS[(_LEVELS.index(self._level) + 1) % len(_LEVELS)], []
            ui.tell(f"by {self._level.title}")
        elif key in ("escape", "backspace") and self._within and not self.filter:
            self._level = self._within.pop()[0]
        else:
            return super().press(key, ui)
        return True

    def _group_of(self, task: Task) -> Hashable:
        inside = all(level.key(task) == level.key(opened) for level, opened in self._within)
        return self._level.key(task) if inside else None

    def _rows_of(self, tally: Usage) -> list[Share]:
        state = tally, tally.seconds, self._level, len(self._within)
        if state != self._grouped[0]:
            rows = [share for name, share in tally.grouped(self._group_of).items() if name is not None]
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

    def draw(self, frame: Frame, area: Rect) -> None:
        tally, limits = frame.tally(None), frame.sample.limits

        def throttled(share: Share) -> float | None:
            group = limits.of(share.task.owner) if limits else None
            return group.throttled_percent if group else None

        def throttled_cell(share: Share) -> Span:
            return percent(throttled(share)), "*warning" if throttled(share) else "dim"

        columns = (
            Column("name", 16, lambda share: (self._level.name(share.task), "*text"), grow=2),
            self._about(),
            Column("threads", 8, lambda share: (number(share.tasks), "dim"), lambda share: share.tasks, drop=6),
            *self._share_columns(tally),
            Column("throttled", 10, throttled_cell, lambda share: throttled(share) or 0, drop=2),
            Column(" cores", 12, lambda share: (f" {ranges(share.cpus)}", "accent"), grow=1, drop=3),
            Column(" kernel function", 22, function_cell, grow=1),
        )
        self.table(frame, self._explain(frame, area, tally), columns, self._rows_of(tally), "No task was seen to run.")

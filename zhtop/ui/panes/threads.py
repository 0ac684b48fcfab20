"""The threads that ran on a core, and the whole host by owner."""

from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any

from zhtop.diagnosis.causes import top_function
from zhtop.history.tally import Share, Tally
from zhtop.model.detail import Watch
from zhtop.model.profile import REAL_TIME, Task
from zhtop.model.text import UNKNOWN, duration, number, percent, ranges
from zhtop.ui import heat
from zhtop.ui.canvas import Rect, Span
from zhtop.ui.frame import Frame
from zhtop.ui.table import Column, Table

if TYPE_CHECKING:
    from zhtop.ui.controller import Controller

_UNEXPLAINED_WORTH_SAYING = 10
# How each level groups tasks, and names a group.
LEVELS: dict[str, tuple[Callable[[Task], Any], Callable[[Task], str]]] = {
    "pods and units": (lambda task: (task.owner.kind, task.owner.name), lambda task: task.owner.name or UNKNOWN),
    "containers": (lambda task: task.owner.label, lambda task: task.owner.label or UNKNOWN),
    "processes": (lambda task: task.pid or task.comm, lambda task: task.process or task.comm),
    "threads": (lambda task: (task.tid, task.comm), lambda task: task.comm),
}


def span_note(frame: Frame, tally: Tally) -> list[Span]:
    cursor = frame.ui.cursor
    if frame.unfinished:
        return [(f"reading {frame.ui.tallies.progress:.0%}", "warning")]
    end = frame.clock(cursor.span(frame.moment)[1])
    when = f"{duration(tally.seconds)} to {end}" + " (selected)" * (cursor.anchor is not None)
    return [("estimated, " * tally.estimated, "*warning"), (when, "dim")] if tally.seconds else []


class _ShareTable(Table[Share]):
    sort_keys = {"P": "cpu%", "K": "kernel", "U": "user", "N": "tid"}  # noqa: RUF012

    def _share_columns(self, tally: Tally) -> list[Column]:
        mark = "~" * tally.estimated

        def column(title: str, seconds: Callable[[Share], float], drop: int) -> Column:
            def cell(share: Share) -> Span:
                value = tally.percent(seconds(share))
                return mark + percent(value), heat.text_style(
                    value
                ) if title == "kernel" else "text" if value else "dim"

            return Column(title, 7 if title == "kernel" else 6, cell, seconds, drop=drop)

        return [
            column("cpu%", lambda share: share.time, 0),
            column("user", lambda share: share.user_time, 4),
            column("kernel", lambda share: share.kernel_time, 1),
        ]

    def _explain(self, frame: Frame, area: Rect, tally: Tally) -> Rect:
        """Says under the rows what they leave out, and returns the room that remains."""
        unavailable = frame.sample.unavailable
        hidden = tally.percent(tally.busy_time - sum(share.time for share in tally.shares.values()))
        notes = [f"{hidden:.0f}% of the core is unexplained"] if hidden > _UNEXPLAINED_WORTH_SAYING else []
        notes += ["estimated from each task's last CPU"] if tally.estimated else []
        notes += [unavailable[source] for source in ("sampling", "symbols") if source in unavailable]
        if not notes or area.height < 3:
            return area
        text = "; ".join(notes)
        area, below = area.top(area.height - min(len(text) // area.width + 1, area.height // 2))
        frame.say(below, text, "warning")
        return area


def _function(share: Share) -> Span:
    return f" {top_function(share.stacks)}", "*panes2" if share.kernel_time > max(share.user_time, 0.12) else "dim"


class ThreadTable(_ShareTable):
    hint = "open thread"

    def __init__(self, cpu: int | None = None) -> None:
        """Without a core it follows the one that is selected."""
        super().__init__()
        self._cpu = cpu

    def _core(self, frame: Frame) -> int:
        return frame.ui.cpu or 0 if self._cpu is None else self._cpu

    def title(self, frame: Frame) -> str:
        return f"threads on cpu{self._core(frame)}"

    def note(self, frame: Frame) -> Sequence[Span]:
        return span_note(frame, frame.tally(self._core(frame)))

    def identity(self, row: Share) -> Hashable:
        return row.task.tid, row.task.comm

    def open(self, row: Share, ui: "Controller") -> None:
        ui.open_thread(row.task)

    def draw(self, frame: Frame, area: Rect) -> None:
        tally = frame.tally(self._core(frame))
        if self._cpu is not None:
            frame.watch = Watch("core", number=self._cpu)
            frame.ui.feed.ask(frame.watch)
        columns = (
            Column("tid", 7, lambda share: (str(share.task.tid or ""), "dim"), lambda share: share.task.tid, drop=3),
            Column("thread", 16, lambda share: (share.task.comm, "*text")),
            *self._share_columns(tally),
            Column(" owner", 17, lambda share: (f" {share.task.owner.label or UNKNOWN}", "panes1"), grow=1, drop=2),
            Column("policy", 7, lambda s: (s.task.policy, "*warning" if s.task.policy in REAL_TIME else "dim"), drop=5),
            Column(" kernel function", 24, _function, grow=1),
        )
        rows = sorted(tally.grouped(LEVELS["threads"][0]).values(), key=lambda share: -share.time)
        empty = "No thread was seen to run here." if tally.seconds else "No samples of this core in this span."
        self.table(frame, self._explain(frame, area, tally), columns, rows, empty)


class OwnerTable(_ShareTable):
    hint = "look inside"

    def __init__(self) -> None:
        super().__init__()
        self._level = 0
        self._within: list[tuple[int, Share]] = []
        self._grouped: tuple[object, list[Share]] = (None, [])

    def title(self, frame: Frame) -> str:
        inside = "".join(f" in {list(LEVELS.values())[level][1](share.task)}" for level, share in self._within[-1:])
        return f"by {list(LEVELS)[self._level]}{inside}"

    def note(self, frame: Frame) -> Sequence[Span]:
        return [*span_note(frame, frame.tally(None)), ("  H changes the level", "dim")]

    def identity(self, row: Share) -> Hashable:
        return list(LEVELS.values())[self._level][0](row.task)  # type: ignore[no-any-return]

    def open(self, row: Share, ui: "Controller") -> None:
        if self._level == len(LEVELS) - 1:
            ui.open_thread(row.task)
        else:
            self._within.append((self._level, row))
            self._level = max(self._level + 1, 2)
            self.choose(0)

    def press(self, key: str, ui: "Controller") -> bool:
        if key == "H":
            self._level, self._within = (self._level + 1) % len(LEVELS), []
            ui.tell(f"by {list(LEVELS)[self._level]}")
        elif key in ("escape", "backspace") and self._within and not self.filter:
            self._level = self._within.pop()[0]
        else:
            return super().press(key, ui)
        return True

    def _rows_of(self, tally: Tally) -> list[Share]:
        state = tally, tally.seconds, self._level, len(self._within)
        if state != self._grouped[0]:
            keys = [key for key, _ in LEVELS.values()]

            def key(task: Task) -> Any:
                inside = all(keys[level](task) == keys[level](share.task) for level, share in self._within)
                return keys[self._level](task) if inside else None

            rows = [share for name, share in tally.grouped(key).items() if name is not None]
            self._grouped = state, sorted(rows, key=lambda share: -share.time)
        return self._grouped[1]

    def draw(self, frame: Frame, area: Rect) -> None:
        tally, name, limits = frame.tally(None), list(LEVELS.values())[self._level][1], frame.sample.limits

        def throttled(share: Share) -> float | None:
            group = limits.of(share.task.owner) if limits else None
            return group.throttled_percent if group else None

        def about(share: Share) -> Span:
            task = share.task
            return (
                task.owner.kind
                if self._level < 2
                else f"{(task.pid, task.tid)[self._level - 2] or '':<7} {task.owner.label}",
                "panes1",
            )

        columns = (
            Column("name", 16, lambda share: (name(share.task), "*text"), grow=2),
            Column(
                "kind" if self._level < 2 else "id      owner",
                9 if self._level < 2 else 24,
                about,
                grow=self._level // 2,
                drop=5,
            ),
            Column("threads", 8, lambda share: (number(share.tasks), "dim"), lambda share: share.tasks, drop=6),
            *self._share_columns(tally),
            Column(
                "throttled",
                10,
                lambda s: (percent(throttled(s)), "*warning" if throttled(s) else "dim"),
                lambda s: throttled(s) or 0,
                drop=2,
            ),
            Column(" cores", 12, lambda share: (f" {ranges(share.cpus)}", "accent"), grow=1, drop=3),
            Column(" kernel function", 22, _function, grow=1),
        )
        self.table(frame, self._explain(frame, area, tally), columns, self._rows_of(tally), "No task was seen to run.")

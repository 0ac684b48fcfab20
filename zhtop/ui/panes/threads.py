"""The threads that ran on a core."""

from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING

from zhtop.diagnosis.cpu.causes import top_function
from zhtop.diagnosis.cpu.usage import Share, Usage
from zhtop.model.detail import Watch
from zhtop.model.profile import REAL_TIME, Task
from zhtop.model.text import UNKNOWN, duration, percent
from zhtop.ui import heat
from zhtop.ui.canvas import Rect, Span
from zhtop.ui.frame import Frame
from zhtop.ui.table import Column, Table

if TYPE_CHECKING:
    from zhtop.ui.controller import Controller

_UNEXPLAINED_WORTH_SAYING = 10


def thread_of(task: Task) -> Hashable:
    return task.tid, task.comm


def span_note(frame: Frame, tally: Usage) -> list[Span]:
    cursor = frame.ui.cursor
    if frame.unfinished:
        return [(f"reading {frame.ui.tallies.progress:.0%}", "warning")]
    end = frame.clock(cursor.span(frame.moment)[1])
    when = f"{duration(tally.seconds)} to {end}" + " (selected)" * (cursor.anchor is not None)
    return [("estimated, " * tally.estimated, "*warning"), (when, "dim")] if tally.seconds else []


class ShareTable(Table[Share]):
    sort_keys = {"P": "cpu%", "K": "kernel", "U": "user", "N": "tid"}  # noqa: RUF012

    def _share_columns(self, tally: Usage) -> list[Column]:
        mark = "~" * tally.estimated

        def column(title: str, seconds: Callable[[Share], float], drop: int) -> Column:
            def cell(share: Share) -> Span:
                value = tally.percent(seconds(share))
                plain = "text" if value else "dim"
                return mark + percent(value), heat.text_style(value) if title == "kernel" else plain

            return Column(title, 7 if title == "kernel" else 6, cell, seconds, drop=drop)

        return [
            column("cpu%", lambda share: share.time, 0),
            column("user", lambda share: share.user_time, 4),
            column("kernel", lambda share: share.kernel_time, 1),
        ]

    def _explain(self, frame: Frame, area: Rect, tally: Usage) -> Rect:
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


def function_cell(share: Share) -> Span:
    return f" {top_function(share.stacks)}", "*panes2" if share.kernel_time > max(share.user_time, 0.12) else "dim"


class ThreadTable(ShareTable):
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
        return thread_of(row.task)

    def open(self, row: Share, ui: Controller) -> None:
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
            Column(" kernel function", 24, function_cell, grow=1),
        )
        rows = sorted(tally.grouped(thread_of).values(), key=lambda share: -share.time)
        empty = "No thread was seen to run here." if tally.seconds else "No samples of this core in this span."
        self.table(frame, self._explain(frame, area, tally), columns, rows, empty)

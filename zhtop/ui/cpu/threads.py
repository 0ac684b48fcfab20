"""The threads that ran on a core."""

from collections.abc import Callable, Hashable, Sequence
from typing import ClassVar

from zhtop.diagnosis.cpu.causes import top_function
from zhtop.diagnosis.cpu.usage import Share, Usage
from zhtop.model.profile import REAL_TIME, Task
from zhtop.model.text import UNKNOWN, percent
from zhtop.ui.cpu.span_usage import span_note, usage_of
from zhtop.ui.cpu.thread_view import ThreadView
from zhtop.ui.kit import heat
from zhtop.ui.kit.canvas import Rect, Span
from zhtop.ui.kit.requests import Request
from zhtop.ui.kit.scene import Scene
from zhtop.ui.kit.table import Column, Table
from zhtop.ui.kit.view import Open

_UNEXPLAINED_WORTH_SAYING = 10


def thread_of(task: Task) -> Hashable:
    return task.tid, task.comm


class ShareTable(Table[Share]):
    sorts: ClassVar = {"sort_by_cpu": "cpu%", "sort_by_kernel": "kernel", "sort_by_user": "user", "sort_by_id": "tid"}

    def _share_columns(self, usage: Usage) -> list[Column]:
        mark = "~" if usage.estimated else ""

        def column(title: str, seconds: Callable[[Share], float], drop: int) -> Column:
            def cell(share: Share) -> Span:
                value = usage.percent(seconds(share))
                plain = "text" if value else "dim"
                return mark + percent(value), heat.text_style(value) if title == "kernel" else plain

            return Column(title, 7 if title == "kernel" else 6, cell, seconds, drop=drop)

        return [
            column("cpu%", lambda share: share.time, 0),
            column("user", lambda share: share.user_time, 4),
            column("kernel", lambda share: share.kernel_time, 1),
        ]

    def _explain(self, scene: Scene, area: Rect, usage: Usage) -> Rect:
        """Says under the rows what they leave out, and returns the room that remains."""
        unavailable = scene.sample.unavailable
        hidden = usage.percent(usage.busy_time - sum(share.time for share in usage.shares.values()))
        notes = [f"{hidden:.0f}% of the core is unexplained"] if hidden > _UNEXPLAINED_WORTH_SAYING else []
        notes += ["estimated from each task's last CPU"] if usage.estimated else []
        notes += [unavailable[source] for source in ("sampling", "symbols") if source in unavailable]
        if not notes or area.height < 3:
            return area
        text = "; ".join(notes)
        area, below = area.top(area.height - min(len(text) // area.width + 1, area.height // 2))
        scene.say(below, text, "warning")
        return area


def function_cell(share: Share) -> Span:
    return f" {top_function(share.stacks)}", "*panes2" if share.kernel_time > max(share.user_time, 0.12) else "dim"


class ThreadTable(ShareTable):
    hint = "open thread"

    def __init__(self, cpu: int | None = None) -> None:
        """Without a core it follows the one that is selected."""
        super().__init__()
        self._cpu = cpu

    def _core(self, scene: Scene) -> int:
        return scene.cpu or 0 if self._cpu is None else self._cpu

    def title(self, scene: Scene) -> str:
        return f"threads on cpu{self._core(scene)}"

    def note(self, scene: Scene) -> Sequence[Span]:
        return span_note(scene, usage_of(scene, self._core(scene)))

    def identity(self, row: Share) -> Hashable:
        return thread_of(row.task)

    def open(self, row: Share) -> Request:
        return Open(ThreadView(row.task))

    def draw(self, scene: Scene, area: Rect) -> None:
        usage = usage_of(scene, self._core(scene))
        columns = (
            Column("tid", 7, lambda share: (str(share.task.tid or ""), "dim"), lambda share: share.task.tid, drop=3),
            Column("thread", 16, lambda share: (share.task.comm, "*text")),
            *self._share_columns(usage),
            Column(" owner", 17, lambda share: (f" {share.task.owner.label or UNKNOWN}", "panes1"), grow=1, drop=2),
            Column("policy", 7, lambda s: (s.task.policy, "*warning" if s.task.policy in REAL_TIME else "dim"), drop=5),
            Column(" kernel function", 24, function_cell, grow=1),
        )
        rows = sorted(usage.grouped(thread_of).values(), key=lambda share: -share.time)
        empty = "No thread was seen to run here." if usage.seconds else "No samples of this core in this span."
        self.table(scene, self._explain(scene, area, usage), columns, rows, empty)

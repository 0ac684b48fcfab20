"""Kernel stacks: the flame graph and the top functions."""

import zlib
from collections.abc import Callable, Sequence

from zhtop.diagnosis.cpu import flame
from zhtop.diagnosis.cpu.causes import cause_of, top_function, top_functions
from zhtop.diagnosis.cpu.usage import Share, all_stacks
from zhtop.model.profile import NO_SYMBOLS, Stack
from zhtop.model.text import percent, plural
from zhtop.ui.kit import heat
from zhtop.ui.kit.canvas import Rect, Span
from zhtop.ui.kit.pane import Pane
from zhtop.ui.kit.scene import Scene


def _explain_none(scene: Scene, area: Rect) -> None:
    unavailable = scene.sample.unavailable
    reason = unavailable.get("sampling") or unavailable.get("symbols")
    scene.say(area, f"not known: {reason}" if reason else "No sample in this span was in the kernel.")


class Stacks:
    """What a view's stack panes show, added up once a frame."""

    def __init__(self, shares: Callable[[Scene], list[Share]]) -> None:
        self._shares = shares
        self._scene: Scene | None = None
        self.shares: list[Share] = []
        self._total: dict[Stack, int] = {}

    def total(self, scene: Scene) -> dict[Stack, int]:
        """Empty where no function has a name."""
        if scene is not self._scene:
            self._scene = scene
            self.shares = self._shares(scene)
            self._total = all_stacks(self.shares)
        return self._total if self._total.keys() - {NO_SYMBOLS} else {}


class _StackPane(Pane):
    colour = "panes2"

    def __init__(self, stacks: Stacks) -> None:
        self._stacks = stacks


class FlameGraph(_StackPane):
    def title(self, scene: Scene) -> str:
        return "kernel stacks"

    def note(self, scene: Scene) -> Sequence[Span]:
        stacks = self._stacks.total(scene)
        if not stacks:
            return ()
        cause = cause_of(stacks)
        return [(plural(sum(stacks.values()), "sample"), "dim"), (f", mostly {cause.doing}" if cause else "", "text")]

    def draw(self, scene: Scene, area: Rect) -> None:
        stacks = self._stacks.total(scene)
        shares = self._stacks.shares
        canvas = scene.canvas
        if not stacks:
            _explain_none(scene, area)
            return
        paths = [path for share in shares for path in flame.paths(share.task.comm, share.stacks)]
        # Where the heaviest stack is too deep, its outer frames go: the inner ones say more.
        skip = max(len(max(paths, key=lambda path: path[1])[0]) - area.height, 0)
        paths = [((frames[0], *frames[1 + min(skip, len(frames) - 2) :]), count) for frames, count in paths]
        telling = top_function(stacks)
        for box in flame.boxes(paths, 1 / area.width):
            left, right = (area.x + round(edge * area.width) for edge in (box.start, box.start + box.width))
            y = area.bottom - 1 - box.depth
            width = max(right - left - (right < area.right), 1)
            if y < area.y:
                continue
            style = "*ink/heat9" if box.name == telling else f"ink/flame{zlib.crc32(box.name.encode()) % 4}"
            style = style if box.depth else "*text/surface"
            canvas.fill(left, y, width, style)
            label = box.name + (f" (+{plural(skip, 'outer frame')})" if skip and not box.depth and width > 40 else "")
            if width >= 4:
                end = canvas.put(left + (width > len(label) + 1), y, label, style, left + width)
                share = f"{box.width:.0%} "
                if left + width - end > len(share):
                    canvas.put(left + width - len(share), y, share, style)


class TopFunctions(_StackPane):
    def title(self, scene: Scene) -> str:
        return "top functions"

    def note(self, scene: Scene) -> Sequence[Span]:
        return [("by telling frame", "dim")]

    def draw(self, scene: Scene, area: Rect) -> None:
        stacks = self._stacks.total(scene)
        if not stacks:
            _explain_none(scene, area)
            return
        total = sum(stacks.values())
        bar = min(max(area.width - 36, 0), 14)
        lines = [
            [
                (f"{percent(100 * count / total):>4} ", "*text"),
                (heat.meter(100 * count / total, bar) + " " if bar > 3 else "", "panes2"),
                (name, "text"),
            ]
            for name, count in top_functions(stacks)[: area.height]
        ]
        scene.lines(area, lines)

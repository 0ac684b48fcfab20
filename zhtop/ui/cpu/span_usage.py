"""What ran in the span that a drill-down covers."""

from zhtop.diagnosis.cpu.usage import Usage
from zhtop.model.text import duration
from zhtop.ui.kit.canvas import Span
from zhtop.ui.kit.scene import Scene


def usage_of(scene: Scene, cpu: int | None) -> Usage:
    """Of one core, or of all."""
    interrupts_too = scene.nested  # the overview shows none, and is drawn all day
    return scene.summed(("usage", cpu, interrupts_too), lambda: Usage(cpu, interrupts_too))


def span_note(scene: Scene, usage: Usage) -> list[Span]:
    if scene.unfinished:
        return [(f"reading {scene.progress:.0%}", "warning")]
    if not usage.seconds:
        return []
    when = f"{duration(usage.seconds)} to {scene.clock(scene.cursor.span(scene.moment)[1])}"
    if scene.cursor.anchor is not None:
        when += " (selected)"
    return [("estimated, " if usage.estimated else "", "*warning"), (when, "dim")]

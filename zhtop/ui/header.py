"""The top line: the host, how it is doing, and the time. Items drop out by priority as the terminal narrows."""

from zhtop.model import times
from zhtop.model.text import compact, duration, number, percent, plural, size
from zhtop.ui.kit.canvas import Span, width_of
from zhtop.ui.kit.scene import Scene
from zhtop.ui.state import State

Item = tuple[int, list[Span]]  # the lower the number, the longer it stays
_LABEL = "dim/surface"
_VALUE = "text/surface"
_ALARM = "*warning/surface"


def _items(scene: Scene) -> list[Item]:
    sample = scene.sample
    host = scene.sample.host
    ticks = scene.sample.cpus
    vitals = scene.sample.vitals
    items: list[Item] = [(8, [(" zhtop ", "*ink/accent")]), (2, [(host.name[:32], "*text/surface")])]
    if host.instance_type:
        items.append((4, [(host.instance_type[:24], _VALUE)]))
    if ticks:
        items.append((9, [(plural(len(ticks.user) - len(ticks.offline), "cpu"), _LABEL)]))
    if host.booted is not None:
        items.append((11, [(f"up {duration(max(sample.time - host.booted, 0))}", _LABEL)]))
    if ticks and (total := sum(map(sum, ticks.columns()))):
        user = 100 * sum(ticks.user) / total
        kernel = 100 * sum(ticks.kernel()) / total
        system = f"{kernel:.1f}%" if kernel < 99.9 else "100%"
        # Padded after the figure, so that it stays beside its own label.
        items.append(
            (7, [("usr ", _LABEL), (f"{percent(user):<4}", _VALUE), (" sys ", _LABEL), (f"{system:<5}", _VALUE)])
        )
    if vitals and vitals.load:
        items.append((3, [("load ", _LABEL), (f"{vitals.load[0]:.1f}", _VALUE)]))
    if vitals and vitals.memory_kib and vitals.available_kib is not None:
        used = 100 - 100 * vitals.available_kib / vitals.memory_kib
        items.append((3, [("mem ", _LABEL), (percent(used), _ALARM if used > 90 else _VALUE)]))
        items.append((12, [(f"of {size(vitals.memory_kib * 1024)}", _LABEL)]))
    if vitals:
        stalls = [(name, vitals.pressure.get(name)) for name in ("cpu", "memory", "io")]
        values = "/".join(number(stall.some if stall else None) for _, stall in stalls)
        style = _ALARM if any(stall and stall.some >= 20 for name, stall in stalls if name != "cpu") else _VALUE
        items.append((5, [("psi cpu/mem/io " if scene.canvas.width >= 150 else "psi ", _LABEL), (values, style)]))
    if vitals and vitals.tasks:
        defunct = sample.census.defunct if sample.census else 0
        tasks = [("tasks ", _LABEL), (f"{vitals.tasks:,}", _VALUE)]
        items.append((10, [*tasks, (f" ({compact(defunct)} defunct)" if defunct else "", _LABEL)]))
    return items


def _clock(scene: Scene, ui: State) -> list[Span]:
    sample, cursor = scene.sample, scene.cursor
    wide = scene.canvas.width
    path, failing = ui.feed.recording()
    if cursor.time is None:
        state = ui.feed.label
        style = "good"
    else:
        state, style = (f"PLAY {cursor.speed:g}×", "accent") if cursor.playing else ("PAUSED", "warning")
    pattern = "%Y-%m-%d %H:%M:%S" if wide >= 170 else "%H:%M:%S"
    spans = [("● REC FAILING " if failing else "● REC ", "*critical/surface")] if path else []
    spans += [("FOLLOW ", "*accent/surface")] if ui.following else []
    zone = f" {sample.host.zone[:6]}" if wide >= 60 else ""
    return [
        *spans,
        (f"{times.local(sample.time, sample).strftime(pattern)}{zone} ", "*text/surface"),
        (f" {state} ", f"*ink/{style}"),
    ]


def draw_header(scene: Scene, ui: State) -> None:
    canvas = scene.canvas
    items = _items(scene)
    clock = _clock(scene, ui)
    canvas.fill(0, 0, canvas.width, _VALUE)
    room = canvas.width - width_of(clock) - 1
    widths = [width_of(spans) + 2 for _, spans in items]
    while items and sum(widths) - 1 > room:
        least = max(range(len(items)), key=lambda index: (items[index][0], index))
        del items[least], widths[least]
    x = int(not items or items[0][0] != 8)
    for priority, spans in items:
        x = canvas.spans(x - (priority == 12), 0, spans) + 2
    canvas.spans(max(room + 1, 0), 0, clock)

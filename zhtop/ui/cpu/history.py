"""Cores against time. A core that was hot has a row of its own; the others share rows that show their maximum."""

from collections.abc import Sequence
from functools import lru_cache, partial

from zhtop.diagnosis.cpu.heat import MODES, heat_row
from zhtop.model.text import duration
from zhtop.model.trace import Trace
from zhtop.ui.kit import heat
from zhtop.ui.kit.canvas import Rect, Span
from zhtop.ui.kit.pane import Pane
from zhtop.ui.kit.requests import ChooseCore, OpenCore, Request
from zhtop.ui.kit.ruler import draw_marks, draw_ruler
from zhtop.ui.kit.scene import Scene

Bands = tuple[range, ...]
_LABEL_WIDTH = 8
_PEAK_WIDTH = 5
_STANDS_OUT = 10
_TALLEST = 12


@lru_cache(maxsize=8)
def bands(count: int, rows: int, own: tuple[int, ...]) -> Bands:
    """Covers all cores in order. `own` are those that should stand alone, the most wanted first."""
    if count <= rows:
        return tuple(range(cpu, cpu + 1) for cpu in range(count))
    cuts = {0, count}
    for cpu in own:
        if len(cuts | {cpu, cpu + 1}) - 1 <= max(rows * 2 // 3, min(rows, 3)):
            cuts |= {cpu, cpu + 1}
    for size in range(2, count + 1):
        even = cuts | {cut for cut in range(0, count, size) if all(abs(cut - other) > size // 4 for other in cuts)}
        if len(even) - 1 <= rows:
            cuts = even
            break
    edges = sorted(cuts)
    return tuple(map(range, edges, edges[1:]))


class HeatHistory(Pane):
    hint = "open core"

    def __init__(self) -> None:
        self._bands: Bands = ()
        self._mode = 0
        self._selected = 0
        # Each column's maximum per band, by the identity of its Trace, which the entry keeps alive.
        self._reduced: dict[int, tuple[Trace, bytes]] = {}
        self._peaks: tuple[tuple[int, ...], bytes, list[Trace]] = ((), b"", [])

    def title(self, scene: Scene) -> str:
        return f"{MODES[scene.mode]} % by core"

    def note(self, scene: Scene) -> Sequence[Span]:
        zoom = scene.cursor.seconds_per_column(scene.moment)
        return [(f"{duration(zoom)} a column", "dim"), (", peaks kept", "dim")]

    def _core_peaks(self, traces: list[Trace], mode: int, count: int) -> bytes:
        """Each core's maximum in the window. While columns are only added, the earlier ones are not read again."""
        key = (mode, count, *map(id, traces[:-2]))
        (old_key, peaks, _) = self._peaks
        fresh = traces[len(old_key) - 2 : -2] if old_key and key[: len(old_key)] == old_key else None
        if fresh is None:
            fresh = traces[:-2]
            peaks = bytes(count)
        if fresh:
            peaks = bytes(map(max, peaks, *(heat_row(trace, mode).ljust(count, b"\0") for trace in fresh)))
        self._peaks = key, peaks, traces
        return bytes(map(max, peaks, peaks, *(heat_row(trace, mode).ljust(count, b"\0") for trace in traces[-2:])))

    def _rows(self, columns: list[Trace | None], layout: Bands, mode: int) -> list[bytes]:
        if (layout, mode) != (self._bands, self._mode) or len(self._reduced) > 2 * len(columns):
            self._bands = layout
            self._mode = mode
            self._reduced = {}
        blank = bytes(len(layout))
        reduced = self._reduced
        table = []
        for trace in columns:
            if trace and id(trace) not in reduced:
                row = heat_row(trace, mode)
                reduced[id(trace)] = trace, bytes([max(row[band.start : band.stop], default=0) for band in layout])
            table.append(reduced[id(trace)][1] if trace else blank)
        flat = b"".join(table)
        return [flat[band :: len(layout)] for band in range(len(layout))]

    def draw(self, scene: Scene, area: Rect) -> None:
        canvas, ticks = scene.canvas, scene.sample.cpus
        self._selected = scene.cpu or 0
        width = area.width - _LABEL_WIDTH - _PEAK_WIDTH
        if ticks is None:
            scene.missing(area, "cpus")
        if ticks is None or width < 4:
            return
        count = len(ticks.user)
        rows = max(area.height - 1 - (area.height > 6), 1)
        axis = scene.axis(width)
        peaks = self._core_peaks([trace for trace in axis.columns if trace], scene.mode, count)
        usual = sorted(peaks)[count // 2]
        hot = sorted(
            (cpu for cpu in range(count) if peaks[cpu] >= usual * 1.5 + _STANDS_OUT), key=lambda cpu: -peaks[cpu]
        )
        chosen = [scene.chosen_cpu] if scene.chosen_cpu is not None and scene.chosen_cpu < count else []
        layout = bands(count, rows, tuple(dict.fromkeys(chosen + hot[:rows])))
        height = min(max(rows // len(layout), 1), _TALLEST)
        y = area.y
        left = area.x + _LABEL_WIDTH
        spare = rows - height * len(layout) if count > rows else 0
        for band, values in zip(layout, self._rows(axis.columns, layout, scene.mode)):
            tall = height + (min(spare, 2) if len(band) == 1 and band[0] in hot[:1] else 0)
            spare -= tall - height
            apart = tall > 3 and band is not layout[0]  # tall charts would run into each other
            heat.draw_bars(canvas, Rect(left, y + apart, width, tall - apart), values)
            y += tall
            selected = scene.cpu in band
            peak = max(values) - 1
            label = f"cpu{band[0]}" if len(band) == 1 else f"{band[0]}-{band[-1]}"
            canvas.put(
                area.x,
                y - 1,
                label.rjust(_LABEL_WIDTH - 1),
                "*accent" if selected else "text" if len(band) == 1 else "dim",
            )
            canvas.put(area.x - 1, y - 1, "▸" if selected else "", "*accent")
            canvas.put(
                left + width,
                y - 1,
                f"{min(peak, 100):4}%" if peak >= 0 else "    ?",
                heat.text_style(peak) if peak >= 35 else "dim",
            )
            canvas.on_click(
                Rect(area.x, y - tall, area.width, tall), partial(self._choose, max(band, key=peaks.__getitem__))
            )
        if area.height > 6:
            canvas.put(area.x, y, "events".rjust(_LABEL_WIDTH - 1), "faint")
            draw_marks(scene, Rect(left, y, width, 1), axis)
            y += 1
        if y < area.bottom:
            canvas.put(left + width, y, " peak", "faint")
            draw_ruler(scene, Rect(left, y, width, 1), axis, Rect(left, area.y, width, y - area.y))

    def _choose(self, cpu: int, x: int, y: int) -> Request:
        return ChooseCore(cpu)

    def act(self, action: str) -> Request | None:
        if action == "open":
            return OpenCore()
        if action in ("up", "down") and self._bands:
            return ChooseCore((self._selected + (1 if action == "down" else -1)) % self._bands[-1].stop)
        return None

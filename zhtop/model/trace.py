"""The little of a Sample that heatmaps and plots need, as series by name. Where time is merged, the maximum is kept."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from zhtop.model.base import MAX_CPUS, Record, Time

_MOST_ROWS = 16
# Steps are finer at the low end, where a 150 ms stall has to stand out from a healthy 5%.
LEVEL_FLOORS = (0, 4, 8, 13, 22, 35, 50, 65, 80, 92)


class Grid(Record, frozen=True):
    """Rows of equal width, with one byte for each core or device. 0 is not known."""

    rows: Annotated[int, Meta(ge=1, le=_MOST_ROWS)]
    cells: Annotated[bytes, Meta(max_length=_MOST_ROWS * MAX_CPUS)]

    def row(self, number: int) -> bytes:
        width = len(self.cells) // self.rows
        return self.cells[number * width : (number + 1) * width]


Series = dict[str, int | Annotated[float, Meta(ge=-1e30, le=1e30)] | Grid]


class Trace(Record, frozen=True):
    start: Time
    end: Time
    series: Series  # what is not known is left out

    def number(self, name: str) -> float | None:
        value = self.series.get(name)
        return None if isinstance(value, Grid) else value

    def grid(self, name: str) -> Grid | None:
        value = self.series.get(name)
        return value if isinstance(value, Grid) else None


def _widened(grid: Grid, rows: int, width: int) -> bytes:
    if (grid.rows, len(grid.cells)) == (rows, rows * width):
        return grid.cells
    return b"".join(grid.row(number).ljust(width, b"\0") for number in range(rows))


def _merge_grids(grids: list[Grid]) -> Grid:
    if len(grids) == 1:
        return grids[0]
    rows = max(grid.rows for grid in grids)
    width = max(len(grid.cells) // grid.rows for grid in grids)
    return Grid(rows, bytes(map(max, *(_widened(grid, rows, width) for grid in grids))))


def merge(traces: Sequence[Trace]) -> Trace:
    if len(traces) == 1:
        return traces[0]
    merged: Series = {}
    for name in {name: None for trace in traces for name in trace.series}:
        if grids := [grid for trace in traces if (grid := trace.grid(name))]:
            merged[name] = _merge_grids(grids)
        else:
            merged[name] = max(value for trace in traces if (value := trace.number(name)) is not None)
    return Trace(traces[0].start, traces[-1].end, merged)


def heat_level(percent: float) -> int:
    return max(bisect_right(LEVEL_FLOORS, percent) - 1, 0)

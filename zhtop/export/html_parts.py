"""What the sections of an HTML report are made of."""

import html
from collections.abc import Iterable, Sequence

from zhtop.export.postmortem import Postmortem
from zhtop.model.text import clean
from zhtop.model.times import clock

WIDTH = 1100
MARGIN = 64


def text(words: str) -> str:
    return html.escape(clean(words))


def table(title: str, rows: Iterable[Sequence[str]]) -> str:
    body = "".join(f"<tr>{''.join(f'<td>{text(cell)}</td>' for cell in row)}</tr>" for row in rows)
    return f"<h2>{title}</h2><table>{body}</table>" if body else ""


def chart(report: Postmortem, height: float, shapes: Iterable[str]) -> str:
    times = (report.start + report.zoom * len(report.columns) * n / 5 for n in range(5))
    ticks = (
        f'<text x="{MARGIN + (WIDTH - MARGIN) * n / 5:.0f}" y="{height + 16}">'
        f"{clock(time, report.clock_at(time))}</text>"
        for n, time in enumerate(times)
    )
    return f'<svg viewBox="0 -8 {WIDTH} {height + 32}" shape-rendering="crispEdges">{"".join((*shapes, *ticks))}</svg>'


def plot(report: Postmortem, title: str, series: str, height: int = 110) -> str:
    values = [column.number(series) if column else None for column in report.columns]
    known = [value for value in values if value is not None]
    if not known:
        return ""
    low = min(known)
    high = max(known)
    step = (WIDTH - MARGIN) / len(values)
    path = []
    pen = "M"
    for index, value in enumerate(values):
        if value is not None:
            path.append(
                f"{pen}{MARGIN + index * step:.1f} {height * (high - value) / max(high - low, 1):.1f}h{step:.1f}"
            )
        pen = "M" if value is None else "L"
    labels = f'<text y="4">{high:,}</text>' + (f'<text y="{height}">{low:,}</text>' if low < high else "")
    line = f'<path d="{"".join(path)}" fill="none" stroke="#c792ea" stroke-width="2" shape-rendering="auto"/>'
    return f"<h2>{title}</h2>{chart(report, height, (labels, line))}"

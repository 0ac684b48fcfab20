"""The cores' sections of an HTML report."""

import zlib
from itertools import groupby

from zhtop.diagnosis.cpu import flame
from zhtop.diagnosis.cpu.heat import heat_row
from zhtop.export.cpu.stacks import telling_usage
from zhtop.export.html_parts import MARGIN, WIDTH, chart, text
from zhtop.export.postmortem import Postmortem
from zhtop.model.text import clean, duration
from zhtop.model.trace import LEVEL_FLOORS, heat_level
from zhtop.theme import default_colours

_FRAME_HEIGHT = 19
_CHAR_WIDTH = 7.3
_FLAME = ("#e08a6d", "#e9a066", "#eeb56b", "#e0807f")


def heatmap(report: Postmortem) -> str:
    theme = default_colours()
    ramp = [theme[f"heat{level}"] for level in range(len(LEVEL_FLOORS))]
    rows = [heat_row(column, 0) if column else b"" for column in report.columns]
    cores = max(map(len, rows))
    step = (WIDTH - MARGIN) / len(rows)
    height = min(max(400 // max(cores, 1), 2), 28)
    shapes = []
    hottest = max(range(cores), key=lambda cpu: sum(row[cpu] for row in rows if cpu < len(row)), default=0)
    for cpu in range(cores):
        x = 0
        for level, run in groupby(heat_level(row[cpu] - 1) if cpu < len(row) and row[cpu] else None for row in rows):
            count = len(list(run))
            if level is not None:
                place = f'x="{MARGIN + x * step:.1f}" y="{cpu * height}" width="{count * step:.1f}" height="{height}"'
                shapes.append(f'<rect {place} fill="{ramp[level]}"/>')
            x += count
        apart = -(-16 // height)
        if cpu == hottest or (cpu % (2 * apart - 1 if apart == 1 else 2 * apart) == 0 and abs(cpu - hottest) >= apart):
            shapes.append(f'<text x="0" y="{(cpu + 0.5) * height + 4}">cpu{cpu}</text>')
    legend = " ".join(f'<span style="color:{colour}">&#9632;</span> {low}%' for colour, low in zip(ramp, LEVEL_FLOORS))
    caption = f"<p>{legend}. Each cell is the peak of {duration(report.zoom)}. Zone: {text(report.last.host.zone)}.</p>"
    return f"<h2>Kernel time by core</h2>{chart(report, cores * height, shapes)}{caption}"


def flame_graph(report: Postmortem) -> str:
    usage, caption = telling_usage(report)
    paths = (path for share in usage.shares.values() for path in flame.paths(share.task.comm, share.stacks))
    boxes = list(flame.boxes(paths, 2 / WIDTH))
    if not boxes:
        return ""
    height = _FRAME_HEIGHT * (1 + max(box.depth for box in boxes))
    shapes = []
    for box in boxes:
        x = box.start * WIDTH
        y = height - (box.depth + 1) * _FRAME_HEIGHT
        width = box.width * WIDTH - 1
        colour = _FLAME[zlib.crc32(box.name.encode()) % len(_FLAME)]
        shapes.append(
            f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{_FRAME_HEIGHT - 1}" rx="2" fill="{colour}">'
            f"<title>{text(box.name)} {box.width:.0%}</title></rect>"
            f'<text x="{x + 3:.1f}" y="{y + 13}">'
            f"{text(clean(box.name)[: max(int((width - 6) / _CHAR_WIDTH), 0)])}</text>"
        )
    graph = f'<svg class="flame" viewBox="0 0 {WIDTH} {height}">{"".join(shapes)}</svg>'
    return f"<h2>Kernel stacks</h2><p>{text(caption)}</p>{graph}"

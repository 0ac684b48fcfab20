"""The cores' sections of a Markdown report."""

from collections.abc import Iterator

from zhtop.diagnosis.cpu.causes import top_functions
from zhtop.diagnosis.cpu.heat import heat_percent, heat_row
from zhtop.diagnosis.cpu.usage import all_stacks
from zhtop.export.cpu.stacks import telling_usage
from zhtop.export.markdown_parts import code, table, text
from zhtop.export.postmortem import Postmortem
from zhtop.model.text import duration
from zhtop.model.times import stamp
from zhtop.model.trace import merge

_BARS = " ▁▂▃▄▅▆▇█"
_COLUMNS = 72
_CORES = 8


def heat_bars(report: Postmortem) -> Iterator[str]:
    step = -(-len(report.columns) // _COLUMNS)
    groups = (
        [trace for trace in report.columns[at : at + step] if trace] for at in range(0, len(report.columns), step)
    )
    columns = [merge(group) if group else None for group in groups]
    if known := [column for column in columns if column]:
        peaks = heat_row(merge(known), 0)
        start = stamp(report.start, report.clock_at(report.start))
        yield f"## Kernel time on the hottest cores\n\nFrom {text(start)}; "
        yield f"each column is the maximum of {duration(report.zoom * step)}, and a blank is a gap."
        rows = []
        for cpu in sorted(sorted(range(len(peaks)), key=lambda cpu: -peaks[cpu])[:_CORES]):
            values = (heat_percent(column, 0, cpu) if column else None for column in columns)
            bars = "".join(" " if value is None else _BARS[1 + value * 7 // 100] for value in values)
            rows.append(
                f"{f'cpu{cpu}':>7} {bars} peak {peaks[cpu] - 1}%" if peaks[cpu] else f"{f'cpu{cpu}':>7} not known"
            )
        yield from code(rows)


def kernel_functions(report: Postmortem) -> Iterator[str]:
    usage, caption = telling_usage(report)
    if stacks := all_stacks(usage.shares.values()):
        yield "## Kernel functions\n"
        yield text(caption)
        total = sum(stacks.values())
        yield from table(("Function", "Share"), ((name, f"{n / total:.0%}") for name, n in top_functions(stacks)[:8]))
        yield "The most frequent stack:"
        yield from code(max(stacks, key=stacks.__getitem__).split(";"))

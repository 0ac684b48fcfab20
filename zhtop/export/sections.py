"""The tables of a report: the facts at its top, and each subject's sections."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from zhtop.export.cpu.markdown import heat_bars, kernel_functions
from zhtop.export.cpu.page import flame_graph, heatmap
from zhtop.export.memcgs import dying_fact, memcg_plots
from zhtop.export.network import nics_fact
from zhtop.export.postmortem import Postmortem
from zhtop.model.text import UNKNOWN, duration, number
from zhtop.model.times import stamp


class Section(NamedTuple):
    html: Callable[[Postmortem], str]
    markdown: Callable[[Postmortem], Iterable[str]] = lambda report: ()


def _recorded(report: Postmortem) -> str:
    first, last = report.first, report.last
    return f"{stamp(first.start, first)} to {stamp(last.time, last)} ({duration(last.time - first.start)})"


# One that is empty is left out.
FACTS: dict[str, Callable[[Postmortem], str]] = {
    "Recorded": _recorded,
    "Instance type": lambda report: report.last.host.instance_type or UNKNOWN,
    "Kernel": lambda report: report.last.host.kernel or UNKNOWN,
    "Image": lambda report: report.last.host.image or UNKNOWN,
    "Cores": lambda report: number(len(report.last.cpus.online()) if report.last.cpus else None),
    "NICs": nics_fact,
    "Dying memcgs": dying_fact,
    "Staged": lambda report: report.last.host.staged,
}
SECTIONS = (
    Section(heatmap, heat_bars),
    Section(flame_graph, kernel_functions),
    Section(memcg_plots),
)


def facts(report: Postmortem) -> list[tuple[str, str]]:
    return [(name, value) for name, fact in FACTS.items() if (value := fact(report))]

"""The table of views. Their keys, the footer and the help follow from it."""

from collections.abc import Callable
from typing import NamedTuple

from zhtop.ui.cpu.owner_view import OwnerView
from zhtop.ui.findings.view import FindingView
from zhtop.ui.kit.view import View
from zhtop.ui.log.view import EventView
from zhtop.ui.loops.view import RestartView
from zhtop.ui.memcgs.view import MemcgView
from zhtop.ui.network.view import NicView
from zhtop.ui.overview import Overview
from zhtop.ui.tasks.view import TaskView


class ViewRow(NamedTuple):
    key: str
    view: type[View]
    drop: int = 7  # the higher, the sooner it leaves a narrow footer
    findings: tuple[str, ...] = ()  # the kinds that it shows more of


VIEWS = (
    ViewRow("1", Overview),
    ViewRow("2", MemcgView, drop=2, findings=("memcg_leak",)),
    ViewRow("3", RestartView, findings=("crash_loop",)),
    ViewRow("4", NicView, findings=("nic_reset", "nic_stall", "nic_allowance")),
    ViewRow("5", EventView),
    ViewRow("6", FindingView, drop=4),
    ViewRow("7", OwnerView),
    ViewRow("8", TaskView, findings=("pid_exhaustion",)),
)


def view_of_finding(kind: str) -> str:
    return next((row.view.name for row in VIEWS if kind in row.findings), EventView.name)


def make_view(name: str) -> View:
    make: Callable[..., View] = next(row.view for row in VIEWS if row.view.name == name)
    return make()

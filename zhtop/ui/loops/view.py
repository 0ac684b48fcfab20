"""The view of restarts."""

from zhtop.ui.kit.view import View
from zhtop.ui.loops.panes import RestartTable


class RestartView(View):
    name = "restarts"

    def __init__(self) -> None:
        super().__init__(RestartTable())

"""The view of memory cgroups."""

from zhtop.diagnosis.memcgs.tracker import MEMCGS
from zhtop.ui.findings.panes import FindingDetail
from zhtop.ui.kit.canvas import Rect
from zhtop.ui.kit.scene import Scene
from zhtop.ui.kit.view import Layout, View
from zhtop.ui.memcgs.panes import MakerTable, MemcgFacts, MemcgPlot


class MemcgView(View):
    name = "memcgs"

    def __init__(self) -> None:
        super().__init__(MakerTable())
        self._makers = self.focus
        self._facts = MemcgFacts()
        self._dying = MemcgPlot("dying")
        self._live = MemcgPlot("live")
        self._advice = FindingDetail(
            lambda scene: next((f for f in scene.verdict.findings if f.kind == "memcg_leak"), None)
        )

    def layout(self, scene: Scene, area: Rect) -> Layout:
        leaking = any(finding.kind == "memcg_leak" for finding in scene.verdict.findings)
        top, area = area.top(max(area.height * 2 // 5, 8) if area.height > 13 else 0)
        facts, plots = top.left(min(max(top.width // 4, 30), 50) if top.width > 60 else top.width)
        dying, live = plots.left(plots.width * 2 // 3 if plots.width > 110 else plots.width)
        makers, advice = area.top(
            min(len(scene.moment.state(MEMCGS).ledger.makers) + 3, area.height // 2)
            if leaking and area.height > 11
            else area.height
        )
        return [
            (self._facts, facts),
            (self._dying, dying),
            (self._live, live),
            (self._makers, makers),
            (self._advice, advice),
        ]

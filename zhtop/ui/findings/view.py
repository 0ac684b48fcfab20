"""The view of findings."""

from zhtop.ui.findings.panes import FindingDetail, FindingList
from zhtop.ui.kit.canvas import Rect
from zhtop.ui.kit.scene import Scene
from zhtop.ui.kit.view import Layout, View


class FindingView(View):
    name = "findings"

    def __init__(self) -> None:
        self._list = FindingList()
        super().__init__(self._list)
        self._detail = FindingDetail(lambda scene: self._list.selected)

    def layout(self, scene: Scene, area: Rect) -> Layout:
        count = len(scene.verdict.findings) + bool(scene.verdict.story)
        findings, detail = area.top(max(min(count + 2, area.height // 3), 3))
        return [(self._list, findings), (self._detail, detail)]

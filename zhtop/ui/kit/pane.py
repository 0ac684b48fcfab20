"""A pane is one box on the screen."""

from collections.abc import Sequence

from zhtop.ui.kit.canvas import Rect, Span
from zhtop.ui.kit.requests import Request
from zhtop.ui.kit.scene import Scene


class Pane:
    colour = "panes0"
    boxed = True
    focusable = True
    hint = ""  # what Enter does
    focused = False

    def title(self, scene: Scene) -> str:
        return ""

    def note(self, scene: Scene) -> Sequence[Span]:
        """Headline figures, at the right of the top border."""
        return ()

    def inputs(self, scene: Scene) -> object:
        """All that it draws from, if that seldom changes. Until it does, or a key is pressed, it is not redrawn."""
        return None

    def draw(self, scene: Scene, area: Rect) -> None:
        raise NotImplementedError

    def act(self, action: str) -> Request | None:
        """Takes the name of an action in keys.py. None leaves it to the controller."""
        return None

    def selection_text(self) -> str | None:
        """What to copy in place of the whole screen."""
        return None

"""The screen with no terminal."""

from zhtop import theme
from zhtop.commands.replay_feed import ReplayFeed
from zhtop.model.findings import Thresholds
from zhtop.timeline.recording import Recording
from zhtop.ui.controller import Controller
from zhtop.ui.kit.palette import Palette, Terminal
from zhtop.ui.kit.requests import Ask


def controller(feed, size=(120, 40), look="dark", terminal=("truecolor", False)):
    ui = Controller(feed, Palette(theme.load(look, []), Terminal(*terminal)), Thresholds())
    ui.size = size
    return ui


def replay(path, size=(120, 40), at=None, **looks):
    ui = controller(ReplayFeed(Recording(str(path)), follow=False), size, **looks)
    ui.cursor.time = at
    return ui


def press(ui, keys=""):
    """Presses the keys, drawing after each as the app does, and returns the last frame.

    The word after a key that asks a question is its answer. ui/test_dialogs.py types into the real prompt.
    """
    for key in (None, *keys.split()):
        if isinstance(question := ui.dialog, Ask):
            ui.dialog = None
            ui.answer(question, key)
        elif key:
            ui.press(key)
        canvas = ui.draw()
        while ui.unfinished:
            canvas = ui.draw()
    return canvas


def text(ui, keys=""):
    shown = press(ui, keys).text()
    assert "internal error" not in shown, shown
    return shown

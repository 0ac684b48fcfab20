"""Copies and pictures of the screen. Both are drawn anew without command lines or log text."""

__lazy_modules__ = ["subprocess", "zhtop.ui.kit.picture"]

import os
import subprocess
from contextlib import suppress

from zhtop.files import create_in_state_directory
from zhtop.model.text import clean
from zhtop.ui.compose import compose
from zhtop.ui.kit.picture import svg
from zhtop.ui.state import State


def _save(kind: str, suffix: str, content: str) -> str:
    fd, path = create_in_state_directory(kind, suffix)
    with open(fd, "w", encoding="utf-8") as file:
        file.write(content)
    return path


def copy(ui: State) -> str:
    done = "copied"
    if not (text := ui.view.focus.selection_text()):
        canvas = compose(ui, shareable=True)
        text = canvas.text()
        if canvas.withheld:
            done += " without the live-only text"
    ui.clipboard = text = "\n".join(map(clean, text.split("\n"))) + "\n"
    if os.environ.get("TMUX"):  # by default tmux ignores OSC 52 from a pane, but sends it for its own buffers
        with suppress(OSError, subprocess.TimeoutExpired):  # the file below has it too
            subprocess.run(["tmux", "load-buffer", "-w", "-"], input=text.encode(), capture_output=True, timeout=1)
    return f"{done}, and saved as {_save('copy', '.txt', text)}"


def picture(ui: State) -> str:
    return f"saved {_save('screen', '.svg', svg(compose(ui, shareable=True), ui.palette))}"

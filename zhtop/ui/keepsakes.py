"""Copies and pictures of the screen. Both are drawn anew without command lines or log text."""

import os
from typing import TYPE_CHECKING

from zhtop.files import create_in_state_directory
from zhtop.model.text import clean

if TYPE_CHECKING:
    from zhtop.ui.controller import Controller


def _keep(kind: str, suffix: str, content: str) -> str:
    fd, path = create_in_state_directory(kind, suffix)
    with open(fd, "w", encoding="utf-8") as file:
        file.write(content)
    return path


def copy(ui: Controller) -> str:
    without = ""
    if not (text := ui.view.focus.selection_text()):
        canvas = ui.draw(shareable=True)
        text, without = canvas.text(), " without the live-only text" * canvas.withheld
    ui.clipboard = text = "\n".join(map(clean, text.split("\n"))) + "\n"
    if os.environ.get("TMUX"):  # by default tmux ignores OSC 52 from a pane, but sends it for its own buffers
        import subprocess
        from contextlib import suppress

        with suppress(OSError, subprocess.TimeoutExpired):  # the file below has it too
            subprocess.run(["tmux", "load-buffer", "-w", "-"], input=text.encode(), capture_output=True, timeout=1)
    return f"copied{without}, and saved as {_keep('copy', '.txt', text)}"


def picture(ui: Controller) -> str:
    from zhtop.ui.picture import svg

    return f"saved {_keep('screen', '.svg', svg(ui.draw(shareable=True), ui.palette))}"

"""Redraws screenshots/ from the demo. Needs rsvg-convert and the DejaVu fonts."""

import subprocess
from pathlib import Path

from tests.screens import press, replay
from zhtop.commands.demo import PATH
from zhtop.ui.compose import compose
from zhtop.ui.kit.picture import svg

FOLDER = Path(__file__).parents[1] / "screenshots"
# A name, the size, the keys, seconds from the end of the worst spike, and the looks.
SHOTS = (
    ("overview", (190, 50), "", 1, {}),
    ("core", (150, 42), "w", 1, {}),
    ("memcgs", (150, 42), "2", 12, {}),
    ("network", (150, 42), "4", 10, {}),
    ("owners", (150, 42), "7", -1, {}),
    ("80x24", (80, 24), "", -1, {}),
    *((f"theme-{name}", (120, 36), "", -1, {"look": name}) for name in ("light", "high-contrast", "colour-blind")),
    ("theme-16-colour", (120, 36), "", -1, {"look": "16-colour", "terminal": ("standard", False)}),
    ("ascii-no-colour", (120, 36), "", -1, {"terminal": ("none", True)}),
)


def main():
    FOLDER.mkdir(exist_ok=True)
    for name, size, keys, offset, looks in SHOTS:
        ui = replay(PATH, size, **looks)
        spike = ui.feed.timeline.worst_spike()
        ui.cursor.time = spike.time + spike.seconds + offset
        press(ui, keys)
        picture = svg(compose(ui, shareable=True), ui.palette)
        subprocess.run(["rsvg-convert", "--output", FOLDER / f"{name}.png"], input=picture.encode(), check=True)


if __name__ == "__main__":
    main()

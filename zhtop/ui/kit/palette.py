"""Turns a theme's roles and zhtop's glyphs into what this terminal can show."""

import os
import sys
from typing import NamedTuple

from rich.color import Color, ColorSystem

from zhtop.theme import Theme

_SYSTEMS = {"truecolor": ColorSystem.TRUECOLOR, "256": ColorSystem.EIGHT_BIT, "standard": ColorSystem.STANDARD}
_ASCII = {
    **dict(zip("─│╭╮╰╯━┃┏┓┗┛", "-|++++=|++++")),
    **dict(zip("▁▂▃▄▅▆▇█", "_.:-=+*#")),
    **dict(zip("·…▲▼▸●◆■░✓↑↓←→↵▏×┬┊", ".~^v>*o#.+^v<>E|x+:")),
    **{chr(0x2800 + dots): "*" for dots in range(256)},
}
# How the roles look where there is no colour at all.
_BOLD_ROLES = ("warning", "critical", "accent", "heat5", "heat6", "heat7", "heat8", "heat9")
_REVERSED = (
    "selection",
    "surface",
    "warning",
    "critical",
    "accent",
    "heat7",
    "heat8",
    "heat9",
    *(f"flame{n}" for n in range(4)),
)


class Terminal(NamedTuple):
    colours: str  # a key of _SYSTEMS, or "none"
    ascii: bool

    @classmethod
    def detect(cls, ascii: bool = False) -> Terminal:
        environment = os.environ
        term = os.environ.get("TERM", "")
        if environment.get("NO_COLOR") or term.startswith("vt"):
            colours = "none"
        elif environment.get("COLORTERM", "").lower() in ("truecolor", "24bit") or term.endswith("-direct"):
            colours = "truecolor"
        else:
            colours = (
                "256" if "256" in term or term in ("xterm-kitty", "xterm-ghostty", "alacritty", "foot") else "standard"
            )
        locale = environment.get("LC_ALL") or environment.get("LANG") or ""
        # Python writes UTF-8 even under LC_ALL=C, and the Linux console's font lacks the bars.
        plain = environment.get("LC_ALL") in ("C", "POSIX") or ("." in locale and "utf" not in locale.lower())
        return cls(
            colours,
            ascii or plain or term == "linux" or term.startswith("vt") or "utf" not in sys.stderr.encoding.lower(),
        )


class Pen(NamedTuple):
    foreground: Color | None
    background: Color | None
    bold: bool = False
    reverse: bool = False
    underline: bool = False


class _AsciiTable(dict[int, str]):
    def __missing__(self, code: int) -> str:
        return chr(code) if code < 128 else _ASCII.get(chr(code), "?")


def to_ascii(text: str) -> str:
    return text if text.isascii() else text.translate(_AsciiTable())


def lightness(colour: Color) -> float:
    red, green, blue = colour.get_truecolor().normalized
    return float((0.2126 * red**2.2 + 0.7152 * green**2.2 + 0.0722 * blue**2.2) ** (1 / 2.2))


class Palette:
    def __init__(self, theme: Theme, terminal: Terminal) -> None:
        self.theme = theme
        self.terminal = terminal
        self._pens: dict[str, Pen] = {}

    def text(self, glyphs: list[str]) -> str:
        if self.terminal.ascii:
            return to_ascii("".join(glyph or "?" for glyph in glyphs))
        return "".join(glyphs)

    def pen(self, style: str) -> Pen:
        if style not in self._pens:
            self._pens[style] = self._resolve(style)
        return self._pens[style]

    def _resolve(self, style: str) -> Pen:
        """A foreground of "ink" is whichever of dark and light reads on the background."""
        front, _, back = style.lstrip("*_").partition("/")
        bold = "*" in style[:2]
        underline = "_" in style[:2]
        if front.startswith("heat") and self.terminal.colours in ("none", "standard"):
            back = ""  # neighbouring steps look alike here, so a bar stands on the plain background
        elif back in ("heat0", "heat1") and self.terminal.colours == "standard":
            back = ""  # even the palest of 16 colours would make a calm core shout
        if self.terminal.colours == "none":
            bold = bold or front in _BOLD_ROLES or back in _BOLD_ROLES
            return Pen(None, None, bold, back in _REVERSED, underline)
        colours = self.theme.colours
        background = Color.parse(colours[back or "background"])
        if front == "ink":
            dark, light = ("black", "bright_white") if background.number is not None else ("#15120e", "#ffffff")
            foreground = Color.parse(dark if lightness(background) > 0.47 else light)
        else:
            foreground = Color.parse(colours[front])
        return Pen(self._fit(foreground), self._fit(background), bold, False, underline)

    def _fit(self, colour: Color) -> Color:
        if self.terminal.colours == "256" and colour.triplet:
            return _nearest_of_256(*colour.triplet)
        return colour.downgrade(_SYSTEMS[self.terminal.colours])


def _nearest_of_256(red: int, green: int, blue: int) -> Color:
    """Rich rounds each channel on its own, which turns a dark grey-blue into black or into a strong blue."""
    steps = (0, 95, 135, 175, 215, 255)
    cube = [min(range(6), key=lambda step: abs(steps[step] - channel)) for channel in (red, green, blue)]
    grey = min(max(round(((red + green + blue) / 3 - 8) / 10), 0), 23)
    choices = {
        16 + 36 * cube[0] + 6 * cube[1] + cube[2]: [steps[step] for step in cube],
        232 + grey: [8 + 10 * grey] * 3,
    }
    return Color.from_ansi(
        min(choices, key=lambda n: sum((a - b) ** 2 for a, b in zip(choices[n], (red, green, blue))))
    )

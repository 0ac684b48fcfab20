"""Gives Textual's widgets the colours of the canvas."""

from functools import lru_cache

from rich.color import Color
from rich.style import Style

from zhtop.ui.kit.palette import Palette, Pen

_STYLES = {
    "text": "text",
    "bar": "text/surface",
    "label": "*ink/accent",
    "title": "*ink/panes0",
    "border": "panes0",
    "faint": "faint",
    "selected": "*text/selection",
}
_ANSI = ("black", "red", "green", "yellow", "blue", "magenta", "cyan", "white")
CSS = """
Prompt, Help, Commands, Prompt:ansi, Help:ansi, Commands:ansi { background: transparent; }

Prompt Horizontal { dock: bottom; height: 1; background: $bar-back; }
Prompt Label { padding: 0 1; color: $label-front; background: $label-back; text-style: $label-style; }
Input, Input:focus, Input:ansi {
    width: 1fr; height: 1; padding: 0 1; border: none; background-tint: transparent;
    color: $bar-front; background: $bar-back;
}
Input > .input--cursor, Input > .input--selection {
    color: $label-front; background: $label-back; text-style: $label-style;
}
Input > .input--placeholder { color: $bar-front; text-style: dim; }

Help VerticalScroll, Commands > Vertical > Horizontal, Commands CommandList {
    color: $text-front; background: $text-back;
    border-title-color: $title-front; border-title-background: $title-back; border-title-style: $title-style;
    scrollbar-size-vertical: 1; scrollbar-background: $text-back; scrollbar-color: $faint-front;
}
Help VerticalScroll { margin: 1 0; padding: 0 1; border: heavy $border-front; }
Help.short VerticalScroll { margin: 0; }
Help Static { width: 1fr; padding-right: 1; }
Help.wide VerticalScroll { layout: horizontal; }

Commands > Vertical { width: 76; max-width: 100%; margin-top: 1; }
Commands #--input, Commands #--input.--list-visible { height: 3; border: heavy $border-front; }
Commands CommandList, Commands CommandList.--populating { border: round $border-front; max-height: 70vh; }
Commands CommandList > .option-list--option { padding: 0 1; color: $text-front; text-style: none; }
Commands CommandList > .option-list--option-highlighted {
    color: $selected-front; background: $selected-back; text-style: $selected-style;
}
Commands SearchIcon, Commands LoadingIndicator { display: none; }
"""


def _css_colour(colour: Color | None) -> str:
    if colour is None or colour.is_default:
        return "ansi_default"
    if colour.number is not None and colour.number < 16:
        return f"ansi_{'bright_' if colour.number >= 8 else ''}{_ANSI[colour.number % 8]}"
    return colour.get_truecolor().hex


def css_variables(palette: Palette) -> dict[str, str]:
    variables = {}
    for name, style in _STYLES.items():
        pen = palette.pen(style)
        variables[f"{name}-front"] = _css_colour(pen.foreground)
        variables[f"{name}-back"] = _css_colour(pen.background)
        looks = [look for look, on in (("bold", pen.bold), ("reverse", pen.reverse)) if on]
        variables[f"{name}-style"] = " ".join(looks) or "none"
    return variables


@lru_cache(maxsize=1024)
def rich_style(pen: Pen) -> Style:
    return Style(
        color=pen.foreground, bgcolor=pen.background, bold=pen.bold, reverse=pen.reverse, underline=pen.underline
    )

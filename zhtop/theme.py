"""Themes are TOML files. A mistake in one is reported, and the dark theme's value stands in."""

import os
import re
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from zhtop import settings
from zhtop.files import config_path
from zhtop.model.trace import LEVEL_FLOORS

DEFAULT = "dark"
SIXTEEN = "16-colour"
_PACKAGE = os.path.dirname(__file__)
# In the wheel, or beside the package in a checkout.
_SHIPPED = next(path for base in (_PACKAGE, os.path.dirname(_PACKAGE)) if os.path.isdir(path := f"{base}/themes"))
_DEFAULT_FILE = os.path.join(_SHIPPED, f"{DEFAULT}.toml")
_SINGLE = ("background", "surface", "selection", "text", "dim", "faint", "accent", "good", "warning", "critical")
_LISTS = {"panes": 4, "heat": len(LEVEL_FLOORS), "flame": 4}
_COLOUR = re.compile(r"#[0-9a-f]{6}|default|(bright_)?(black|red|green|yellow|blue|magenta|cyan|white)")


class Theme(NamedTuple):
    name: str
    colours: dict[str, str]  # by role; lists are numbered, as in heat0


def _colour(value: object) -> str:
    colour = str(value).strip().lower()
    if re.fullmatch(r"#[0-9a-f]{3}", colour):
        colour = "#" + "".join(digit * 2 for digit in colour[1:])
    if not _COLOUR.fullmatch(colour):
        raise ValueError(f'"{value}" is not a colour; write it like "#1a2b3c", "bright_red" or "default"')
    return colour


def _colours(count: int, value: object) -> list[str]:
    if not isinstance(value, list) or not value:
        raise ValueError(f'give a list of up to {count} colours, like ["#000000", "#ffffff"]')
    colours = list(map(_colour, value))
    return [colours[round(index * (len(colours) - 1) / (count - 1))] for index in range(count)]


def available() -> dict[str, str]:
    """Each theme's file by its name. The user's own come last and win."""
    found = {}
    for directory in filter(os.path.isdir, (_SHIPPED, config_path("themes"))):
        names = sorted(name for name in os.listdir(directory) if name.lower().endswith(".toml"))
        found.update({name[:-5].lower(): os.path.join(directory, name) for name in names})
    return found


def _read(path: str, problems: list[str]) -> dict[str, str]:
    readers: dict[str, Callable[[Any], Any]] = dict.fromkeys(_SINGLE, _colour)
    readers.update({role: partial(_colours, count) for role, count in _LISTS.items()})
    colours = {}
    for role, value in settings.checked(settings.read_toml(path, problems), readers, f"{path}: ", problems):
        colours.update({f"{role}{n}": colour for n, colour in enumerate(value)} if role in _LISTS else {role: value})
    return colours


def default_colours() -> dict[str, str]:
    """As shipped, whatever the user's own themes say."""
    return _read(_DEFAULT_FILE, [])


def load(name: str, problems: list[str]) -> Theme:
    themes = available()
    wanted = name.strip().lower()
    wanted = wanted if wanted in themes else wanted.replace("color", "colour").replace("colourblind", "colour-blind")
    if wanted not in themes:
        problems.append(f"there is no theme {name}; {settings.suggest(wanted, themes)}")
        wanted = DEFAULT
    own = {} if themes[wanted] == _DEFAULT_FILE else _read(themes[wanted], problems)
    return Theme(wanted, default_colours() | own)

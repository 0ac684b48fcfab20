"""What the commands that open the screen share."""

import atexit
from argparse import Namespace

from zhtop import theme
from zhtop.commands.errors import errors
from zhtop.commands.output import warn
from zhtop.model.base import UserError
from zhtop.settings import Settings
from zhtop.ui.controller import Controller
from zhtop.ui.feed import Feed
from zhtop.ui.kit.palette import Palette, Terminal


def make_palette(options: Namespace, config: Settings, problems: list[str]) -> Palette:
    terminal = Terminal.detect(options.ascii)
    name = options.theme or (theme.SIXTEEN if terminal.colours == "standard" else config.theme)
    found: list[str] = []
    palette = Palette(theme.load(name, found), terminal)
    if options.theme and found and found[0].startswith("there is no theme"):
        raise UserError(f"--theme: {found[0]}")
    problems += found
    return palette


def make_controller(options: Namespace, config: Settings, feed: Feed) -> Controller:
    problems = list(config.problems)
    ui = Controller(feed, make_palette(options, config, problems), config.thresholds, errors.texts)
    ui.mouse = not options.no_mouse
    ui.notices.extend(problems)
    for problem in reversed(problems):  # the first key clears them from the screen
        atexit.register(warn, problem)
    return ui

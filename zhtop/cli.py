"""Arguments and wiring. Each command's module is imported only when it runs, which keeps start-up quick."""

import argparse
import os
import re
import sys
from collections.abc import Callable, Collection, Sequence
from functools import partial
from importlib import import_module
from typing import Any, NoReturn

from zhtop import __version__, settings
from zhtop.commands import values
from zhtop.commands.errors import errors
from zhtop.commands.loading import loading
from zhtop.commands.output import say, warn
from zhtop.model.base import UserError, describe
from zhtop.model.faults import Contained
from zhtop.model.sources import SOURCES
lazy from zhtop.commands.check import report_failure
lazy from zhtop.diagnosis.rules import FINDING_KINDS

_FAILURE = 1
_USAGE_ERROR = 2
_INTERRUPTED = 130
# Each command's purpose and examples.
COMMANDS = {
    "live": ("the live screen (the default)", "sudo zhtop", "sudo zhtop --record incident.zht", "zhtop --root /host"),
    "demo": ("replay the incident that ships with zhtop", "zhtop demo", "zhtop demo --theme light"),
    "json": ("one JSON line per sample", "sudo zhtop json --count 1 | jq .memcg", "zhtop json incident.zht"),
    "check": (
        "print findings; exit 0 fine, 1 warning, 2 critical, 3 unknown",
        "sudo zhtop check --duration 60s",
        "zhtop check incident.zht --only memcg_leak --json",
    ),
    "record": (
        "record with no screen",
        "sudo zhtop record /var/lib/zhtop/ --max-size 2G",
        "ssh host sudo zhtop record - | zhtop replay -",
    ),
    "replay": ("the screen over a recording", "zhtop replay incident.zht --at 14:02", "zhtop replay DIR --follow"),
    "report": (
        "the write-up for a postmortem",
        "zhtop report incident.zht",
        "zhtop report incident.zht -o report.html",
    ),
    "export": (
        "folded stacks, or part of a recording",
        "zhtop export incident.zht --format folded --cpu 39 | flamegraph.pl > cpu39.svg",
        "zhtop export DIR --format zht --from 14:00 --to 14:05 -o short.zht",
    ),
    "compare": ("what differs between two recordings", "zhtop compare sick.zht healthy.zht"),
    "pair": ("start or join a shared tmux session", "sudo zhtop pair", "sudo zhtop pair --watch"),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        misplaced = self.prog == "zhtop" and COMMANDS.keys() & message.split()
        raise UserError(f"{message} ({'options follow the command' if misplaced else f'see {self.prog} --help'})")


def _typed(convert: Callable[[str], Any]) -> Callable[[str], Any]:
    def checked(text: str) -> Any:
        try:
            return convert(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return checked


def _add_names(parser: argparse.ArgumentParser, option: str, noun: str, known: Collection[str]) -> None:
    names = _typed(partial(values.names, known))
    parser.add_argument(option, type=names, action="extend", default=[], metavar=f"{noun},...", help=", ".join(known))


def _add_arguments(name: str, parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    if name in ("json", "check"):
        add("file", nargs="?", metavar="FILE", help="a recording to read in place of this host")
    if name in ("report", "export"):
        add("file", metavar="FILE", help="a recording, or a directory of them")
        add("-o", "--output", metavar="PATH", default="-", help="a new file (default: standard output)")
    if name in ("live", "json", "check", "record", "pair"):
        add("-d", "--interval", type=_typed(settings.interval), metavar="SECONDS", help="between samples (default 1)")
        _add_names(parser, "--disable", "SOURCE", SOURCES)
        add(
            "--root",
            type=_typed(values.directory),
            metavar="DIR",
            help="read a host that is mounted at DIR, or a tree copied there",
        )
    if name in ("live", "demo", "replay", "pair"):
        add("--theme", metavar="NAME", help="dark, light, high-contrast, colour-blind, 16-colour, or your own")
        add("--ascii", action="store_true", help="draw with ASCII only")
        add("--no-mouse", action="store_true", help="leave the mouse to the terminal, for selecting text")
    if name == "live":
        add("--record", metavar="FILE", help="record to a new file, or into a directory, while you watch")
    elif name == "json":
        add("-n", "--count", type=_typed(values.count), metavar="N", help="stop after N lines")
        add("--blocked", action="store_true", help="also list blocked tasks, which reads every thread each time")
    elif name == "check":
        add("--duration", type=_typed(values.duration), help="how long to watch this host (default 30s)")
        add("--since", metavar="TIME", help="count what happened after TIME, like 2h or 14:02")
        _add_names(parser, "--only", "KIND", FINDING_KINDS)
        add("--json", action="store_true", help="print one JSON object")
    elif name == "record":
        add("path", metavar="FILE|DIR|-", help="a new file, a directory to rotate in, or standard output")
        add("--duration", type=_typed(values.duration), help="stop after this long, like 12h")
        add("--max-size", type=_typed(values.size), metavar="SIZE", help="the cap on a DIR (default 1G)")
        add("--metrics-file", metavar="PATH", help="keep Prometheus metrics in this .prom file")
    elif name == "replay":
        add("path", nargs="?", metavar="FILE|DIR|-", help="default: the running recorder's directory, at now")
        add("--at", metavar="TIME", help="open at 14:02, at -5m from the end, or at a full timestamp")
        add("-f", "--follow", action="store_true", help="track a recording that is still growing")
    elif name == "report":
        add("--format", choices=("markdown", "html"), help="default: html if the output ends in .html")
    elif name == "export":
        add("--format", choices=("folded", "zht"), required=True)
        add("--from", dest="start", metavar="TIME", help="like 14:02, -5m or a full timestamp")
        add("--to", dest="end", metavar="TIME")
        add("--cpu", type=_typed(values.cpus), metavar="LIST", help="only these cores' stacks, like 39 or 0-3")
    elif name == "compare":
        add("a", metavar="A")
        add("b", metavar="B")
    elif name == "pair":
        add("name", nargs="?", default="zhtop", metavar="NAME", help="of the session (default zhtop)")
        add("--watch", action="store_true", help="join without a keyboard")
        add(
            "--idle",
            type=_typed(values.duration),
            default=4 * 3600,
            help="end after this long with nobody attached (4h)",
        )
        add("--serve", action="store_true", help=argparse.SUPPRESS)


def _parser(name: str) -> argparse.ArgumentParser:
    purpose, *examples = COMMANDS[name]
    epilog = "examples:\n" + "\n".join(f"  {example}" for example in examples)
    if name == "live":
        listed = "\n".join(f"  {command:<9}{about[0]}" for command, about in COMMANDS.items() if command != name)
        purpose = "Finds the one hot core, dying memory cgroups, crashing units and stalled NIC queues.\n"
        purpose += f"With no command it shows the live screen.\n\ncommands (each has its own --help):\n{listed}"
    prog = "zhtop" if name == "live" else f"zhtop {name}"
    parser = _Parser(prog, description=purpose, epilog=epilog, formatter_class=argparse.RawDescriptionHelpFormatter)
    if name == "live":
        parser.add_argument("-V", "--version", action="version", version=f"zhtop {__version__}")
    _add_arguments(name, parser)
    return parser


def run(name: str, arguments: Sequence[str]) -> int:
    if name not in COMMANDS:
        advice = f"zhtop replay {name} opens it" if os.path.exists(name) else settings.suggest(name, [*COMMANDS][1:])
        raise UserError(f"'{name}' is not a command; {'try zhtop --help' if name == 'help' else advice}")
    # argparse takes "-5m" for an option, unless it is joined to the one before.
    joined = re.sub(r"(--(?:at|from|to|since))\0(-\d)", r"\1=\2", "\0".join(arguments))
    options = _parser(name).parse_args(joined.split("\0") if arguments else [])
    config = settings.load()
    if "theme" not in options:  # the screen shows them itself
        for problem in config.problems:
            warn(problem)
    with loading():
        command = import_module(f"zhtop.commands.{name}")
    return int(command.run(options, config))


def _status_of(name: str, arguments: Sequence[str]) -> int:
    try:
        status = run(name, arguments)
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        return 0
    except KeyboardInterrupt:
        return _INTERRUPTED
    except (UserError, OSError) as error:
        warn(describe(error))
        return report_failure(describe(error), "--json" in arguments) if name == "check" else _USAGE_ERROR


def main() -> None:
    # A closed standard stream would give its number to the recording, and messages would then be written into that.
    while (fd := os.open(os.devnull, os.O_RDWR)) <= 2:
        setattr(sys, ("stdin", "stdout", "stderr")[fd], open(fd, "w" if fd else "r", closefd=False))  # noqa: SIM115
    os.close(fd)
    arguments = sys.argv[1:]
    name = arguments.pop(0) if arguments and not arguments[0].startswith("-") else "live"
    errors.show_with(say)
    with Contained(f"the {name} command") as fault:
        status = _status_of(name, arguments)
    if fault.problem:  # to a monitoring system, 1 would be a warning about the host
        status = report_failure(fault.problem, "--json" in arguments) if name == "check" else _FAILURE
    errors.show_with(say)
    sys.exit(status)

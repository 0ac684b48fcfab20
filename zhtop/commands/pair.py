"""zhtop pair: one zhtop in a tmux server of its own, for people who reach the same account."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
from argparse import Namespace

from zhtop.commands.output import require_terminal, warn
from zhtop.files import state_directory
from zhtop.model.base import UserError
from zhtop.settings import Settings
from zhtop.threads import start_thread
lazy from zhtop.commands import live

# tmux keeps a named server's socket in a directory that only this user can enter. No user config is read.
_TMUX = ("tmux", "-u", "-L", "zhtop-pair", "-f", "/dev/null")
_OPTIONS = (
    ("escape-time", "25"),
    ("set-clipboard", "on"),
    ("default-terminal", "screen-256color"),
    ("window-size", "smallest"),  # both see the whole screen
    ("status-style", "bg=colour236,fg=colour250"),
    ("status-left-length", "200"),
    ("status-left", " #{session_attached} attached | Ctrl+B d detaches, q ends it for all | join: #{@join} "),
    ("status-right", ""),
    ("window-status-format", ""),
    ("window-status-current-format", ""),
)


def _tmux(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        (*_TMUX, *arguments), capture_output=True, text=True, stdin=subprocess.DEVNULL, env=_environment()
    )


def _environment() -> dict[str, str]:
    # Without these two, tmux nests happily, and both people find the same socket whatever their shells set.
    return {name: value for name, value in os.environ.items() if name not in ("TMUX", "TMUX_TMPDIR")}


def _program() -> list[str]:
    if single_file := os.environ.get("ZHTOP_EXECUTABLE"):
        return [os.path.abspath(single_file)]
    return [sys.executable, "-m", "zhtop"]


def _program_as_typed() -> list[str]:
    invoked = os.path.abspath(os.environ.get("ZHTOP_EXECUTABLE") or sys.argv[0])
    if invoked.endswith(".py"):
        return _program()
    if shutil.which("zhtop") == invoked:
        return ["zhtop"]
    return [invoked]


def _join_line(name: str) -> str:
    words = [*_program_as_typed(), "pair"]
    if os.geteuid() == 0 and os.environ.get("SUDO_USER"):
        words.insert(0, "sudo")
    if name != "zhtop":
        words.append(name)
    return shlex.join(words)


def _recording_directory(name: str) -> str:
    return os.path.join(state_directory(), f"pair-{name}", "")


def _passed_options(options: Namespace) -> list[str]:
    passed = [f"--disable={','.join(options.disable)}"]
    for name in ("interval", "theme", "idle"):
        if value := getattr(options, name):
            passed.append(f"--{name}={value}")
    if options.root:
        passed.append(f"--root={os.path.abspath(options.root)}")
    if options.ascii:
        passed.append("--ascii")
    if options.no_mouse:
        passed.append("--no-mouse")
    return passed


def _serve_command(options: Namespace) -> str:
    # The server keeps the environment of whoever started it first.
    kept = [f"{name}={os.environ.get(name, '')}" for name in ("XDG_STATE_HOME", "XDG_CONFIG_HOME", "NO_COLOR")]
    serve = [*_program(), "pair", options.name, "--serve", *_passed_options(options)]
    return shlex.join(["exec", "env", *kept, "COLORTERM=", *serve])


def _start(options: Namespace) -> None:
    setup = ["start-server", ";"]
    for option, value in _OPTIONS:
        setup += ["set-option", "-gq", option, value, ";"]
    size = shutil.get_terminal_size()
    # Not in the current directory, from which `python -m` would import whatever anyone has left there.
    session = ("new-session", "-d", "-c", "/", "-s", options.name, "-x", str(size.columns), "-y", str(size.lines))
    started = _tmux(*setup, *session, _serve_command(options))
    if not _exists(options.name):
        raise UserError(f"tmux could not start the session: {started.stderr.strip()}")
    _tmux("set-option", "-t", f"={options.name}:", "@join", _join_line(options.name))


def _attach(name: str, watch: bool) -> int:
    command = [*_TMUX, "attach-session", "-t", f"={name}"]
    if watch:
        # From tmux 3.2 on, -r would also leave the watcher's smaller terminal showing only part of the screen.
        has_flags = "[-f flags]" in _tmux("list-commands", "attach-session").stdout
        command += ["-f", "read-only"] if has_flags else ["-r"]
    return subprocess.run(command, env=_environment()).returncode


def _exists(name: str) -> bool:
    return _tmux("has-session", "-t", f"={name}").returncode == 0


def _end_when_idle(name: str, idle: float) -> None:
    attended = time.monotonic()
    while time.monotonic() - attended < idle:
        time.sleep(min(idle / 4, 60))
        if _tmux("list-clients", "-t", f"={name}").stdout.strip():
            attended = time.monotonic()
    os.kill(os.getpid(), signal.SIGTERM)


def _serve(options: Namespace, config: Settings) -> int:
    options.record = _recording_directory(options.name)
    start_thread("idle", lambda: _end_when_idle(options.name, options.idle))
    try:
        return live.run(options, config)
    except UserError as error:  # the pane would close before anyone could read it
        warn(str(error))
        time.sleep(10)
        return 2


def run(options: Namespace, config: Settings) -> int:
    name = options.name
    if not re.fullmatch(r"\w[\w-]{0,39}", name, re.ASCII):
        raise UserError("a session's name may have up to 40 letters, digits, - and _")
    if options.serve:
        return _serve(options, config)
    if not shutil.which("tmux"):
        raise UserError(
            "pairing needs tmux, which is not installed; without it, share zhtop replay --follow of one recording"
        )
    if not _exists(name):
        if options.watch:
            raise UserError(f"there is no session {name} to watch; start it with {_join_line(name)}")
        _start(options)
    print(f"Your colleague, on this host and as the same user, types: {_join_line(name)}")
    print(
        f"--watch joins with no keyboard. For a second cursor: zhtop replay --follow {_recording_directory(name)}",
        flush=True,
    )
    require_terminal()
    return _attach(name, options.watch)

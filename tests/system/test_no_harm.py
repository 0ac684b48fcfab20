"""Every command under strace: what it writes, whom it talks to, and what it opens."""

import os
import re
import shlex
import subprocess

import pytest

from tests.support import ZHTOP, Terminal, eventually

CHANGES = r"(?:mkdir|unlink|rename|rmdir|link|symlink|chmod|fchmodat|chown|truncate|mknod|mount)(?:at2?)?"
SCREEN_KEYS = ["\r", "\r", "2", "3", "4", "5", "l", "6", "7", "8", "\r", "y", "p", "s", "a", "x\r", "q"]


def traced(tmp_path, arguments):
    calls = "%file,%network,sched_setaffinity,sched_setscheduler,setpriority,kill"
    return [
        "env",
        "PYTHONDONTWRITEBYTECODE=1",
        "strace",
        "-fqq",
        f"--trace={calls}",
        "-o",
        f"{tmp_path}/trace",
        *ZHTOP,
        *arguments,
    ]


def assert_harmless(tmp_path, also=()):
    trace = (tmp_path / "trace").read_text(errors="replace")
    assert "zhtop/cli.py" in trace or "zhtop/__pycache__/cli" in trace
    assert not re.findall(
        r".*(?:AF_INET|AF_PACKET|memory\.(?:numa_)?stat|lru_gen|/environ|sched_set|setpriority).*", trace
    )
    written = re.findall(r'open(?:at)?\((?:AT_FDCWD, )?"([^"]+)", [^)\n]*O_(?:WRONLY|RDWR|CREAT|TRUNC)', trace)
    changed = re.findall(rf'\b{CHANGES}\((?:AT_FDCWD, )?"([^"]+)"', trace)
    assert not [
        path for path in written + changed if not path.startswith((str(tmp_path), "/dev/null", "/dev/tty", *also))
    ]


@pytest.mark.parametrize(
    "command",
    [
        "json --count 7",
        "check --duration 2s",
        "record {tmp}/a.zht --duration 2s --metrics-file {tmp}/z.prom",
        "record {tmp}/directory/ --duration 2s",
        "report {incident} -o {tmp}/a.html",
        "export {incident} --format zht -o {tmp}/b.zht",
        "compare {incident} {incident}",
    ],
)
def test_commands(tmp_path, incident, command):
    done = subprocess.run(
        traced(tmp_path, shlex.split(command.format(tmp=tmp_path, incident=incident))), capture_output=True
    )
    assert done.stderr == b""
    assert_harmless(tmp_path)


@pytest.mark.parametrize("command", ["live", "demo", "replay {incident}", "pair harmless"])
def test_screens(tmp_path, incident, command):
    with Terminal(*traced(tmp_path, command.format(incident=incident).split())) as terminal:
        terminal.shows("? help", timeout=90)
        # The first frame comes before keys are read.
        eventually(lambda: terminal.send("m") or "heat shows" in terminal.read(1), 90)
        for key in SCREEN_KEYS:
            terminal.send(key)
            terminal.read(0.5)
        assert terminal.exits() == 0
    assert_harmless(
        tmp_path,
        (f"/tmp/tmux-{os.geteuid()}", "/dev/pt", "/var/run/utmp", "/var/log/wtmp") if "pair" in command else (),
    )

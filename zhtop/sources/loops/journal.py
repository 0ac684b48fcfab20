"""A unit's last lines in the journal."""

import os
import subprocess

from zhtop.model.detail import Detail, Watch
from zhtop.model.text import decode
from zhtop.sources.root import Root

_JOURNAL_LINES = 200
_JOURNAL_SECONDS = 20


def journal_detail(root: Root, watch: Watch) -> Detail:
    if not root.live:
        return Detail(problem="a copied tree has no journal")
    command = ["journalctl", "--no-pager", "--quiet", f"--lines={_JOURNAL_LINES}", f"--unit={watch.name}"]
    command += [f"--root={root.prefix}"] if root.prefix else []
    try:
        done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, timeout=_JOURNAL_SECONDS)
    except FileNotFoundError:
        return Detail(problem="journalctl is not installed")
    except subprocess.TimeoutExpired:
        return Detail(problem=f"journalctl did not answer in {_JOURNAL_SECONDS} s")
    lines = tuple(map(decode, done.stdout.splitlines()))
    if not lines:
        advice = "; run as root or in the systemd-journal group" if os.geteuid() else ""
        return Detail(problem=decode(done.stderr.strip()[:200]) or f"the journal has no lines for this unit{advice}")
    return Detail(lines, len(lines) - 1)

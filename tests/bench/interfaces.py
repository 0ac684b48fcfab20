"""Each command and screen, timed as a user meets it, on a minute, an hour and a day of the busy host."""

import os
import select
import statistics
import subprocess
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import psutil
from msgspec.structs import replace

from tests import scripted
from tests.bench.busy import BusyHost
from tests.bench.generated import ticks
from tests.bench.peers import ZHTOP, Monitor, drain, first_screen, spread

# Keys that lead to each screen, and keys that are then timed there.
SCREENS = {
    "overview": ("1", "\x1b[C m . M ,"),
    "core": ("1\r", "j . k ,"),
    "thread": ("1\r\r", ". ,"),
    "memcgs": ("2", ". ,"),
    "restarts": ("3", ". ,"),
    "network": ("4", "j . k ,"),
    "events": ("5", ". ,"),
    "findings": ("6", ". ,"),
    "owners": ("7", "j . k ,"),
    "tasks": ("8", ". ,"),
    "zooming": ("1", "- - - - - - - + + + + + + +"),
}


def make_recordings(work):
    """Ten generated minutes are repeated, with their times moved, to fill the hour and the day."""
    host = BusyHost()
    samples = [sample for sample, _ in islice(ticks(host, host.collector()), 60, 660)]
    host.close()

    def repeated(count):
        return (replace(samples[n % 600], time=samples[0].time + n) for n in range(count))

    sizes = {"minute": 60, "hour": 3600, "day": 86400}
    return {name: scripted.write(work / f"{name}.zht", repeated(count)) for name, count in sizes.items()}


def timed(*arguments):
    began = time.monotonic()
    subprocess.run([ZHTOP, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.monotonic() - began


def key_times(monitor, keys):
    for key in islice(cycle(keys.split(" ")), 40):
        drain([monitor], 0.06)
        began = time.monotonic()
        os.write(monitor.master, key.encode())
        if select.select([monitor.master], [], [], 2)[0]:
            yield 1000 * (time.monotonic() - began)


def report():
    with tempfile.TemporaryDirectory() as directory:
        work = Path(directory)
        paths = make_recordings(work)
        yield "\n| Opening | Seconds to the first screen | Memory, MB | File, MB |\n| --- | --- | --- | --- |"
        for name, at in (("minute", "-30s"), ("day", "-13h")):
            command = [ZHTOP, "replay", f"--at={at}", paths[name]]
            times = [first_screen(command, rb"hottest", work) for _ in range(5)]
            drain([monitor := Monitor(command, work)], 2)
            memory = psutil.Process(monitor.process.pid).memory_info().rss / 1e6
            monitor.stop()
            yield f"| a {name} | {spread(times, 2)} | {memory:.0f} | {os.path.getsize(paths[name]) / 1e6:.1f} |"

        yield "\n| Key to repaint, in a day | Median, ms | 19 of 20, ms | Slowest, ms |\n| --- | --- | --- | --- |"
        drain([monitor := Monitor([ZHTOP, "replay", "--at=-13h", paths["day"]], work)], 2)
        for name, (way, keys) in SCREENS.items():
            for key in way:
                os.write(monitor.master, key.encode())
                drain([monitor], 0.5)
            times = sorted(key_times(monitor, keys))
            most = times[int(len(times) * 0.95) - 1]
            yield f"| {name} | {statistics.median(times):.0f} | {most:.0f} | {times[-1]:.0f} |"
        monitor.stop()

        yield "\n| Command | A minute, s | An hour, s |\n| --- | --- | --- |"
        for command in (
            "json",
            "check",
            "report",
            "report --format=html",
            "export --format=folded",
            "export --format=zht",
            "compare",
        ):
            times = (
                timed(*command.split(), *[paths[name]] * (1 + (command == "compare"))) for name in ("minute", "hour")
            )
            yield f"| {command} | {' | '.join(f'{seconds:.2f}' for seconds in times)} |"
        yield f"| --help | {min(timed('--help') for _ in range(5)):.2f} | |"

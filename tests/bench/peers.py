"""zhtop and its peers side by side, each in a pty of 200x50 at 1 s, on the same load."""

import fcntl
import os
import pty
import re
import select
import shutil
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.support import HOG, PINNED

ZHTOP = str(Path(sys.executable).with_name("zhtop"))
CROWD = """
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>
static void *idle(void *unused) { for (;;) pause(); }
int main(int count, char **arg) {
    pthread_attr_t small; pthread_t thread;
    pthread_attr_init(&small); pthread_attr_setstacksize(&small, 65536);
    for (int process = atoi(arg[1]); process--;)
        if (!fork()) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            for (int extra = 9; extra--;) pthread_create(&thread, &small, idle, 0);
            idle(0);
        }
    write(1, "\\n", 1);
    idle(0);
}"""
# Spins on the clock for 2 s, and prints the percentage of that time that interrupts took from it.
JOB = """
#include <stdio.h>
#include <time.h>
static long now() { struct timespec t; clock_gettime(CLOCK_MONOTONIC, &t); return t.tv_sec * 1000000000 + t.tv_nsec; }
int main() {
    long lost = 0, start = now();
    for (long last = start, time; (time = now()) < start + 2000000000; last = time)
        if (time - last > 1000 && time - last < 500000) lost += time - last;
    printf("%f", lost / 2e7);
}"""
# What shows that the first useful screen is there.
FIRST = {
    "zhtop": rb"hottest",
    "htop": rb"crowd|\bdd\b|root",
    "btop": rb"crowd|\bdd\b|root",
    "top -H": rb"crowd|\bdd\b|root",
}


def commands(work):
    (work / "btop").mkdir(exist_ok=True)
    return {
        "zhtop": [ZHTOP],
        "htop": ["htop", "--delay=10"],
        "btop": ["btop", "--update", "1000"],
        "top -H": ["top", "-H", "-d", "1"],
        "atop": ["atop", "1"],
        "glances": [
            "unshare",
            "--net",
            "glances",
            "--time",
            "1",
            "--disable-check-update",
        ],  # it looks up cloud addresses
        "zhtop record": [ZHTOP, "record", f"{work}/{time.time()}.zht"],
        "atop -w": ["atop", "-w", f"{work}/{time.time()}.atop", "1"],
        "perf record": [
            "perf",
            "record",
            "-q",
            "-a",
            "-g",
            "-e",
            "cpu-clock",
            "-F",
            "49",
            "-o",
            f"{work}/{time.time()}.perf",
        ],
    }


def compiled(work, name, source):
    subprocess.run(
        ["gcc", "-O1", "-w", "-pthread", "-x", "c", "-o", work / name, "-"], input=source.encode(), check=True
    )
    return work / name


@contextmanager
def running(*command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def crowd(work, processes):
    with running(compiled(work, "crowd", CROWD), str(processes), stdout=subprocess.PIPE) as parent, running(*HOG):
        parent.stdout.readline()
        time.sleep(2)
        yield


class Monitor:
    def __init__(self, command, work):
        self.master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", 50, 200, 0, 0))
        environment = {"TERM": "xterm-256color", "COLORTERM": "truecolor", "LANG": "C.UTF-8", "ATOPACCT": ""}
        environment |= dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"), str(work))
        self.began, self.bytes = time.monotonic(), 0
        streams = {"stdin": slave, "stdout": slave, "stderr": slave}
        self.process = subprocess.Popen(["setsid", "--ctty", *command], env=os.environ | environment, **streams)
        self.file = next((Path(part) for part in command if part.startswith(str(work))), None)
        os.close(slave)

    def read(self):
        with suppress(OSError):
            self.bytes += len(data := os.read(self.master, 1 << 16))
            return data
        raise RuntimeError(f"{self.process.args} has exited")

    def totals(self):
        """Milliseconds of CPU by the scheduler's count, with all threads and children, and bytes written."""
        top = psutil.Process(self.process.pid)
        tasks = [task for p in (top, *top.children(recursive=True)) for task in Path(f"/proc/{p.pid}/task").iterdir()]
        gone = top.cpu_times().children_user + top.cpu_times().children_system
        cpu = sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e6 + gone * 1000
        return cpu, self.file.stat().st_size if self.file else self.bytes

    def stop(self):
        self.process.terminate()
        os.close(self.master)
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(3)
        self.process.kill()
        self.process.wait()


def drain(monitors, seconds):
    deadline, by_fd = time.monotonic() + seconds, {monitor.master: monitor for monitor in monitors}
    while (left := deadline - time.monotonic()) > 0:
        for fd in select.select(list(by_fd), [], [], left)[0]:
            by_fd[fd].read()


def side_by_side(work, names, rounds, seconds):
    """For each monitor: CPU in ms/s and bytes a second in each round, and its memory in MB at the end."""
    known = commands(work)
    monitors = {
        name: Monitor(known[name], work) for name in names if shutil.which(known[name][2 * (name == "glances")])
    }
    try:
        drain(monitors.values(), 12)
        results = {name: ([], []) for name in monitors}
        for _ in range(rounds):
            before = {name: monitor.totals() for name, monitor in monitors.items()}
            drain(monitors.values(), seconds)
            for name, monitor in monitors.items():
                for series, old, new in zip(results[name], before[name], monitor.totals()):
                    series.append((new - old) / seconds)
        return {
            name: (*results[name], psutil.Process(m.process.pid).memory_info().rss / 1e6)
            for name, m in monitors.items()
        }
    finally:
        for monitor in monitors.values():
            monitor.stop()


def spread(values, digits=1):
    return f"{statistics.median(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"


def table(title, results):
    yield f"\n| {title} | CPU, ms/s | zhtop's share of it | Output, kB/s | Memory, MB |"
    yield "| --- | --- | --- | --- | --- |"
    ours = next(iter(results.values()))[0]
    for name, (cpu, written, memory) in results.items():
        share = spread([a / b for a, b in zip(ours, cpu)], 3) if cpu is not ours and min(cpu) > 0.5 else ""
        yield f"| {name} | {spread(cpu)} | {share} | {statistics.mean(written) / 1000:.1f} | {memory:.0f} |"


def first_screen(command, pattern, work):
    monitor, seen = Monitor(command, work), b""
    while not re.search(pattern, seen):
        seen += monitor.read()
    elapsed = time.monotonic() - monitor.began
    monitor.stop()
    return elapsed


def slowdown(work, pairs):
    """Timing a whole job is too noisy, so this adds up its interruptions, with and without zhtop."""
    job, ratios = [*PINNED, compiled(work, "job", JOB)], []
    for _ in range(pairs):
        alone = float(subprocess.check_output(job))
        with running("taskset", "-c", "0", ZHTOP, "record", "-", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
            time.sleep(1)
            ratios.append(float(subprocess.check_output(job)) - alone)
    low, middle, high = statistics.quantiles(ratios)
    return f"\nA pinned job slows by {middle:.2f}% (quartiles {low:.2f}% and {high:.2f}%, of {pairs} pairs)"


def report(rounds=3, seconds=10):
    with tempfile.TemporaryDirectory() as directory:
        work = Path(directory)
        with crowd(work, 1000):
            yield from table(
                "Crowded host", side_by_side(work, ["zhtop", "htop", "btop", "top -H", "glances"], rounds, seconds)
            )
            yield from table("Crowded host, beside atop", side_by_side(work, ["zhtop", "atop"], rounds, seconds))
            yield from table(
                "Recording it", side_by_side(work, ["zhtop record", "atop -w", "perf record"], rounds, seconds)
            )
            yield "\n| First useful screen, crowded | Seconds |\n| --- | --- |"
            for name, pattern in FIRST.items():
                yield f"| {name} | {spread([first_screen(commands(work)[name], pattern, work) for _ in range(5)], 2)} |"
        with crowd(work, 100):
            yield from table("A tenth of the threads", side_by_side(work, ["zhtop", "htop", "btop"], rounds, seconds))
        yield from table("Quiet host", side_by_side(work, ["zhtop", "htop", "btop", "glances"], rounds, seconds))
        yield slowdown(work, 7)

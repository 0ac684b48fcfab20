"""Whether memory, descriptors, threads and inotify watches stay flat. Each run has a process of its own."""

import json
import subprocess
import sys
import tempfile
from functools import partial
from itertools import cycle

import psutil

from tests.bench.busy import BusyHost
from tests.bench.generated import ticks
from tests.screens import controller
from tests.support import inotify_watches
from zhtop.commands.errors import errors
from zhtop.commands.session import LiveSession
from zhtop.diagnosis.verdict import diagnose
from zhtop.export.metrics import Metrics
from zhtop.history.recorder import BACKLOG_SECONDS, Recorder
from zhtop.model.findings import Thresholds
from zhtop.timeline.journal import DiagnosingJournal
from zhtop.ui.kit.delta import delta

HOUR, DAY, READINGS = 3600, 86400, 7
CHANGING = {"cores": 2, "queues": 2, "cgroups": 20, "interrupts": 4, "ever_new": True}
# Someone goes through the views, zooms out and steps back, with a new key every five minutes.
KEYS = ("enter", "enter", "2", "5", "7", "1", "0", "[", "space", "+", "+", "+", "+", "+", "+", "6", "1")


def screen(collector, recorder, keys=KEYS):
    session = LiveSession(collector, HOUR, recorder)
    ui, keys, old = controller(session, (200, 50)), cycle(keys), None
    while True:
        second, sample = yield
        session.add(sample)
        if second % 300 == 299:
            ui.press(next(keys))
        if second % 5 == 0:
            delta(old, old := ui.draw(), ui.palette)


def no_screen(collector, recorder):
    journal, metrics = DiagnosingJournal(BACKLOG_SECONDS), Metrics(f"{recorder.path}/zhtop.prom")
    while True:
        second, sample = yield
        moment = journal.append(sample)
        recorder.wake(journal)
        metrics.note(moment, diagnose(moment, Thresholds()), True)
        if second % 60 == 0:
            metrics.write()


MODES = {"screen": screen, "overview": partial(screen, keys="1"), "recorder": no_screen}


def measure(mode, seconds, shape):
    host, process = BusyHost(**shape), psutil.Process()
    base = process.memory_info().rss
    with tempfile.TemporaryDirectory() as directory:
        collector, recorder = host.collector(), Recorder(directory, 64 << 20)
        next(consumer := MODES[mode](collector, recorder))
        for second, (sample, _) in zip(range(1, seconds + 1), ticks(host, collector)):
            consumer.send((second, sample))
            if second % (seconds // READINGS) == 0:
                yield (
                    round((process.memory_info().rss - base) / 1e6),
                    process.num_fds(),
                    process.num_threads(),
                    inotify_watches(),
                )
        assert not (errors.texts or recorder.problem or recorder.loss), (errors.texts, recorder.problem, recorder.loss)
    host.close()


def report():
    yield "\n| Run | Growth in MB, at each seventh | Descriptors | Threads | Watches |\n| --- | --- | --- | --- | --- |"
    runs = (
        ("The busy host for 3.5 hours: recorder", "recorder", 7 * HOUR // 2, {}),
        ("The same: live screen on the overview", "overview", 7 * HOUR // 2, {}),
        ("The same: live screen, browsed", "screen", 7 * HOUR // 2, {}),
        ("The changing host for a week: live screen, browsed", "screen", 7 * DAY, CHANGING),
    )
    for title, *case in runs:
        done = subprocess.run([sys.executable, "-m", __name__, json.dumps(case)], stdout=subprocess.PIPE, check=True)
        memory, *others = zip(*map(json.loads, done.stdout.splitlines()))
        spans = " | ".join(f"{min(counts)} to {max(counts)}" for counts in others)
        yield f"| {title} | {', '.join(map(str, memory))} | {spans} |"


if __name__ == "__main__":
    for reading in measure(*json.loads(sys.argv[1])):
        print(json.dumps(reading), flush=True)

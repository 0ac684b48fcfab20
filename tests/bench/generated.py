"""zhtop's cost on generated hosts. Each case runs in a process of its own, so that its memory can be read."""

import json
import subprocess
import sys
import tempfile
import time

from tests.bench.busy import BusyHost
from tests.screens import controller
from zhtop.commands.session import LiveSession
from zhtop.diagnosis.verdict import diagnose
from zhtop.history.journal import BLOCK_SECONDS
from zhtop.history.recorder import Recorder
from zhtop.model.findings import Thresholds
from zhtop.timeline.journal import DiagnosingJournal
from zhtop.ui.kit.delta import delta

WARM_UP = 70


def ticks(host, collector):
    """Yields each Sample, and the CPU that making the host's files took."""
    collector.start()
    time.sleep(1.5)  # symbols, and the first sweep
    while True:
        began = time.thread_time()
        host.advance()
        spent = time.thread_time() - began
        yield collector.tick(host.clock.time, patience=5), spent


def measure(mode, seconds, path=None, **shape):
    """CPU per generated second, as the recorder or as the live screen at 200x50."""
    host = BusyHost(**shape)
    collector = host.collector()
    directory = tempfile.TemporaryDirectory()
    recorder, journal = Recorder(path or f"{directory.name}/a.zht"), DiagnosingJournal(600)
    session = LiveSession(collector, 3600)
    ui, old = controller(session, (200, 50)), None
    overhead = sent = 0
    for second, (sample, spent) in enumerate(ticks(host, collector)):
        if mode == "record":
            diagnose(journal.append(sample), Thresholds())
            recorder.wake(journal)
        else:
            session.add(sample)
            sent += len(delta(old, old := ui.draw(), ui.palette).encode())
        overhead += spent
        if second == WARM_UP:
            began, overhead, sent = time.process_time(), 0, 0
        if second == WARM_UP + seconds:
            break
    cpu = (time.process_time() - began - overhead) / seconds * 1000
    journal.seal()
    recorder.close(journal)
    sealed = [block.size for block in journal.blocks[1:-1]]
    result = {"cpu_ms": cpu, "terminal_bytes": sent / seconds}
    result |= {
        "day_mb": sum(sealed) / len(sealed) * 86400 / BLOCK_SECONDS / 1e6 if sealed else None,
        "unavailable": sample.unavailable,
    }
    host.close()
    return result


def case(mode, seconds, **shape):
    command = [sys.executable, "-m", "tests.bench.generated", json.dumps([mode, seconds, shape])]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def report():
    shapes = {
        "96 cores, 32 queues, 240 cgroups": {},
        "192 cores": {"cores": 192},
        "960 cores": {"cores": 960},
        "320 queues": {"queues": 320},
        "2,400 live cgroups": {"cgroups": 2400},
        "70,000 dying memcgs": {"dying": 70000},
        "200 forks a second": {"forks": 200},
        "2,000 forks a second": {"forks": 2000},
    }
    yield "| Generated host | Live screen, ms/s | Recorder, ms/s | Terminal, kB/s |\n| --- | --- | --- | --- |"
    for name, shape in shapes.items():
        live, record = (case(mode, 60, **shape) for mode in ("live", "record"))
        yield f"| {name} | {live['cpu_ms']:.1f} | {record['cpu_ms']:.1f} | {live['terminal_bytes'] / 1000:.1f} |"
    yield f"\nA day of the busy host takes {case('record', 600)['day_mb']:.0f} MB."


if __name__ == "__main__":
    mode, seconds, shape = json.loads(sys.argv[1])
    print(json.dumps(measure(mode, seconds, **shape)))

"""Where commands get their Moments: from this host or from a recording."""

__lazy_modules__ = [
    "zhtop.collector.collector",
    "zhtop.collector.schedule",
    "zhtop.sources.clock",
    "zhtop.sources.root",
]

import signal
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterator

from zhtop.collector.collector import Collector
from zhtop.collector.schedule import samples
from zhtop.commands.output import warn
from zhtop.diagnosis.tracker import Knowledge, Moment
from zhtop.diagnosis.trackers import step
from zhtop.model.base import UserError
from zhtop.model.host import Host
from zhtop.model.sample import Sample
from zhtop.model.text import series
from zhtop.settings import Settings
from zhtop.sources.clock import Clock
from zhtop.sources.root import Root
from zhtop.threads import Flag
from zhtop.timeline.recording import Recording

SERVICE_DIRECTORY = "/var/lib/zhtop"


def make_collector(options: Namespace, config: Settings, not_before: float = 0) -> Collector:
    if sys.platform != "linux":
        raise UserError("only Linux can be watched; here zhtop can replay and report on recordings")
    return Collector(Root(options.root or "/"), options.interval or config.interval, options.disable, Clock(not_before))


def _stop_on_signals() -> Flag:
    stop = Flag()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, lambda *_: stop.set())
    return stop


def live_samples(collector: Collector, duration: float | None = None) -> Iterator[Sample]:
    began = None
    for sample in samples(collector, _stop_on_signals()):
        yield sample
        began = began or sample.start
        if duration and sample.time - began >= duration - sample.planned / 2:
            return


def live_moments(options: Namespace, config: Settings, duration: float | None = None) -> Iterator[Moment]:
    known = Knowledge()
    for sample in live_samples(make_collector(options, config), duration):
        moment = step(known, sample)
        known = moment.known
        yield moment


def open_instead_of_host(options: Namespace) -> Recording:
    given = [name for name in ("root", "interval", "disable", "duration", "blocked") if getattr(options, name, None)]
    if given:
        raise UserError(f"--{given[0]} is for watching a host, and makes no sense with a recording")
    return Recording(options.file)


def played(
    recording: Recording, start: float = float("-inf"), end: float = float("inf")
) -> Iterator[tuple[Knowledge, Moment]]:
    """One pass with progress on a terminal. Says at the end what was lost."""
    timeline = recording.timeline
    first = max(timeline.start, start)
    last = min(recording.require_samples().time, end)
    show_at = time.monotonic() + 1 if sys.stderr.isatty() else float("inf")
    shown = False
    hosts: dict[str, None] = {}
    for before, moment in timeline.play(start, end):
        yield before, moment
        hosts[moment.sample.host.name] = None
        if time.monotonic() > show_at:
            show_at = time.monotonic() + 0.25
            shown = True
            done = (moment.sample.time - first) / max(last - first, 1)
            print(f"reading {done:4.0%}", end="\r", file=sys.stderr, flush=True)
    if shown:
        print(" " * 12, end="\r", file=sys.stderr)
    hosts.pop(Host().name, None)  # lost in damage
    if len(hosts) > 1:
        warn(f"{recording.name} has samples of {series(list(hosts))}: a host was renamed, or files were joined")
    for loss in recording.losses():
        warn(f"{recording.name} is {loss}")


def time_option(name: str, text: str | None, parse: Callable[[str], float]) -> float | None:
    try:
        return None if text is None else parse(text)
    except ValueError as error:
        raise UserError(f"--{name}: {error}") from None

"""The collector's own clock."""

from collections.abc import Iterator

from zhtop.collector.collector import Collector
from zhtop.model.faults import Contained
from zhtop.model.sample import Sample
from zhtop.threads import Flag

_PATIENCE = 0.3
_FIRST_PATIENCE = 0.7
_LONGEST_SLEEP = 2.0  # the sample rings hold 10 s


def samples(collector: Collector, stop: Flag, first: float | None = None) -> Iterator[Sample]:
    """Yields a Sample each interval until `stop` is set. The first may cover a shorter time, to show something soon."""
    clock, interval = collector.clock, collector.interval
    length = min(first or interval, interval)
    due = collector.start() + length
    # The first line of output should have the kernel log's backlog; the first screen should not wait for it.
    patience = _PATIENCE * length if first else _FIRST_PATIENCE
    try:
        while _sleep_until(due, collector, stop):
            # After being held up, go on from now; catching up would only give intervals too short to mean anything.
            due = due + interval if clock.now() < due + interval / 2 else clock.now() + interval
            with Contained("taking a sample") as fault:
                sample = collector.tick(due, patience)
            if not fault.problem:
                yield sample
            patience = _PATIENCE * min(interval, 1)
        if collector.holds_events:  # such as a note that was typed just before quitting
            yield collector.tick(0, 0)
    finally:
        collector.close()


def _sleep_until(due: float, collector: Collector, stop: Flag) -> bool:
    while (left := due - collector.clock.now()) > _LONGEST_SLEEP:
        if stop.wait(_LONGEST_SLEEP):
            return False
        collector.drain()
    return not stop.wait(left)

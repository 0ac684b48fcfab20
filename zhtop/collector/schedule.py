"""The collector's own clock."""

import threading
from collections.abc import Iterator

from zhtop.collector.collector import Collector
from zhtop.model.sample import Sample

_PATIENCE = 0.3
_LONGEST_SLEEP = 2.0  # the sample rings hold 10 s


def samples(collector: Collector, stop: threading.Event, first: float | None = None) -> Iterator[Sample]:
    """Yields a Sample each interval until `stop` is set. The first may cover a shorter time, to show something soon."""
    clock, interval = collector.clock, collector.interval
    length = min(first or interval, interval)
    due = collector.start() + length
    try:
        while True:
            while (left := due - clock.now()) > 0:
                if stop.wait(min(left, _LONGEST_SLEEP)):
                    return
                if left > _LONGEST_SLEEP:
                    collector.drain()
            # After being held up, go on from now; catching up would only give intervals too short to mean anything.
            due = due + interval if clock.now() < due + interval / 2 else clock.now() + interval
            yield collector.tick(due, _PATIENCE * min(length, 1))
            length = interval
            if stop.is_set():
                return
    finally:
        collector.close()

"""pressure."""

from collections.abc import Iterator

from zhtop.diagnosis.case import Case
from zhtop.diagnosis.log.rules import from_log, logged
from zhtop.model.events import CRITICAL, WARNING
from zhtop.model.findings import Finding
from zhtop.model.text import size


def pressure(case: Case) -> Iterator[Finding]:
    yield from (from_log(case, "pressure", events) for events in logged(case, ("oom_kill",)))
    vitals, now = case.sample.vitals, case.sample.time
    memory = vitals.pressure.get("memory") if vitals else None
    if vitals and memory and memory.full is not None and memory.full >= case.limits.memory_pressure:
        available = size(None if vitals.available_kib is None else vitals.available_kib * 1024)
        yield Finding(
            "pressure",
            "memory",
            CRITICAL if memory.full >= 4 * case.limits.memory_pressure else WARNING,
            f"memory is thrashing: all running tasks were stalled on it {memory.full:.0f}% of the last 10 s",
            now,
            now,
            (f"{case.clock(now)} pressure: some {memory.some:.0f}%, full {memory.full:.0f}%; {available} available",),
            ("systemd-cgtop -b -n 1 --order=memory", "vmstat 1 5"),
            size=memory.full,
        )

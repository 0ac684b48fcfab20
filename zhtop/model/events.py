"""Things that happened at a point in time."""

from zhtop.model.base import Count, Cpu, Record, Seconds, Time

INFO = 0
WARNING = 1
CRITICAL = 2
SEVERITIES = ("info", "warning", "critical")


class Event(Record, frozen=True):
    time: Time
    kind: str
    subject: str = ""  # the NIC, unit, pod or task; a note's text
    cpu: Cpu | None = None
    queue: Count | None = None
    reason: str = ""
    seconds: Seconds | None = None  # how long it lasted, or had lasted when it was logged
    backlog: bool = False  # was in the kernel log before zhtop started
    count: Count = 1
    severity: Count = INFO  # set by the diagnosis, not by sources
    first: Time | None = None  # of the repeats folded into this one
    cpus: Count = 1

    @property
    def level(self) -> int:
        """The severity, as an index: a recording may hold any number."""
        return min(self.severity, CRITICAL)

"""What the diagnosis concludes."""

from msgspec import Struct

from zhtop.model.base import Record


class Finding(Record, frozen=True):
    kind: str
    subject: str  # with the kind, identifies the finding from one second to the next
    severity: int
    summary: str
    time: float  # where to look
    last: float  # the latest evidence
    evidence: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    cpu: int | None = None
    culprit: str = ""
    stack: str = ""
    size: float = 0  # seconds, a count or a share; compared only with that of the same finding at another time

    @property
    def key(self) -> tuple[str, str]:
        return self.kind, self.subject


class Link(Record, frozen=True):
    text: str
    seen: bool  # measured, as opposed to only coinciding in time


class Story(Record, frozen=True):
    """Findings that belong together, cause first."""

    severity: int
    summary: str
    links: tuple[Link, ...]
    remedy: tuple[str, ...]
    time: float
    cpu: int | None
    size: float  # the spike's seconds


class Thresholds(Struct, frozen=True):
    wait_warning: float = 0.2
    wait_critical: float = 1.0
    dying_growing: int = 500
    dying_warning: int = 2000
    dying_critical: int = 10000
    loop_restarts: int = 3
    memory_pressure: float = 10.0
    pid_percent: float = 90.0

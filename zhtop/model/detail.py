"""Text that is fetched only while someone looks, and is never recorded, copied or saved."""

from zhtop.model.base import Record


class Watch(Record, frozen=True):
    """What the screen has open."""

    kind: str
    name: str = ""
    number: int = 0
    time: float = 0


class Detail(Record, frozen=True):
    lines: tuple[str, ...] = ()
    focus: int | None = None  # the line to open at
    problem: str = ""

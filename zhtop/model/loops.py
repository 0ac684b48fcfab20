"""systemd services that have restarted or failed."""

from zhtop.model.base import Count, Record


class Unit(Record, frozen=True):
    name: str
    active: str
    sub: str
    restarts: Count | None  # systemd's own total, which it resets at times
    result: str = ""  # of the last failure, which systemd forgets at each start
    exit: str = ""  # "status 1" or "signal KILL"


class Units(Record, frozen=True):
    troubled: tuple[Unit, ...]
    services: Count

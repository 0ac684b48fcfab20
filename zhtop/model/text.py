"""Text from the host made safe, and figures put into words."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from unicodedata import category, east_asian_width

UNKNOWN = "?"


def clean(text: str) -> str:
    """Escapes all that a terminal could act on. Every name and log line passes through here."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else _escape(char) for char in text)


def _escape(char: str) -> str:
    # A byte of a file name that is not UTF-8 arrives as a surrogate.
    return char.encode("unicode_escape").decode().replace("\\udc", "\\x")


def decode(raw: bytes) -> str:
    return clean(raw.decode(errors="backslashreplace"))


@lru_cache(maxsize=2048)
def _wide_cells(text: str) -> tuple[str, ...]:
    cells: list[str] = []
    for char in clean(text):
        if category(char) in ("Mn", "Me", "Mc"):  # terminals disagree on their width
            cells += _escape(char)
        else:
            cells += (char, "") if east_asian_width(char) in "WF" else (char,)
    return tuple(cells)


def cells(text: str) -> Sequence[str]:
    """One item per terminal cell, made safe. A wide character is followed by an empty item."""
    return text if text.isascii() and text.isprintable() else _wide_cells(text)


def number(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:,.0f}"


def percent(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:.0f}%"


def compact(value: float | None, base: int = 1000, units: Sequence[str] = ("", "k", "M", "G", "T")) -> str:
    if value is None:
        return UNKNOWN
    step = 0
    while abs(value) >= 999.5 and step < len(units) - 1:
        value = value / base
        step = step + 1
    digits = 1 if 0 < abs(value) < 9.95 and (step or value != int(value)) else 0
    return f"{value:.{digits}f}{units[step]}"


def size(value: float | None) -> str:
    return compact(value, 1024, (" B", " KiB", " MiB", " GiB", " TiB"))


def duration(seconds: float | None) -> str:
    if seconds is None:
        return UNKNOWN
    if seconds < 0.9995:
        return f"{seconds * 1000:.0f} ms"
    for limit, unit, name in ((120, 1, "s"), (7200, 60, "min"), (172800, 3600, "h")):
        if seconds < limit:
            return f"{compact(round(seconds / unit, 1))} {name}"
    return f"{seconds / 86400:.0f} d"


def growth(per_second: float | None) -> str:
    """A signed rate, in the shortest unit of time that gives at least one."""
    if per_second is None:
        return UNKNOWN
    for unit, name in ((60, "min"), (3600, "h"), (86400, "day")):
        if abs(per_second) * unit >= 1:
            return f"{per_second * unit:+,.0f}/{name}"
    return "steady"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def series(names: Sequence[str], most: int = 3) -> str:
    shown = [*names[:most], f"{len(names) - most} more"] if len(names) > most else list(names)
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))


def ranges(numbers: Iterable[int]) -> str:
    spans: list[list[int]] = []
    for value in sorted(numbers):
        if spans and value == spans[-1][1] + 1:
            spans[-1][1] = value
        else:
            spans.append([value, value])
    return ",".join(str(low) if low == high else f"{low}-{high}" for low, high in spans)


def cores(cpus: Iterable[int]) -> str:
    return series([f"cpu{cpu}" for cpu in sorted(cpus)])


_SECONDS_IN = {"ms": 0.001, "": 1, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600, "d": 86400, "w": 604800}
_DURATION_PART = re.compile(r"(\d+\.?\d*|\.\d+)\s*(ms|sec|min|[smhdw]|$)\s*")


def parse_duration(text: str) -> float:
    """Seconds in `30`, `90s` or `1h30m`."""
    typed = text.strip().lower()
    if not typed or len(typed) > 40 or _DURATION_PART.sub("", typed):
        raise ValueError(f"'{clean(text)}' is not a duration; write it like 30s, 5m, 12h or 7d")
    return sum(float(amount) * _SECONDS_IN[unit] for amount, unit in _DURATION_PART.findall(typed))


def on_cores_in_all(count: int) -> str:
    return f"on {count:,} cores in all" if count > 1 else ""


def listed(*parts: str, separator: str = ", ") -> str:
    """Joins those that are not empty."""
    return separator.join(filter(None, parts))


def spaced(seconds: float) -> str:
    return f"every {duration(round(seconds) if seconds >= 5 else seconds)}"

"""Rises of counters that can restart or wrap."""

from zhtop.model.network import Counter


def rise(old: int | None, new: int | None) -> int | None:
    """Unknown when the counter fell, since the count before its restart is lost."""
    return None if old is None or new is None or new < old else new - old


def rises32(old: list[int], new: list[int]) -> list[int]:
    """Per-CPU interrupt counts wrap at 32 bits. A fall that is no wrap is a restart from zero."""
    return [b - a if b >= a else b + 2**32 - a if 2**31 < a < 2**32 else b for a, b in zip(old, new)]


def counter(old: Counter | None, total: int | None) -> Counter | None:
    return None if total is None else Counter(total, rise(old.total if old else None, total))

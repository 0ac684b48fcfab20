"""What the subjects' JSON has in common."""

from typing import Any

type Json = dict[str, Any]


def rounded(value: float | None, scale: float = 1) -> float | None:
    return None if value is None else round(value * scale, 2)

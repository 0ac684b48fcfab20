"""The optional config file. A mistake in it is reported and skipped, since this may be an incident."""

__lazy_modules__ = ["difflib", "tomllib"]

import os
import re
import tomllib
from collections.abc import Callable, Collection, Iterator
from difflib import get_close_matches
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from zhtop.files import config_path
from zhtop.model.findings import Thresholds
from zhtop.model.text import clean, parse_duration

SHORTEST_INTERVAL = 0.1
LONGEST_INTERVAL = 60.0
_MOST_BYTES = 1 << 16


class Settings(Struct, frozen=True):
    theme: str = "dark"
    interval: float = 1.0
    history: float = 3600.0
    thresholds: Thresholds = Thresholds()
    problems: tuple[str, ...] = ()


def read_toml(path: str, problems: list[str]) -> dict[str, Any]:
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read(_MOST_BYTES + 1)
        if len(text) <= _MOST_BYTES:
            return tomllib.loads(text.replace("\N{NO-BREAK SPACE}", " "))
        problems.append(f"{path}: is larger than {_MOST_BYTES >> 10} KiB; keep only the settings")
    except UnicodeError:
        problems.append(f"{path}: is not UTF-8; save it as UTF-8")
    except OSError as error:
        problems.append(f"{path}: {error.strerror}")
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        problems.append(clean(f'{path}: {error}; write each line like name = "text" or name = 1.5'))
    return {}


def checked(
    table: dict[str, Any], readers: dict[str, Callable[[Any], Any]], where: str, problems: list[str]
) -> Iterator[tuple[str, Any]]:
    """The keys and values that their readers accept. Letter case does not matter."""
    seen = set()
    for typed, value in table.items():
        key = typed.strip().lower().replace("-", "_")
        try:
            if key not in readers:
                raise ValueError(f"unknown key; {suggest(key, readers)}")
            if key in seen:
                raise ValueError("is given twice; remove one")
            seen.add(key)
            yield key, readers[key](value)
        except ValueError as error:
            problems.append(clean(f"{where}{typed}: {error}"))


def suggest(typed: str, choices: Collection[str]) -> str:
    close = get_close_matches(typed, list(choices), 1)
    return f"did you mean {close[0]}?" if close else f"use one of {', '.join(choices)}"


def interval(value: object) -> float:
    seconds = parse_duration(str(value))
    if not SHORTEST_INTERVAL <= seconds <= LONGEST_INTERVAL:
        raise ValueError(f"give {SHORTEST_INTERVAL} to {LONGEST_INTERVAL:.0f} seconds")
    return seconds


def _history(value: object) -> float:
    seconds = parse_duration(str(value))
    if not 60 <= seconds <= 86400:
        raise ValueError('give "1m" to "24h"')
    return seconds


def _positive(value: object) -> float:
    if not re.fullmatch(r"\d{1,12}(\.\d+)?", text := str(value).strip()) or not float(text):
        raise ValueError("give a number above 0, like 500 or 0.2")
    return float(text) if "." in text else int(text)


def _percent(value: object) -> float:
    if (percent := _positive(value)) > 100:
        raise ValueError("give a percentage, up to 100")
    return percent


def load() -> Settings:
    path = config_path("config.toml")
    problems: list[str] = []

    def thresholds(table: object) -> Thresholds:
        if not isinstance(table, dict):
            raise ValueError("write it as a [thresholds] table")
        readers: dict[str, Callable[[Any], Any]] = dict.fromkeys(asdict(Thresholds()), _positive)
        readers |= dict.fromkeys(("memory_pressure", "pid_percent"), _percent)
        limits = Thresholds(**dict(checked(table, readers, f"{path}: thresholds.", problems)))
        for low, high in (("wait_warning", "wait_critical"), ("dying_warning", "dying_critical")):
            if getattr(limits, low) > getattr(limits, high):
                problems.append(f"{path}: thresholds.{low} is above {high} ({getattr(limits, high)}); raise that too")
        return limits

    table = read_toml(path, problems) if os.path.exists(path) else {}
    readers: dict[str, Callable[[Any], Any]] = {
        "theme": str,
        "interval": interval,
        "history": _history,
        "thresholds": thresholds,
    }
    values = dict(checked(table, readers, f"{path}: ", problems))
    return Settings(**values, problems=tuple(problems))

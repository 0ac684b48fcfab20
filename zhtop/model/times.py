"""Steady time as people read and type it, in the zone of the host that was observed."""

import re
from datetime import UTC, datetime, timedelta, timezone
from math import inf

from zhtop.model.sample import Sample
from zhtop.model.text import clean, parse_duration


def local(time: float, sample: Sample) -> datetime:
    return datetime.fromtimestamp(time + sample.skew, timezone(timedelta(seconds=sample.host.utc_offset)))


def clock(time: float, sample: Sample) -> str:
    """The time of day, with the date where that is not the sample's."""
    far = abs(sample.time - time) > 12 * 3600
    return local(time, sample).strftime("%m-%d %H:%M:%S" if far else "%H:%M:%S")


def stamp(time: float, sample: Sample) -> str:
    return f"{local(time, sample):%Y-%m-%d %H:%M:%S} {sample.host.zone}"


def iso(time: float, sample: Sample) -> str:
    moment = datetime.fromtimestamp(round(time + sample.skew, 3), UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def parse_time(text: str, origin: float, last: Sample, start: float = -inf) -> float:
    """`-5m` and `+30s` count from `origin`; `14:02` is the latest such time up to `last`.

    Where that is before `start`, a time in the hour after `last` is meant as the end rounded up.
    """
    typed = text.strip()
    try:
        if typed.startswith("+"):
            return origin + parse_duration(typed[1:])
        if re.fullmatch(r"-.+|.*[a-y]", typed):
            return origin - parse_duration(typed.removeprefix("-").removesuffix("ago"))
        end = local(last.time, last)
        if match := re.fullmatch(r"(\d\d?):(\d\d)(?::(\d\d))?", typed):
            moment = end.replace(hour=int(match[1]), minute=int(match[2]), second=int(match[3] or 0), microsecond=0)
            moment -= timedelta(days=moment > end + timedelta(minutes=1))
            rounded_up = moment.timestamp() - last.skew < start and moment + timedelta(hours=23) <= end
            moment += timedelta(days=rounded_up)
        else:
            typed = re.sub(r"(Z|z| UTC)$", "+00:00", typed.removesuffix(f" {last.host.zone}"))
            moment = datetime.fromisoformat(typed)
        return moment.replace(tzinfo=moment.tzinfo or end.tzinfo).timestamp() - last.skew
    except ValueError, OverflowError:
        raise ValueError(f"'{clean(text)}' is not a time; write it like 14:02, -5m or 2027-01-02T14:02:41Z") from None

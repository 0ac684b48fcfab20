import msgspec
import pytest
from msgspec import msgpack

from zhtop.model.base import Count, Record
from zhtop.model.by_name import ByName


class Early(Record, frozen=True):
    time: float
    host: str = "?"
    swapped: Count = 0


class Late(Record, frozen=True):
    time: float
    disks: dict[str, int] = {}  # noqa: RUF012 - msgspec copies it
    swapped: Count = 0
    host: str = "?"


EARLY, LATE = ByName(Early, ("time", "host")), ByName(Late, ("time", "host"))
RECORD = Late(1, {"sda": 2}, 3, "gpu-17")


@pytest.mark.parametrize("record", [RECORD, Late(1)])
def test_a_record_comes_back(record):
    assert LATE.decode(LATE.encode(record)) == record


def test_places_come_first_and_defaults_take_no_name():
    assert msgpack.decode(LATE.encode(Late(1, swapped=3))) == [1, "?", {"swapped": 3}]


def test_an_earlier_reader_skips_what_it_does_not_know():
    assert EARLY.decode(LATE.encode(RECORD)) == Early(1, "gpu-17", 3)


def test_a_later_reader_has_defaults_for_what_is_missing():
    assert LATE.decode(EARLY.encode(Early(1, "gpu-17", 3))) == Late(1, {}, 3, "gpu-17")
    assert LATE.decode(msgpack.encode([1])) == Late(1)


def test_bounds_hold_for_named_fields_too():
    with pytest.raises(msgspec.ValidationError):
        LATE.decode(msgpack.encode([1, "?", {"swapped": -1}]))

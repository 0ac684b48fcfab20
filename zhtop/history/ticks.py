"""The frame that holds one Sample. What the one before has too is left out, and large readings are packed."""

from typing import NamedTuple

from msgspec import Raw, msgpack
from msgspec.structs import replace

from zhtop.history.format_1 import PACKED_PLACE, REPEAT_BITS, SAMPLE_PLACES
from zhtop.history.frames import NIL
from zhtop.model.base import Count, Record
from zhtop.model.by_name import ByName
from zhtop.model.sample import CODECS, Sample
from zhtop.model.sources import SOURCES

_STORED = ByName(Sample, SAMPLE_PLACES)
_BLANK = Sample(0, 0)
_SOURCE_OF = {source.fills: source.name for source in SOURCES.values() if source.fills and source.repeats}
_REPEATABLE = ("host", "unavailable", *_SOURCE_OF)
_DAMAGED = "lost in a damaged part of the recording"


class _Tick(Record, frozen=True):
    number: Count
    repeat_bits: Count
    sample: Raw
    packed_in_place: Raw = NIL
    packed: dict[str, Raw] = {}  # noqa: RUF012 - msgspec copies it
    repeats: tuple[str, ...] = ()  # those that have no bit


class Tick(NamedTuple):
    number: int  # within the block
    sample: Sample  # without what is repeated or packed
    repeats: list[str]
    packed: dict[str, Raw]


_ticks = msgpack.Decoder(_Tick)


class TickWriter:
    """For one block."""

    def __init__(self) -> None:
        self._packers = {name: packer() for name, (packer, _) in CODECS.items()}
        self._previous = _BLANK

    def tick(self, number: int, sample: Sample) -> Record:
        repeats = [
            name for name in _REPEATABLE if (value := getattr(sample, name)) and value == getattr(self._previous, name)
        ]
        self._previous = sample
        packed = {
            name: packer.pack(reading)
            for name, packer in self._packers.items()
            if name not in repeats and (reading := getattr(sample, name))
        }
        bare = replace(sample, **{name: getattr(_BLANK, name) for name in (*repeats, *packed)})
        bits = sum(REPEAT_BITS.get(name, 0) for name in repeats)
        named = tuple(name for name in repeats if name not in REPEAT_BITS)
        return _Tick(number, bits, _STORED.encode(bare), packed.pop(PACKED_PLACE, NIL), packed, named)


def decode_tick(body: Raw) -> Tick:
    stored = _ticks.decode(body)
    repeats = [name for name in _REPEATABLE if stored.repeat_bits & REPEAT_BITS.get(name, 0) or name in stored.repeats]
    in_place = {} if stored.packed_in_place == NIL else {PACKED_PLACE: stored.packed_in_place}
    return Tick(stored.number, _STORED.decode(stored.sample), repeats, in_place | stored.packed)


def with_repeats(tick: Tick, previous: Sample | None) -> Sample:
    """A reading that is repeated from a sample that was lost is lost too, and says so."""
    sample = tick.sample
    if previous:
        sample = replace(sample, **{name: getattr(previous, name) for name in tick.repeats})
    missing = {_SOURCE_OF[name]: _DAMAGED for name in tick.repeats if getattr(sample, name) is None}
    if missing or _DAMAGED in sample.unavailable.values():
        kept = {name: reason for name, reason in sample.unavailable.items() if reason != _DAMAGED}
        sample = replace(sample, unavailable=kept | missing)
    return sample


class Unpacker:
    """For one block."""

    def __init__(self) -> None:
        self._unpackers = {name: unpacker() for name, (_, unpacker) in CODECS.items()}

    def unpack(self, tick: Tick, sample: Sample) -> Sample:
        known = tick.packed.keys() & self._unpackers.keys()
        return replace(sample, **{name: self._unpackers[name].unpack(tick.packed[name]) for name in known})

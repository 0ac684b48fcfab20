"""Stores a record's fields by name, so that it can gain fields in any order and an older reader skips them."""

from collections.abc import Sequence
from typing import Any

from msgspec import Raw, Struct, defstruct, field, msgpack
from msgspec.structs import FieldInfo, asdict, astuple, fields

from zhtop.model.base import Record


def _declaration(info: FieldInfo) -> Any:
    if info.required:
        return info.name, info.type
    if callable(info.default_factory):
        return info.name, info.type, field(default_factory=info.default_factory)
    return info.name, info.type, info.default


class ByName[T: Struct]:
    def __init__(self, record: type[T], placed: Sequence[str]) -> None:
        """The names in `placed` have a place in an array, as format 1 fixed it. The others follow in a map."""
        declared = {info.name: _declaration(info) for info in fields(record)}
        self._record = record
        self._placed = placed
        self._mapped = [name for name in declared if name not in placed]
        self._map: Any = defstruct("Map", [declared[name] for name in self._mapped], omit_defaults=True)
        places = [*(declared[name] for name in placed), ("mapped", self._map | None, None)]
        self._array = defstruct("Array", places, bases=(Record,), frozen=True)
        self._encoder = msgpack.Encoder()
        self._decoder = msgpack.Decoder(self._array)

    def encode(self, record: T) -> Raw:
        mapped = self._map(*[getattr(record, name) for name in self._mapped]) if self._mapped else None
        return Raw(self._encoder.encode(self._array(*[getattr(record, name) for name in self._placed], mapped)))

    def decode(self, stored: Raw) -> T:
        *values, mapped = astuple(self._decoder.decode(stored))
        return self._record(**dict(zip(self._placed, values)), **(asdict(mapped) if mapped else {}))

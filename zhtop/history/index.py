"""The markers between a file's blocks, which are also its time index.

Each is a zstd skippable frame that lists the blocks before it, so a reader starts from
the end of the file and needs one read for every hour.
"""

import struct
import zlib
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from zhtop.history.block import read_at
from zhtop.model.base import Count, Record, Time, UserError

FORMAT_VERSION = 1
LISTED = 32
_SKIPPABLE = 0x184D2A5A
SIGNATURE = b"zhtop\0"
# Magic, size of the rest, signature, CRC-32 of what follows, format version.
_HEADER = struct.Struct("<II6sIH")
_MOST_BYTES = 4096
_SCAN_BYTES = 1 << 18


class Marker(Record, frozen=True):
    start: Time
    earlier: list[tuple[Time, Count]]  # the start of each block before, and how many bytes back its marker is


class Entry(NamedTuple):
    start: float
    offset: int


_markers = msgspec.msgpack.Decoder(Marker)


def marker_bytes(entry: Entry, earlier: Sequence[Entry], version: int = FORMAT_VERSION) -> bytes:
    listed = [(old.start, entry.offset - old.offset) for old in earlier[-LISTED:]]
    body = msgspec.msgpack.encode(Marker(entry.start, listed))
    checksum = zlib.crc32(version.to_bytes(2, "little") + body)
    return _HEADER.pack(_SKIPPABLE, _HEADER.size - 8 + len(body), SIGNATURE, checksum, version) + body


def _marker_at(file: str | int, offset: int) -> Marker | None:
    data = read_at(file, offset, _MOST_BYTES) if offset >= 0 else b""
    if len(data) < _HEADER.size:
        return None
    _, size, signature, checksum, version = _HEADER.unpack_from(data)
    if signature != SIGNATURE or zlib.crc32(data[_HEADER.size - 2 : 8 + size]) != checksum:
        return None
    if version > FORMAT_VERSION:
        raise UserError(
            f"the recording has format {version}, and this zhtop reads up to {FORMAT_VERSION}; upgrade zhtop"
        )
    try:
        return _markers.decode(data[_HEADER.size : 8 + size])
    except msgspec.DecodeError, RecursionError:
        return None


def _last_marker(file: str | int, low: int, high: int) -> tuple[int, Marker] | None:
    """The last one that begins at or after `low` and before `high`."""
    while high > low:
        start = max(high - _SCAN_BYTES, low)
        data = read_at(file, start + 8, high - start + len(SIGNATURE) - 1)
        at = len(data)
        for _ in range(64):  # a file full of false signatures must not take for ever
            if (at := data.rfind(SIGNATURE, 0, at)) < 0:
                break
            if marker := _marker_at(file, start + at):
                return start + at, marker
        high = start
    return None


def read_index(file: str | int, low: int, high: int) -> list[Entry]:
    """The blocks that begin between the offsets, in order."""
    entries: list[Entry] = []
    found = _last_marker(file, low, high)
    while found:
        offset, marker = found
        entries.append(Entry(marker.start, offset))
        listed = [Entry(start, offset - back) for start, back in marker.earlier if 0 < back <= offset - low]
        oldest = _marker_at(file, listed[0].offset) if listed else None
        # If the oldest is where it should be, no bytes came or went in between.
        if oldest and oldest.start == listed[0].start and listed == sorted(listed, key=lambda entry: entry.offset):
            entries += reversed(listed[1:])
            found = listed[0].offset, oldest
        else:
            found = _last_marker(file, low, offset)
    return entries[::-1]

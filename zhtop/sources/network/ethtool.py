"""The ethtool ioctl. pyroute2's get_statistics() overruns its buffer when the number of counters grows."""

import fcntl
import mmap
import os
import socket
import struct
from ctypes import addressof, c_char
from functools import lru_cache

from zhtop.model.text import decode

_SIOCETHTOOL = 0x8946
_GDRVINFO = 0x03
_GSTRINGS = 0x1B
_GSTATS = 0x1D
_STATS_SET = 1
_NAME_BYTES = 32
# The kernel writes as much as it has, whatever is asked. This holds 500,000 names; untouched pages cost nothing.
_BUFFER_BYTES = 16 << 20


@lru_cache(maxsize=32)
def _names(raw: bytes) -> list[str]:
    return [decode(raw[at : at + _NAME_BYTES].partition(b"\0")[0]) for at in range(0, len(raw), _NAME_BYTES)]


class Ethtool:
    def __init__(self) -> None:
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._buffer = mmap.mmap(-1, _BUFFER_BYTES, flags=mmap.MAP_PRIVATE)
        self._address = addressof(c_char.from_buffer(self._buffer))

    def _call(self, name: str, *header: int) -> None:
        struct.pack_into(f"={len(header)}I", self._buffer, 0, *header)
        fcntl.ioctl(self._socket, _SIOCETHTOOL, bytearray(struct.pack("16sP16x", os.fsencode(name), self._address)))

    def driver(self, name: str) -> tuple[str, str]:
        self._call(name, _GDRVINFO)
        driver, version = _names(self._buffer[4 : 4 + 2 * _NAME_BYTES])
        return driver, version

    def names(self, name: str) -> list[str]:
        self._call(name, _GSTRINGS, _STATS_SET, 0)
        (count,) = struct.unpack_from("=I", self._buffer, 8)
        return _names(self._buffer[12 : 12 + count * _NAME_BYTES])

    def values(self, name: str) -> list[int]:
        """On ENA this takes the kernel's network lock and sends the device a command."""
        self._call(name, _GSTATS, 0)
        (count,) = struct.unpack_from("=I", self._buffer, 4)
        return list(struct.unpack_from(f"={count}Q", self._buffer, 8))

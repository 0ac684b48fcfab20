"""The ethtool ioctl. pyroute2's get_statistics() overruns its buffer when the number of counters grows."""

import fcntl
import mmap
import os
import socket
import struct
from ctypes import addressof, c_char

from zhtop.model.text import decode

_SIOCETHTOOL = 0x8946
_GDRVINFO, _GSTRINGS, _GSTATS = 0x03, 0x1B, 0x1D
_STATS_SET, _NAME_BYTES = 1, 32
# The kernel writes as much as it has, whatever is asked. It caps counts well below this; untouched pages cost nothing.
_BUFFER_BYTES = 16 << 20


class Ethtool:
    def __init__(self) -> None:
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._buffer = mmap.mmap(-1, _BUFFER_BYTES, flags=mmap.MAP_PRIVATE)
        self._address = addressof(c_char.from_buffer(self._buffer))

    def _call(self, name: str, *header: int) -> None:
        struct.pack_into(f"={len(header)}I", self._buffer, 0, *header)
        fcntl.ioctl(self._socket, _SIOCETHTOOL, bytearray(struct.pack("16sP16x", os.fsencode(name), self._address)))

    def _string(self, offset: int) -> str:
        return decode(self._buffer[offset : offset + _NAME_BYTES].partition(b"\0")[0])

    def driver(self, name: str) -> tuple[str, str]:
        self._call(name, _GDRVINFO)
        return self._string(4), self._string(4 + _NAME_BYTES)

    def names(self, name: str) -> list[str]:
        self._call(name, _GSTRINGS, _STATS_SET, 0)
        (count,) = struct.unpack_from("=I", self._buffer, 8)
        return [self._string(12 + index * _NAME_BYTES) for index in range(count)]

    def values(self, name: str) -> list[int]:
        """On ENA this takes the kernel's network lock and sends the device a command."""
        self._call(name, _GSTATS, 0)
        (count,) = struct.unpack_from("=I", self._buffer, 4)
        return list(struct.unpack_from(f"={count}Q", self._buffer, 8))

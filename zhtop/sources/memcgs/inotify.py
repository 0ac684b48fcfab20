"""inotify, for directories that come and go. The PyPI wrappers start `ldconfig` to find libc."""

import ctypes
import os
import struct
from collections.abc import Iterator

from zhtop.sources.root import libc

APPEARED = 0x100 | 0x80
_VANISHED = 0x200 | 0x40
OVERFLOW = 0x4000
IS_DIRECTORY = 0x40000000
_ONLY_DIRECTORY = 0x01000000
_EVENT = struct.Struct("=iIII")


class Inotify:
    def __init__(self) -> None:
        fd = int(libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC))
        self.fd = fd if fd >= 0 else None  # the user's instances can run out

    def add(self, path: str) -> int | None:
        """None if the directory is gone or the quota is used up."""
        if self.fd is None:
            return None
        mask = ctypes.c_uint32(APPEARED | _VANISHED | _ONLY_DIRECTORY)
        watch = int(libc.inotify_add_watch(self.fd, os.fsencode(path), mask))
        return watch if watch >= 0 else None

    def remove(self, watch: int) -> None:
        libc.inotify_rm_watch(self.fd, watch)

    def events(self) -> Iterator[tuple[int, int, str]]:
        """The watch, mask and name of each event that is waiting."""
        try:
            data = b"" if self.fd is None else os.read(self.fd, 1 << 16)
        except BlockingIOError:
            return
        at = 0
        while at < len(data):
            watch, mask, _, length = _EVENT.unpack_from(data, at)
            at += _EVENT.size + length
            yield watch, mask, os.fsdecode(data[at - length : at].rstrip(b"\0"))

    def close(self) -> None:
        if self.fd is not None:
            os.close(self.fd)
            self.fd = None

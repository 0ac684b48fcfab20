"""About two minutes of history that stands alone. The same bytes serve in memory and on disk."""

import os
from typing import Protocol

from zhtop.history.frames import MOST_BLOCK_BYTES, read_frames


class Block(Protocol):
    start: float  # the time of its first Sample

    @property
    def size(self) -> int: ...

    def read(self, offset: int = 0) -> bytes: ...


class MemoryBlock:
    """Grows on the collector's thread while others read it."""

    def __init__(self, start: float, after: float) -> None:
        self.start = self.end = start
        self.after = after  # the end of the block before
        self.data = bytearray()
        self.sealed = False

    @property
    def size(self) -> int:
        return len(self.data)

    def read(self, offset: int = 0) -> bytes:
        return bytes(self.data[offset:])


class FileBlock:
    def __init__(self, file: str | int, start: float, offset: int, size: int) -> None:
        self._file = file
        self.start = start
        self.offset = offset
        self.size = size

    def read(self, offset: int = 0) -> bytes:
        return read_at(self._file, self.offset + offset, min(self.size - offset, MOST_BLOCK_BYTES))


class Copies:
    """One block that several files hold, as a segment and a clip do. It reads as the most intact of them."""

    def __init__(self, start: float) -> None:
        self.start = start
        self.blocks: list[FileBlock] = []

    @property
    def size(self) -> int:
        return max(block.size for block in self.blocks)

    def read(self, offset: int = 0) -> bytes:
        copies = sorted((block.read(offset) for block in self.blocks), key=len, reverse=True)
        if all(copies[0].startswith(copy) for copy in copies[1:]):
            return copies[0]
        return max(copies, key=lambda data: sum(frame.kind is not None for frame in read_frames(data)))


def read_at(file: str | int, offset: int, size: int) -> bytes:
    """Opens a path for each read, since a directory can hold more recordings than a process has descriptors."""
    if isinstance(file, int):
        return os.pread(file, max(size, 0), offset)
    try:
        with open(file, "rb", buffering=0) as opened:
            return os.pread(opened.fileno(), max(size, 0), offset)
    except FileNotFoundError:  # pruned by the recorder meanwhile
        return b""

"""Appends blocks to a file as they grow. A write that fails part way goes on later from the same byte."""

import errno
import os
from collections import deque
from collections.abc import Sequence

from zhtop.history.block import MemoryBlock
from zhtop.history.index import LISTED, Entry, marker_bytes


class FileWriter:
    def __init__(self, fd: int, since: float = float("-inf"), until: float = float("inf")) -> None:
        """Takes the blocks that start from `since` up to `until`."""
        self._fd = fd
        self._since = since
        self.until = until
        self._entries: deque[Entry] = deque(maxlen=LISTED)
        self.block: MemoryBlock | None = None  # the one being written
        self._taken = 0
        self._unwritten = b""
        self.size = 0
        self.done = False

    def write(self, blocks: Sequence[MemoryBlock]) -> None:
        """Blocks that have left the sequence since the last call are skipped, which readers see as a gap."""
        while True:
            while self._unwritten:
                written = os.write(self._fd, self._unwritten)
                self._unwritten = self._unwritten[written:]
                self.size = self.size + written
            block = self.block
            sealed = block is None or block.sealed  # read before the size, which grows on another thread
            if block and self._taken < block.size:
                self._unwritten = block.read(self._taken)
                self._taken += len(self._unwritten)
                continue
            after = (b for b in blocks if (b.start > block.start if block else b.start >= self._since))
            following = next(after, None) if sealed else None
            if following is None or following.start > self.until:
                self.done = following is not None
                return
            entry = Entry(following.start, self.size)
            self.block = following
            self._taken = 0
            self._unwritten = marker_bytes(entry, list(self._entries))
            self._entries.append(entry)

    @property
    def position(self) -> float:
        """The start of the block being written."""
        return self.block.start if self.block else self._since

    @property
    def deleted(self) -> bool:
        return not os.fstat(self._fd).st_nlink

    def sync(self) -> None:
        try:
            os.fsync(self._fd)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.EROFS):  # a pipe
                raise

    def close(self) -> None:
        os.close(self._fd)

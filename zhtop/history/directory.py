"""Records into a directory: rotates, clips the minutes around critical findings, and prunes its own files."""

import errno
import fcntl
import os
import time
from collections.abc import Callable, Sequence

from zhtop.files import create_dated
from zhtop.history.block import MemoryBlock, read_at
from zhtop.history.index import SIGNATURE
from zhtop.history.journal import BLOCK_SECONDS
from zhtop.history.reader import last_time
from zhtop.history.recording_files import CLIP, SEGMENT, RecordingFiles
from zhtop.history.writer import FileWriter
from zhtop.model.base import UserError

DEFAULT_CAP = 1 << 30
_SEGMENT_SECONDS = 3600
_SEGMENTS_IN_CAP = 8
_CLIP_BEFORE = 180
_CLIP_AFTER = 120
_LONGEST_CLIP = 600
_MOST_RESERVE = 1 << 30
_RESERVE_SHARE = 0.05
_PRUNE_SECONDS = 30
_HEADROOM = 1 / 16


def _claim(path: str) -> int:
    """Makes the directory, and returns the descriptor that locks it."""
    if os.path.islink(path.rstrip("/")):  # root may be writing to a shared folder
        raise UserError(f"{path} is a link, and zhtop follows none to write; name the directory itself")
    try:
        os.makedirs(path, 0o700, exist_ok=True)
        lock = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    except OSError as error:
        raise UserError(f"cannot record to {path}: {error.strerror}") from None
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        os.close(lock)
        why = "another zhtop is recording there" if isinstance(error, BlockingIOError) else error.strerror
        raise UserError(f"cannot record to {path}: {why}") from None
    return lock


class DirectoryWriter:
    def __init__(self, path: str, cap: int = DEFAULT_CAP) -> None:
        self._path = path
        self._cap = cap
        self._lock = _claim(path)
        if not os.access(path, os.W_OK):
            raise UserError(f"cannot record to {path}: it is not writable")
        self._segment: FileWriter | None = None
        self._clip: FileWriter | None = None
        self._open_names: dict[str, str] = {}
        self._since = float("-inf")
        self._clipped = float("-inf")
        self._clip_began = self._critical_at = self._pruned_at = 0.0
        self._pruned_size = 0
        self._cramped = False
        self.block: MemoryBlock | None = None  # the one being written
        self.clip_at: float | None = None  # set from another thread when a finding turns critical

    def last_time(self) -> float:
        """When the newest recording here ends."""
        for name in self._own(SEGMENT.fullmatch)[:-4:-1]:
            try:
                for block in reversed(RecordingFiles(os.path.join(self._path, name)).blocks):
                    if end := last_time(block):
                        return end
            except UserError, OSError:
                continue
        return 0

    def write(self, blocks: Sequence[MemoryBlock]) -> None:
        self._replace_deleted()
        written = sum(writer.size for writer in (self._segment, self._clip) if writer)
        grown = not 0 <= written - self._pruned_size < self._cap * _HEADROOM / 2
        if self._cramped or grown or time.monotonic() > self._pruned_at + _PRUNE_SECONDS:
            self._pruned_size = written
            self._prune()
        self._write_clip(blocks)
        if self._cramped:
            raise OSError(errno.ENOSPC, "the disk is nearly full, and zhtop leaves it some room")
        while True:
            if self._segment is None:
                first = next(block.start for block in blocks if block.start > self._since)
                self._segment = FileWriter(self._create("zhtop", first), first, first + _SEGMENT_SECONDS - 1)
            segment = self._segment
            try:
                segment.write(blocks)
            finally:
                self.block = segment.block
            if segment.size > self._cap // _SEGMENTS_IN_CAP:
                segment.until = segment.position
            if not segment.done:
                return
            self._segment = None
            self._since = segment.position
            segment.close()

    def _replace_deleted(self) -> None:
        """Someone who clears a full disk takes the open files too. They begin again from what is in memory."""
        if self._segment and self._segment.deleted:
            self._segment.close()
            self._segment = None
        if self._clip and self._clip.deleted:
            self._close_clip(self._clip, go_on=True)
        if not (os.path.isdir(self._path) and os.path.samestat(os.stat(self._path), os.fstat(self._lock))):
            old = self._lock
            self._lock = _claim(self._path)
            os.close(old)

    def _close_clip(self, clip: FileWriter, go_on: bool) -> None:
        self._clip = None
        del self._open_names["clip"]
        if go_on and self.clip_at is None:
            self.clip_at = self._critical_at
        clip.close()

    def _write_clip(self, blocks: Sequence[MemoryBlock]) -> None:
        if (at := self.clip_at) is not None:
            if self._clip is None:
                since = max(at - _CLIP_BEFORE - BLOCK_SECONDS / 2, min(self._clipped + 0.001, blocks[-1].start))
                self._clip = FileWriter(self._create("clip", at), since)
                self._clip_began = at
            self._clip.until = min(at + _CLIP_AFTER, self._clip_began + _LONGEST_CLIP)
            self.clip_at = None
            self._critical_at = at
        if clip := self._clip:
            clip.write(blocks)
            if clip.done:
                self._clipped = clip.position
                owed = any(clip.position < block.start <= self._critical_at + _CLIP_AFTER for block in blocks)
                self._close_clip(clip, go_on=owed)

    def _create(self, kind: str, start: float) -> int:
        fd, path = create_dated(self._path, kind, ".zht", start)
        self._open_names[kind] = os.path.basename(path)
        return fd

    def _own(self, named: Callable[[str], object]) -> list[str]:
        """Files with zhtop's own names and user, oldest first."""
        with os.scandir(self._path) as entries:
            found = [entry for entry in entries if named(entry.name) and entry.is_file(follow_symlinks=False)]
        return sorted(entry.name for entry in found if entry.stat().st_uid == os.geteuid())

    def _prune(self) -> None:
        self._pruned_at = time.monotonic()
        names = self._own(SEGMENT.fullmatch) + self._own(CLIP.fullmatch)  # clips go last
        sizes = {name: os.stat(os.path.join(self._path, name)).st_size for name in names}
        disk = os.statvfs(self._path)
        reserve = min(_MOST_RESERVE, _RESERVE_SHARE * disk.f_blocks * disk.f_frsize)
        short = reserve - disk.f_bavail * disk.f_frsize
        over = sum(sizes.values()) - self._cap * (1 - _HEADROOM)
        # When something else fills the disk, giving up all evidence would not save it.
        spare = sum(sizes.values()) - self._cap // _SEGMENTS_IN_CAP
        for name, size in sizes.items():
            if over <= 0 and (short <= 0 or spare < size):
                break
            path = os.path.join(self._path, name)
            if name not in self._open_names.values() and (not size or SIGNATURE in read_at(path, 0, 16)):
                os.unlink(path)
                over = over - size
                short = short - size
                spare = spare - size
        self._cramped = short > reserve / 2

    def sync(self) -> None:
        for writer in filter(None, (self._segment, self._clip)):
            writer.sync()

    def close(self) -> None:
        for writer in filter(None, (self._segment, self._clip)):
            writer.close()
        os.close(self._lock)

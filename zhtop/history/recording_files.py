"""Opens a recording: a file, a directory of them, or a stream. It may still be growing."""

__lazy_modules__ = ["tempfile"]

import os
import re
import stat
import tempfile
import threading
from operator import attrgetter

from zhtop.history.block import Block, Copies, FileBlock, read_at
from zhtop.history.conflicts import overlap, several_hosts
from zhtop.history.frames import MAGIC
from zhtop.history.index import SIGNATURE, read_index
from zhtop.history.reader import BlockReader
from zhtop.model.base import UserError
from zhtop.model.text import series
from zhtop.threads import start_thread

SEGMENT = re.compile(r"zhtop-\d{8}T\d{6}Z(-\d+)?\.zht")
CLIP = re.compile(r"clip-\d{8}T\d{6}Z(-\d+)?\.zht")
_SNIFF_BYTES = 1 << 20
_PACKERS = {b"\x1f\x8b\x08": "gzip", b"PK\x03\x04": "zip", b"\xfd7zXZ": "xz", b"BZh9": "bzip2"}


def _from_recorder(name: str) -> bool:
    return bool(SEGMENT.fullmatch(name) or CLIP.fullmatch(name))


class _File:
    def __init__(self, file: str | int) -> None:
        self._file = file
        self.size = 0
        self.blocks: list[FileBlock] = []

    def refresh(self) -> bool:
        """Takes in what was appended, and says whether anything was."""
        try:
            size = os.stat(self._file).st_size
        except FileNotFoundError:
            size = 0
        grown = size > self.size
        self.size = max(size, self.size)
        if not grown or (not self.blocks and not self._looks_right(size)):
            return False
        entries = read_index(self._file, self.blocks[-1].offset + 1 if self.blocks else 0, size)
        if not self.blocks and (not entries or entries[0].offset):  # the first marker is damaged
            block = FileBlock(self._file, 0, 0, entries[0].offset if entries else size)
            if first := next(BlockReader(block, whole=False).samples(), None):
                block.start = first.time
                self.blocks.append(block)
        self.blocks += [FileBlock(self._file, entry.start, entry.offset, 0) for entry in entries]
        end = size
        for block in reversed(self.blocks[-len(entries) - 1 :]):
            block.size = end - block.offset
            end = block.offset
        return True

    def _looks_right(self, size: int) -> bool:
        """So that a huge file of another kind is refused without being searched."""
        if SIGNATURE in (head := read_at(self._file, 0, 16)):
            return True
        for magic, packer in _PACKERS.items():
            if head.startswith(magic):  # it leaves some frames as they were, which would pass for damage
                name = self._file if isinstance(self._file, str) else "the stream"
                raise UserError(f"{name} is packed with {packer}; unpack it first")
        ends = read_at(self._file, 0, _SNIFF_BYTES), read_at(self._file, max(size - _SNIFF_BYTES, 0), _SNIFF_BYTES)
        return any(SIGNATURE in end for end in ends) or (size < _SNIFF_BYTES and MAGIC in ends[0])


class RecordingFiles:
    def __init__(self, path: str, wait: bool = False) -> None:
        """With `wait`, a stream is read as it comes, and not to its end first."""
        self.name = "standard input" if path == "-" else path
        self._directory = path if os.path.isdir(path) else None
        self._files: dict[str | int, _File] = {}
        self.blocks: list[Block] = []
        self._copies: dict[float, Copies] = {}
        self._spooler: threading.Thread | None = None
        self.stream_problem = ""
        if path == "-" or not (self._directory or stat.S_ISREG(os.stat(path).st_mode)):
            self._spool(path, wait)
        elif not self._directory:
            self._files[path] = _File(path)
        self.refresh()

    @property
    def streaming(self) -> bool:
        return bool(self._spooler and self._spooler.is_alive())

    @property
    def empty(self) -> bool:
        """Nothing has been written yet, or only part of the first sample."""
        return bool(self._directory or self.blocks) or not any(file.size for file in self._files.values())

    def require_blocks(self) -> None:
        if self.stream_problem:
            raise UserError(f"{self.stream_problem}; set TMPDIR, or name a file")
        if not self.blocks:
            raise UserError(
                f"{self.name} " + ("holds no zhtop recording" if self._directory else "is not a zhtop recording")
            )

    def _spool(self, path: str, wait: bool) -> None:
        """A stream cannot seek, so it is copied to a nameless file."""
        if path == "-" and os.isatty(0):
            raise UserError("standard input is a terminal; pipe a recording in, or name a file")
        source = os.dup(0) if path == "-" else os.open(path, os.O_RDONLY)
        self._spooled = spool = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 - lives as long as the recording

        def copy() -> None:
            head = b""
            try:
                while chunk := os.read(source, 1 << 16):
                    head += chunk[: _SNIFF_BYTES - len(head)]
                    if len(head) >= _SNIFF_BYTES and SIGNATURE not in head:
                        break
                    while chunk:
                        chunk = chunk[spool.write(chunk) :]
            except OSError as error:
                self.stream_problem = f"cannot copy the stream to {tempfile.gettempdir()}: {error.strerror}"
            os.close(source)

        self._files[spool.fileno()] = _File(spool.fileno())
        self._spooler = start_thread("stream", copy)
        if not wait:
            self._spooler.join()

    def refresh(self) -> bool:
        changed = False
        if self._directory:
            names = [name for name in sorted(os.listdir(self._directory)) if name.endswith(".zht")]
            if any(map(SEGMENT.fullmatch, names)):  # a recorder's directory, where other files would overlap its own
                names = list(filter(_from_recorder, names))
            paths = [os.path.join(self._directory, name) for name in names]
            changed = bool(self._files.keys() - paths)
            self._files = {path: self._files.get(path) or _File(path) for path in paths if os.path.isfile(path)}
        for file in self._files.values():
            changed |= file.refresh()
        if changed:
            self._join({str(path): file.blocks for path, file in self._files.items()})
        return changed

    def _join(self, files: dict[str, list[FileBlock]]) -> None:
        if hosts := several_hosts(files, _from_recorder):
            raise UserError(f"{self.name} holds recordings of several hosts: {hosts}")
        recorders = all(_from_recorder(os.path.basename(path)) for path in files)
        if len(files) > 1 and not recorders and (names := overlap(files)):
            raise UserError(f"{self.name} holds recordings of the same time, {names}; name one file")
        by_start: dict[float, list[FileBlock]] = {}
        for block in sorted((block for blocks in files.values() for block in blocks), key=attrgetter("start")):
            by_start.setdefault(block.start, []).append(block)
        # Kept from one refresh to the next, since what was decoded is cached by block.
        self._copies = {at: self._copies.get(at) or Copies(at) for at, blocks in by_start.items() if len(blocks) > 1}
        for start, copies in self._copies.items():
            copies.blocks = by_start[start]
        self.blocks = [self._copies.get(start) or blocks[0] for start, blocks in by_start.items()]

    def losses(self) -> list[str]:
        """What is missing before the first block, or in whole files."""
        found = []
        if any(file.blocks and file.blocks[0].offset for file in self._files.values()):
            found.append("damaged at its start: what came before the first intact block is lost")
        ruined = [os.path.basename(str(path)) for path, file in self._files.items() if file.size and not file.blocks]
        if ruined:
            found.append(f"damaged: nothing can be read in {series(ruined)}")
        return found

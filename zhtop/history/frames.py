"""A block is a run of zstd frames, each a checksummed msgpack record. docs/format.md describes them."""

from collections.abc import Iterator
from compression import zstd
from typing import NamedTuple

import msgspec
from msgspec import Raw

from zhtop.model.base import Record, UserError

MAGIC = b"\x28\xb5\x2f\xfd"
HEAD, TICK, SUMMARY = range(3)
MOST_FRAME_BYTES = 8 << 20
MOST_BLOCK_BYTES = 16 << 20
NIL = Raw(b"\xc0")
_MOST_FAILURES = 200
_HAS_CHECKSUM = 0b100  # in the byte after the magic number
_SETTINGS: dict[int, int] = {
    zstd.CompressionParameter.compression_level: 7,
    zstd.CompressionParameter.checksum_flag: True,
}


class _Envelope(Record, frozen=True):
    kind: int
    body: Raw


class Frame(NamedTuple):
    kind: int | None  # None where bytes are damaged or cut short
    body: Raw
    end: int


class TooLarge(UserError):
    def __init__(self) -> None:
        limits = f"{MOST_FRAME_BYTES >> 20} MiB a sample or {MOST_BLOCK_BYTES >> 20} MiB a block"
        super().__init__(f"the recording unpacks past the limit of {limits}")


class FrameWriter:
    def __init__(self) -> None:
        self._compressor = zstd.ZstdCompressor(options=_SETTINGS)
        self._encoder = msgspec.msgpack.Encoder()
        self.unpacked = 0

    def frame(self, kind: int, record: Record) -> bytes:
        payload = self._encoder.encode((kind, record))
        self.unpacked += len(payload)
        return self._compressor.compress(payload, zstd.ZstdCompressor.FLUSH_FRAME)


_envelopes = msgspec.msgpack.Decoder(_Envelope)


def _open(data: memoryview, exact: bool) -> _Envelope | None:
    """With `exact`, the frame must fill the data."""
    try:
        unpacked_size = zstd.get_frame_info(data).decompressed_size or 0
        if not (0 < unpacked_size <= MOST_FRAME_BYTES and data[len(MAGIC)] & _HAS_CHECKSUM):
            return None
        size = zstd.get_frame_size(data)
        if exact and size != len(data):
            return None
        return _envelopes.decode(zstd.ZstdDecompressor().decompress(data[:size]))
    except zstd.ZstdError, msgspec.DecodeError, RecursionError:
        return None


def _is_bomb(data: memoryview) -> bool:
    """Damage can make any frame claim a huge size; a bomb really unpacks to one."""
    try:
        return len(zstd.ZstdDecompressor().decompress(data, MOST_FRAME_BYTES + 1)) > MOST_FRAME_BYTES
    except zstd.ZstdError:
        return False


def read_frames(data: bytes) -> Iterator[Frame]:
    """Finds each frame by its magic number, so damage costs only the frames that it touches."""
    view = memoryview(data)
    start = data.find(MAGIC)
    failures = 0
    while start >= 0 and failures < _MOST_FAILURES:
        following = data.find(MAGIC, start + 1)
        end = len(data) if following < 0 else following
        if envelope := _open(view[start:end], exact=True):
            yield Frame(envelope.kind, envelope.body, end)
        else:
            failures += 1
            # Intact, if junk follows it or the magic number happens to occur inside it.
            if envelope := _open(view[start:], exact=False):
                yield Frame(envelope.kind, envelope.body, start + 1)
            elif _is_bomb(view[start:]):
                raise TooLarge
            yield Frame(None, NIL, start + bool(envelope))
        start = following

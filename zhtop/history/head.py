"""The frame that begins a block: the trackers' states at that time, by name."""

from msgspec import Raw, msgpack

from zhtop.history import format_1
from zhtop.history.frames import NIL
from zhtop.model.base import Record, Time

type States = dict[str, tuple[int, Raw]]  # each with its version


class Head(Record, frozen=True):
    start: Time
    digest_version: int
    digest: Raw
    states: dict[str, tuple[int, Raw]] = {}  # noqa: RUF012 - msgspec copies it


def head_of(start: float, states: States) -> Head:
    return Head(start, 0, NIL, states)


def decode_head(body: Raw) -> Head:
    head = msgpack.decode(body, type=Head)
    if head.digest_version != format_1.DIGEST_VERSION:
        return head
    items = msgpack.decode(head.digest, type=list[Raw])
    states = {
        name: (1, Raw(msgpack.encode([items[place] for place in places if place < len(items)])))
        for name, places in format_1.DIGEST_PLACES.items()
    }
    return head_of(head.start, states)

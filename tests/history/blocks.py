"""Blocks in memory, and copies of them as another zhtop or a fault would have left them."""

from msgspec import msgpack

from tests.scripted import framed
from zhtop.history.block import MemoryBlock
from zhtop.history.frames import read_frames
from zhtop.timeline.journal import DiagnosingJournal


def recorded(samples):
    journal = DiagnosingJournal(86400)
    for sample in samples:
        journal.append(sample)
    journal.seal()
    return journal.blocks


def records_of(block):
    """Each is a frame's kind and its body, as plain lists."""
    return [[frame.kind, msgpack.decode(frame.body)] for frame in read_frames(block.read())]


def block_of(start, records):
    block = MemoryBlock(start, start)
    block.data += b"".join(framed(msgpack.encode(record)) for record in records)
    return block


def with_states(blocks, change):
    """`change` alters the states in each head, which are [version, state] by name."""
    changed = []
    for block in blocks:
        records = records_of(block)
        _, head = records[0]
        change(head[3])
        changed.append(block_of(block.start, records))
    return changed

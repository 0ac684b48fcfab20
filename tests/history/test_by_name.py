"""What format 1 has no place for is stored under its name, and a name that is not known is skipped."""

import importlib.util

import pytest
from msgspec import Raw, msgpack

from tests.history.blocks import block_of, recorded, records_of
from tests.scripted import START, quiet
from zhtop.history import ticks
from zhtop.history.frames import HEAD, SUMMARY, TICK
from zhtop.history.head import decode_head
from zhtop.history.journal import Journal
from zhtop.history.reader import BlockReader, stored_summary
from zhtop.model import sample as sample_module
from zhtop.model import sources
from zhtop.model.base import Record
from zhtop.model.sample import Sample
from zhtop.model.trace import Grid, Trace


class Disks(Record, frozen=True):
    busy: dict[str, int]


class LaterSample(Sample, frozen=True):
    disks: Disks | None = None
    user_stacks: str | None = None


class Reverser:
    def pack(self, reading):
        return Raw(msgpack.encode(reading[::-1]))

    def unpack(self, packed):
        return msgpack.decode(packed)[::-1]


@pytest.fixture
def later(monkeypatch):
    """The ticks module of a zhtop with two more readings: one that repeats, and one that is packed."""
    with monkeypatch.context() as patch:
        patch.setattr(sample_module, "Sample", LaterSample)
        patch.setattr(sample_module, "CODECS", sample_module.CODECS | {"user_stacks": (Reverser, Reverser)})
        patch.setitem(sources.SOURCES, "disks", sources.Source("disks", "disks", "", "disks"))
        module = importlib.util.module_from_spec(ticks.__spec__)
        ticks.__spec__.loader.exec_module(module)
    return module


SAMPLES = [
    LaterSample(START + second, 1, disks=Disks({"nvme0n1": busy}), user_stacks="main;train")
    for second, busy in enumerate([5, 5, 9])
]


def bodies(later):
    writer = later.TickWriter()
    return [msgpack.encode(writer.tick(number, sample)) for number, sample in enumerate(SAMPLES)]


def test_new_readings_come_back(later):
    unpacker, found = later.Unpacker(), [None]
    for tick in map(later.decode_tick, bodies(later)):
        found.append(unpacker.unpack(tick, later.with_repeats(tick, found[-1])))
    assert found[1:] == SAMPLES


def test_a_new_reading_is_not_stored_again_while_it_stands(later):
    assert [b"nvme0n1" in body for body in bodies(later)] == [True, False, True]


def test_a_new_reading_that_repeats_a_lost_one_says_so(later):
    sample = later.with_repeats(later.decode_tick(bodies(later)[1]), None)
    assert (sample.disks, sample.unavailable) == (None, {"disks": "lost in a damaged part of the recording"})


def test_this_zhtop_skips_the_new_readings(later):
    records = [[HEAD, [START, 0, None]], *([TICK, Raw(body)] for body in bodies(later))]
    reader = BlockReader(block_of(START, records))
    assert list(reader.samples()) == [Sample(sample.time, 1) for sample in SAMPLES]
    assert (reader.lost, reader.cut) == (0, False)


def stored(series, states=dict):
    journal = Journal(0)
    journal.store(quiet(1), Trace(START, START + 1, series), [], states)
    journal.seal()
    return journal.blocks[0]


def test_a_state_comes_back_with_its_version():
    states = {"disks": (3, Raw(msgpack.encode({"nvme0n1": [1, 2]})))}
    assert BlockReader(stored({}, lambda: states)).take().states == states


@pytest.mark.parametrize(
    "series",
    [
        {},
        {"live": 0, "dying": 7, "heat": Grid(8, bytes(range(16)))},
        {"dying": 7, "swapped": 12, "pressure": 0.25, "disks": Grid(2, b"\1\2\3\4")},
        {"heat": Grid(9, bytes(range(18)))},
    ],
    ids=["none", "with places", "without places", "outgrown its place"],
)
def test_series_come_back(series):
    assert stored_summary(stored(series)).slots == [Trace(START, START + 1, series)]


def test_what_format_1_has_a_place_for_stays_there():
    (block,) = recorded([quiet(1, 1)])
    records = dict(records_of(block))
    (slot,) = records[SUMMARY][2]
    assert (len(slot[2]), slot[3:5]) == (8, [240, 40])
    assert records[TICK][2][12][1:3] == [240, 40]


def test_a_digest_with_fewer_items_gives_the_states_that_it_has():
    head = decode_head(msgpack.encode([START, 1, [START - 5, "spikes"]]))
    states = {name: msgpack.decode(state) for name, (_, state) in head.states.items()}
    assert (states["run"], states["cpu"], states["log"]) == ([START - 5], ["spikes"], [])

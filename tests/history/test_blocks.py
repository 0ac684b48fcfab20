"""A block's limits, and what its reader makes of frames that are intact but out of place."""

from compression import zstd

import pytest
from msgspec import msgpack

from tests.history.blocks import block_of, recorded, records_of
from tests.scripted import START, quiet
from zhtop.history.frames import TICK, TooLarge, read_frames
from zhtop.history.reader import BlockReader, stored_summary
from zhtop.history.summary import keep_marks
from zhtop.model.events import CRITICAL, WARNING, Event
from zhtop.model.loops import Units
from zhtop.model.sample import Sample

SAMPLES = [quiet(second, 1, units=Units((), services)) for second, services in enumerate([30, 31, 31, 32])]
(BLOCK,) = recorded(SAMPLES)
HEAD, *TICKS, SUMMARY = records_of(BLOCK)


def read(*records):
    reader = BlockReader(block_of(START, records))
    return list(reader.samples()), reader


def test_a_reading_is_not_repeated_across_a_lost_sample():
    samples, reader = read(HEAD, TICKS[0], *TICKS[2:], SUMMARY)
    assert [sample.units for sample in samples] == [SAMPLES[0].units, None, SAMPLES[3].units]
    assert ["units" in sample.unavailable for sample in samples] == [False, True, False]
    assert samples[1].host == SAMPLES[0].host
    assert (reader.lost, reader.intact_until) == (1, START)


def test_samples_that_are_lost_at_the_end_are_counted():
    assert read(HEAD, *TICKS[:2], SUMMARY)[1].lost == 2


def test_time_never_runs_backwards():
    assert read(HEAD, *TICKS[:3], TICKS[1])[0] == SAMPLES[:3]


def test_the_summary_of_another_block_is_not_taken():
    assert stored_summary(block_of(START, [HEAD, SUMMARY])).samples == 4
    assert stored_summary(block_of(START - 120, [HEAD, SUMMARY])) is None


def test_a_frame_without_a_checksum_is_not_trusted():
    assert [frame.kind for frame in read_frames(zstd.compress(msgpack.encode(TICKS[0])))] == [None]


def test_a_block_with_too_many_samples_is_refused():
    with pytest.raises(TooLarge):
        read(HEAD, *([TICK, [number, 0, [START + number, 1]]] for number in range(1100)))


def test_a_short_interval_makes_more_blocks_and_not_longer_ones():
    blocks = recorded(Sample(START + number / 10, 0.1, 0.1) for number in range(130))
    assert [stored_summary(block).samples for block in blocks] == [120, 10]


def test_a_flood_of_marks_keeps_notes_and_the_gravest():
    kept = [Event(START, "note"), Event(START + 1, "nic_reset", severity=CRITICAL)]
    marks = keep_marks([*kept, *(Event(START + second, "oom_kill", severity=WARNING) for second in range(2, 100))])
    assert (marks[:2], len(marks)) == (kept, 48)

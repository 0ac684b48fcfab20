"""Random access: it shows nothing from the future, follows a growing block, and holds little."""

from tests.history.blocks import recorded
from tests.scripted import START, held, quiet
from tests.timeline.runs import played, timeline_of, troubled
from zhtop.history.block import MemoryBlock
from zhtop.model.events import Event
from zhtop.timeline.cache import BlockCache
from zhtop.timeline.journal import DiagnosingJournal
from zhtop.timeline.timeline import Timeline


def noted(second):
    return quiet(second, 1, events=(Event(START + second, "note", str(second)),))


def test_marks_can_be_limited_to_what_was_known():
    timeline = timeline_of(recorded(held(quiet(second), 2, 2, 5) for second in range(1, 10)))
    assert [mark.seconds for mark in timeline.marks(end=START + 4)] == [5]
    assert [mark.seconds for mark in timeline.marks(end=START + 4, known_only=True)] == [2]


def test_a_wide_column_has_the_samples_up_to_the_playhead_and_no_later():
    timeline = timeline_of(recorded(quiet(second, 1, dying=second) for second in range(1, 31)))
    shown = [timeline.columns(int(START // 10) + 1, 1, 10, START + second)[0] for second in (13, 17, 30)]
    assert [column.number("dying") for column in shown] == [13, 17, 20]


def test_the_marks_of_a_growing_block_are_followed():
    journal = DiagnosingJournal(600)
    timeline = Timeline(lambda: journal.blocks)
    for count in (1, 2):
        journal.append(noted(count))
        assert len(timeline.marks()) == count


def test_half_a_frame_at_the_end_is_no_loss_while_the_recording_grows():
    blocks = recorded(map(noted, (1, 2)))
    del blocks[0].data[-9:]
    timeline = timeline_of(blocks)
    timeline.latest()
    assert timeline.losses(growing=True) == []
    assert timeline.losses() == [(START + 2, "the end of that block is lost")]


def test_blocks_that_overlap_play_each_sample_once():
    samples = troubled(2)
    blocks = recorded(samples[:3]) + recorded(samples[1:])
    assert [moment.sample for moment in played(blocks)] == samples


def test_a_cache_lets_go_of_the_block_that_was_used_longest_ago():
    cache, blocks = BlockCache(2), [MemoryBlock(start, 0) for start in range(3)]
    cache.keep(blocks[0], "a")
    cache.keep(blocks[1], "b")
    cache.get(blocks[0])
    cache.keep(blocks[2], "c")
    assert list(map(cache.get, blocks)) == ["a", None, "c"]

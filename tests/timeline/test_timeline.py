"""Random access: it shows nothing from the future, follows a growing block, and holds little."""

import weakref

from tests.history.blocks import recorded
from tests.scripted import FAULT, START, held, quiet, write
from tests.timeline.runs import played, timeline_of, troubled
from zhtop.history.block import MemoryBlock
from zhtop.model.events import Event
from zhtop.timeline.cache import BlockCache
from zhtop.timeline.journal import DiagnosingJournal
from zhtop.timeline.recording import Recording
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


def test_a_time_before_the_start_gives_the_first_sample():
    assert timeline_of(recorded(map(noted, (5, 6)))).at(START).sample == noted(5)


def test_jumping_from_a_mark_leaves_it():
    timeline = timeline_of(recorded(map(noted, (1, 2, 3))))
    assert (timeline.previous_mark(START + 2).subject, timeline.next_mark(START + 2).subject) == ("1", "3")


def test_the_worst_spike_is_the_gravest_and_not_the_longest():
    samples = (held(held(quiet(second), 1, 2.2, 3, stack=FAULT), 2, 7.2, 0.5) for second in range(1, 10))
    assert timeline_of(recorded(samples)).worst_spike().cpu == 2


def test_a_typed_time_is_by_the_clock_as_it_stood_then():
    timeline = timeline_of(recorded(quiet(second, 1, skew=-3600.0 * (second > 5)) for second in range(1, 11)))
    assert [round(timeline.time_of(text) - START) for text in ("14:00:03", "13:00:08")] == [3, 8]


def test_columns_that_miss_their_deadline_say_so_and_come_later():
    timeline = timeline_of(recorded(quiet(second, 1, dying=second) for second in range(1, 6)))
    assert timeline.columns(int(START), 3, 1, START + 5, deadline=0) == [None] * 3
    assert timeline.merged.unfinished
    assert [column.number("dying") for column in timeline.columns(int(START), 3, 1, START + 5)] == [1, 2, 3]


def test_the_moments_of_the_block_before_are_let_go_soon_after_it_ends():
    class Witness:
        pass

    journal = DiagnosingJournal(600)
    timeline, witness = Timeline(lambda: journal.blocks), Witness()
    held_on_to = weakref.ref(witness)
    for second in (0, *range(120, 140)):
        moment = journal.append(quiet(second, 1))
        timeline.remember(journal.blocks[-1], moment._replace(marks=[witness]), journal.traces[-1])
        witness = None
        if second == 121:
            assert held_on_to()
    assert held_on_to() is None


def test_a_recording_that_was_not_closed_says_so(tmp_path):
    (loss,) = Recording(write(tmp_path / "a.zht", map(noted, (1, 2)), close=False)).losses()
    assert loss.startswith("not closed: it ends at 2027-01-02 14:00:02")

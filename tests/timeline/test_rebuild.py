"""A state that a recording lacks is rebuilt from earlier samples, or is said to be incomplete."""

import json

import pytest

from tests.history.blocks import block_of, recorded, records_of, with_states
from tests.scripted import moments
from tests.timeline.runs import PER_BLOCK, command, jumped_to, played, saved, timeline_of, troubled
from zhtop.diagnosis.loops.tracker import LOOPS
from zhtop.diagnosis.network.tracker import NETWORK
from zhtop.diagnosis.trackers import TRACKERS
from zhtop.diagnosis.verdict import not_examined
from zhtop.history.block import MemoryBlock
from zhtop.history.frames import read_frames
from zhtop.timeline.rebuild import REACH_BLOCKS
from zhtop.timeline.recording import Recording

SAMPLES = troubled(REACH_BLOCKS + 4)
LIVE = list(moments(SAMPLES))
BLOCKS = recorded(SAMPLES)
LACKING = with_states(BLOCKS, lambda states: states.pop("network"))
FROM_THE_THIRD_BLOCK = {"network history": "nothing is known from before 14:04:00"}

either_way = pytest.mark.parametrize("read", [played, jumped_to])


def resets(moment):
    """One for each sample that the state has taken in."""
    return moment.state(NETWORK).resets["eth0"][""]


@either_way
@pytest.mark.parametrize("fault", ["missing", "other version", "garbled"])
@pytest.mark.parametrize("tracker", TRACKERS, ids=lambda tracker: tracker.name)
def test_a_state_is_rebuilt_as_it_was_live(tracker, fault, read):
    def spoil(states):
        del states[tracker.name]
        if fault != "missing":  # the empty list would pass for a state
            states[tracker.name] = [tracker.version, [7]] if fault == "garbled" else [tracker.version + 1, []]

    assert read(with_states(BLOCKS[:3], spoil)) == LIVE[: 3 * PER_BLOCK]


@either_way
def test_a_digest_of_another_version_is_rebuilt(read):
    def outdated(block):
        _, *rest = records_of(block)
        return block_of(block.start, [[0, [block.start, 2, "unreadable"]], *rest])

    assert read(list(map(outdated, BLOCKS[:3]))) == LIVE[: 3 * PER_BLOCK]


@either_way
def test_a_block_whose_head_is_lost_goes_on_from_the_one_before(read):
    assert read([BLOCKS[0], block_of(BLOCKS[1].start, records_of(BLOCKS[1])[1:])]) == LIVE[: 2 * PER_BLOCK]


def test_a_head_with_every_state_needs_no_earlier_block():
    unreadable = MemoryBlock(BLOCKS[0].start, 0)
    unreadable.data += b"x"
    unreadable.read = lambda *_: pytest.fail("an earlier block was read")
    assert timeline_of([unreadable, BLOCKS[1]]).latest() == LIVE[2 * PER_BLOCK - 1]


def test_the_state_of_an_unknown_tracker_is_skipped():
    assert played(with_states(BLOCKS[1:2], lambda states: states.update(disks=[3, "?"]))) == LIVE[3:6]


def test_one_pass_forgets_nothing_however_long():
    assert played(LACKING) == LIVE


def test_a_replay_that_runs_from_the_start_forgets_nothing():
    timeline = timeline_of(LACKING)
    assert [timeline.at(sample.time) for sample in SAMPLES] == LIVE


def test_a_jump_is_complete_and_quiet_as_far_as_the_reach():
    moment = timeline_of(LACKING).at(BLOCKS[REACH_BLOCKS].start)
    assert moment == LIVE[REACH_BLOCKS * PER_BLOCK]
    assert not_examined(moment) == {}


def test_a_jump_past_the_reach_says_since_when_it_knows():
    moment = timeline_of(LACKING).at(BLOCKS[REACH_BLOCKS + 2].start)
    assert resets(moment) == REACH_BLOCKS * PER_BLOCK + 1
    assert not_examined(moment) == FROM_THE_THIRD_BLOCK
    assert moment.state(LOOPS) == LIVE[(REACH_BLOCKS + 2) * PER_BLOCK].state(LOOPS)


def test_a_jump_past_the_reach_with_no_state_at_all_names_every_tracker():
    moment = timeline_of(with_states(BLOCKS, dict.clear)).at(BLOCKS[REACH_BLOCKS + 2].start)
    assert not_examined(moment).keys() == {f"{tracker.name} history" for tracker in TRACKERS}


def test_a_jump_back_reaches_as_far_as_a_first_jump():
    timeline = timeline_of(LACKING)
    timeline.latest()  # as opening a recording does
    assert timeline.at(BLOCKS[5].start) == LIVE[5 * PER_BLOCK]


def test_a_rebuild_begins_at_the_last_state_that_was_stored():
    assert timeline_of(BLOCKS[:-3] + LACKING[-3:]).latest() == LIVE[-1]


def test_a_block_that_was_seen_half_written_is_rebuilt_from_in_full():
    whole = LACKING[0].read()
    cut = list(read_frames(whole))[1].end
    growing = MemoryBlock(LACKING[0].start, 0)
    growing.data += whole[:cut]
    blocks = [growing]
    timeline = timeline_of(blocks)
    assert timeline.latest() == LIVE[0]
    growing.data += whole[cut:]
    blocks.append(LACKING[1])
    assert timeline.latest() == LIVE[2 * PER_BLOCK - 1]


@either_way
def test_it_says_so_where_the_earlier_blocks_are_gone(read):
    found = read(LACKING[2:5])
    assert list(map(resets, found)) == list(range(1, 10))
    assert list(map(not_examined, found)) == [FROM_THE_THIRD_BLOCK] * 9


def test_a_state_that_is_rebuilt_in_full_is_no_longer_incomplete():
    def spoil(states):
        del states["network"]
        states["run"][1][1] = {"network": BLOCKS[1].start}

    assert played([BLOCKS[0], *with_states(BLOCKS[1:2], spoil)]) == LIVE[: 2 * PER_BLOCK]


def test_it_stops_saying_so_after_an_hour():
    first, *_, last = played(with_states(recorded(troubled(32))[1:], lambda states: states.pop("loops")))
    assert (list(not_examined(first)), not_examined(last)) == (["loops history"], {})


@pytest.mark.parametrize(("first", "said"), [(0, {}), (2, FROM_THE_THIRD_BLOCK)])
def test_json_and_check_say_what_is_incomplete(tmp_path, capfd, first, said):
    path = saved(tmp_path / "a.zht", LACKING[first:4])
    assert json.loads(command(capfd, "json", path)[1].splitlines()[-1])["unavailable"] == said
    assert json.loads(command(capfd, "check", "--json", path)[1])["not_examined"] == said


@either_way
def test_a_new_run_takes_nothing_from_the_one_before(read):
    later = troubled(2, first_block=2)
    blocks = with_states(BLOCKS[:2] + recorded(later), lambda states: states.pop("network"))
    assert read(blocks) == LIVE[: 2 * PER_BLOCK] + list(moments(later))


@either_way
def test_nor_does_it_when_its_own_start_is_gone(read):
    later = recorded(troubled(2, first_block=1))[1:]
    last = read(with_states(BLOCKS[:1] + later, lambda states: states.pop("network")))[-1]
    assert (resets(last), not_examined(last)) == (PER_BLOCK, FROM_THE_THIRD_BLOCK)


def exported(tmp_path, capfd, blocks, start):
    whole, part = saved(tmp_path / "whole.zht", blocks), tmp_path / "part.zht"
    assert command(capfd, "export", whole, "--format", "zht", "--from", start, "--output", part)[0] == 0
    return [moment for _, moment in Recording(str(part)).timeline.play()]


@pytest.mark.parametrize("blocks", [BLOCKS, LACKING], ids=["stored", "rebuilt"])
@pytest.mark.parametrize(("start", "first"), [("14:07:50", 12), ("14:08:30", 13)])
def test_an_exported_part_keeps_what_was_known(tmp_path, capfd, blocks, start, first):
    assert exported(tmp_path, capfd, blocks, start) == LIVE[first:]


def test_an_exported_part_keeps_what_was_not_known(tmp_path, capfd):
    last = exported(tmp_path, capfd, LACKING[2:5], "14:08:30")[-1]
    assert (resets(last), not_examined(last)) == (9, FROM_THE_THIRD_BLOCK)

"""Recordings of version 0.1 have one digest in each head. It gives the states that folding the samples does."""

from pathlib import Path

from msgspec.structs import replace

import zhtop
from tests.history.blocks import block_of, recorded, records_of
from tests.scripted import held, moments, quiet
from tests.timeline.runs import played, timeline_of, troubled
from zhtop.history.frames import HEAD
from zhtop.history.recording_files import RecordingFiles
from zhtop.model.network import Counter, Nic, Nics


def at_the_start_of(block):
    """Read alone, so that nothing can be rebuilt."""
    return next(timeline_of([block]).play())[0]


def test_the_first_releases_recording():
    first, second = RecordingFiles(str(Path(__file__).with_name("format-1.zht"))).blocks
    *_, last = moments(moment.sample for moment in played([first]))
    makers = last.known.states["memcgs"].ledger.makers
    makers["ecs-agent"] = replace(makers["ecs-agent"], streak=0, streak_floor=0)  # that release had no streaks
    assert at_the_start_of(second) == last.known


def test_the_demo():
    found = played(RecordingFiles(str(Path(zhtop.__file__).with_name("demo.zht"))).blocks)
    assert found == list(moments(moment.sample for moment in found))


def test_every_item_of_a_digest_reaches_its_tracker():
    sample = held(quiet(110), 2, 109.2, 0.5, starves=True)
    nic = Nic("eth0", "ena", at=sample.time, seconds=5, allowances={"bw_in": Counter(9, 9)})
    *_, last = moments([*troubled(1), replace(sample, cpus=replace(sample.cpus, offline=(3,)), nics=Nics((nic,)))])
    cpu, memcgs, loops, network, log = map(last.known.states.get, ("cpu", "memcgs", "loops", "network", "log"))
    digest = [
        last.known.began, cpu.spikes, cpu.starvations, memcgs.trend, memcgs.ledger, loops.restarts,
        network.resets, network.overruns, cpu.offline, log.entries, log.totals,
    ]  # fmt: skip
    assert all(digest)
    (block,) = recorded([quiet(120)])
    assert (
        at_the_start_of(block_of(block.start, [[HEAD, [block.start, 1, digest]], *records_of(block)[1:]])) == last.known
    )

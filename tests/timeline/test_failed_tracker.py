"""Recordings that were made while a tracker had a bug."""

import json

import pytest

from tests.diagnosis.bugs import fail, swap
from tests.history.blocks import recorded
from tests.scripted import START, moments, quiet, write
from tests.timeline.runs import command, jumped_to, played, troubled
from zhtop.diagnosis.network.tracker import NETWORK
from zhtop.diagnosis.tracker import Folded
from zhtop.diagnosis.verdict import not_examined

SAMPLES = troubled(4)


def at_the_fifth(state, sample):
    return sample.time == SAMPLES[4].time


@pytest.mark.parametrize("read", [played, jumped_to])
def test_a_zhtop_without_the_bug_rebuilds_the_state(monkeypatch, read):
    with monkeypatch.context() as buggy:
        fail(buggy, NETWORK, at_the_fifth)
        blocks = recorded(SAMPLES)
    found = read(blocks)
    assert [moment.state(NETWORK) for moment in found] == [moment.state(NETWORK) for moment in moments(SAMPLES)]
    assert not any(moment.known.failures or not_examined(moment) for moment in found)


@pytest.mark.parametrize("read", [played, jumped_to])
def test_a_zhtop_with_the_bug_replays_what_was_shown_live(monkeypatch, read):
    fail(monkeypatch, NETWORK, at_the_fifth)
    assert read(recorded(SAMPLES)) == list(moments(SAMPLES))


def test_check_is_not_ok_while_a_tracker_fails(monkeypatch, tmp_path, capfd):
    path = write(tmp_path / "a.zht", map(quiet, range(1, 5)))
    assert command(capfd, "check", path)[0] == 0
    fail(monkeypatch, NETWORK, lambda _, sample: sample.time == START + 2)
    status, output = command(capfd, "check", "--json", path)
    assert (status, [finding["kind"] for finding in json.loads(output)["findings"]]) == (1, ["internal_error"])


def test_a_state_that_cannot_be_stored_costs_no_sample(monkeypatch):
    with monkeypatch.context() as buggy:
        swap(buggy, NETWORK, fold=lambda *_: Folded(object()))
        blocks = recorded(SAMPLES)
    assert played(blocks) == list(moments(SAMPLES))

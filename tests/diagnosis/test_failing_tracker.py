"""A tracker that fails loses only itself, and says so."""

import pytest

from tests.diagnosis.bugs import fail, swap
from tests.scripted import START, incident, moments, quiet
from zhtop.diagnosis.log.tracker import LOG
from zhtop.diagnosis.memcgs.tracker import MEMCGS
from zhtop.diagnosis.network.tracker import NETWORK
from zhtop.diagnosis.trackers import TRACKERS, trace_of
from zhtop.diagnosis.verdict import diagnose
from zhtop.model.events import WARNING, Event
from zhtop.model.findings import Thresholds

INCIDENT = list(incident(cores=4, seconds=24, hot=2))


def resetting(seconds):
    return list(moments(quiet(second, 1, events=(Event(START + second, "nic_reset", "eth0"),)) for second in seconds))


def resets(found):
    return [moment.state(NETWORK).resets["eth0"][""] for moment in found]


def errors(moment):
    return [finding for finding in diagnose(moment, Thresholds()).findings if finding.kind == "internal_error"]


def told(found):
    return [event for moment in found for event in moment.events if event.kind == "internal_error"]


@pytest.mark.parametrize("broken", TRACKERS, ids=lambda tracker: tracker.name)
def test_the_others_go_on_and_it_is_told_once(monkeypatch, broken):
    *_, healthy = moments(INCIDENT)
    fail(monkeypatch, broken, lambda _, sample: sample.time > START + 18)
    found = list(moments(INCIDENT))
    for tracker in TRACKERS:
        if tracker not in (broken, LOG):  # the log has the failure too
            assert found[-1].state(tracker) == healthy.state(tracker)
    assert found[-1].state(LOG).totals["restart"] == (1 if broken is LOG else 2)
    assert told(found) == [Event(START + 19, "internal_error", f"the {broken.name} tracker", severity=WARNING)]
    (finding,) = errors(found[-1])
    assert (finding.subject, finding.severity) == (f"{broken.name} tracker", WARNING)
    assert finding.summary.endswith("internal error: KeyError"), "its text may quote the host"


@pytest.mark.parametrize(
    ("bad", "counts"), [({3}, [1, 2, 2, 3, 4, 5, 6, 7, 8]), ({3, 4, 5, 6, 7}, [1, 2, 2, 2, 2, 2, 2, 3, 4])]
)
def test_bad_samples_cost_only_themselves(monkeypatch, bad, counts):
    fail(monkeypatch, NETWORK, lambda _, sample: sample.time - START in bad)
    assert resets(resetting(range(1, 10))) == counts


def test_failures_that_are_apart_do_not_add_up_to_a_poisoned_state(monkeypatch):
    fail(monkeypatch, NETWORK, lambda state, sample: state.resets and (sample.time - START) % 2 == 0)
    assert resets(resetting(range(1, 14)))[-1] == 7


def test_a_poisoned_state_is_given_up(monkeypatch):
    fail(monkeypatch, NETWORK, lambda state, sample: state.resets == {"eth0": {"": 4}})
    found = resetting(range(1, 11))
    assert resets(found) == [1, 2, 3, 4, 4, 4, 4, 1, 2, 3]
    assert errors(found[-1]), "what it knew is lost, so the finding stays"
    assert found[-1].known.incomplete == {"network": START + 8}


def test_the_finding_closes_and_a_later_failure_is_told_anew(monkeypatch):
    fail(monkeypatch, NETWORK, lambda _, sample: sample.time - START in (2, 1000))
    found = resetting([1, 2, 900, 903, 1000])
    assert [len(errors(moment)) for moment in found] == [0, 1, 1, 0, 1]
    assert [event.time - START for event in told(found)] == [2, 1000]


def test_a_series_that_fails_leaves_the_others(monkeypatch):
    swap(monkeypatch, MEMCGS, series=lambda sample: 1 // 0)
    assert list(trace_of(quiet(1)).series) == ["heat"]

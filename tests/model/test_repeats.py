import pytest
from msgspec.structs import replace

from zhtop.model.events import CRITICAL, WARNING, Event
from zhtop.model.repeats import Folder


def folded(*events, **options):
    folder = Folder(**options)
    for event in events:
        folder.add(event)
    return folder


def counts(*events, **options):
    return [event.count for event in folded(*events, **options).latest()]


def restart(time, **fields):
    return Event(time, "restart", "foo.service", **fields)


def spike(time, seconds, cpu=0, **fields):
    return Event(time, "spike", "kubelet", cpu, seconds=seconds, **fields)


def test_a_single_event_is_left_as_it_is():
    assert folded(restart(10)).latest() == [restart(10)]


def test_repeats_become_one_with_the_latest_details():
    folder = Folder()
    assert [folder.add(restart(time, reason=f"status {time}")) for time in (10, 20, 30)] == [False, True, True]
    assert folder.latest() == [restart(30, reason="status 30", count=3, first=10)]


def test_folding_goes_on_from_an_event_that_stands_for_several():
    assert folded(restart(30, count=3, first=10), restart(40, count=2)).latest() == [restart(40, count=5, first=10)]


def test_ten_quiet_minutes_end_a_run():
    assert counts(*map(restart, (1, 600, 1199, 1799))) == [3, 1]


@pytest.mark.parametrize("other", [{"kind": "oom_kill"}, {"subject": "eth1"}, {"cpu": 2}, {"queue": 2}])
def test_what_differs_is_no_repeat(other):
    event = Event(10, "nic_stall", "eth0", 1, 1)
    assert counts(event, replace(event, **other), event) == [2, 1]


def test_each_xid_is_a_fault_of_its_own():
    assert counts(*(Event(10, "gpu_xid", "gpu0", reason=xid) for xid in ("48", "45", "48"))) == [2, 1]


@pytest.mark.parametrize("kind", ["nic_reset", "note", "clock_step"])
def test_some_kinds_are_kept_apart_unless_all_must_fold(kind):
    events = [Event(time, kind) for time in (10, 11, 5000)]
    assert (counts(*events), counts(*events, folds_all=True)) == ([1, 1, 1], [3])


def test_a_key_of_the_callers_decides_what_is_alike():
    assert counts(Event(1, "oom_kill", "a"), Event(2, "oom_kill", "b"), key=lambda event: event.kind) == [2]


def test_a_spike_that_is_told_again_as_it_grows_is_one():
    assert folded(spike(10, 1), spike(10, 2), spike(10, 3)).latest() == [spike(10, 3)]


@pytest.mark.parametrize(("later", "count"), [(10.5, 1), (11.05, 1), (11.2, 2), (610.5, 2)])
def test_a_spike_on_another_core_counts_only_after_the_first_has_ended(later, count):
    (event,) = folded(spike(10, 1), spike(later, 1, cpu=1)).latest()
    assert (event.count, event.cpus) == (count, 2)


def test_the_worst_is_the_gravest_and_then_the_longest():
    worst = spike(30, 2, severity=CRITICAL)
    (repeats,) = folded(spike(10, 1, severity=CRITICAL), worst, spike(50, 9, severity=WARNING)).folded
    assert repeats.told_as(repeats.worst) == replace(worst, time=50, first=10, count=3)


def test_a_later_word_on_the_worst_replaces_it():
    (repeats,) = folded(spike(10, 2), spike(10, 1.9)).folded
    assert repeats.worst.seconds == 1.9


def test_what_was_dropped_begins_anew():
    folder = folded(restart(10), Event(10, "oom_kill"))
    folder.keep_only(folder.folded[1:])
    assert [folder.add(restart(11)), folder.add(Event(11, "oom_kill"))] == [False, True]
    assert [(event.kind, event.count) for event in folder.latest()] == [("oom_kill", 2), ("restart", 1)]

"""What each tracker makes of a few samples."""

import pytest
from msgspec.structs import replace

from tests.scripted import AGENT, FAULT, START, churned, held, moments, quiet
from zhtop.diagnosis.cpu.tracker import CPU
from zhtop.diagnosis.log.tracker import LOG
from zhtop.diagnosis.memcgs import trend
from zhtop.diagnosis.memcgs.tracker import MEMCGS
from zhtop.diagnosis.network.tracker import NETWORK
from zhtop.diagnosis.trackers import time_line, trace_of
from zhtop.model.cpu import Wait, Waits
from zhtop.model.events import Event
from zhtop.model.network import Counter, Nic, Nics
from zhtop.model.profile import Owner


def last(samples):
    return list(moments(samples))[-1]


def logging(second, kind, subject):
    return quiet(second, 1, events=(Event(START + second, kind, subject),))


def overrun(second, read_at):
    nic = Nic("eth0", "ena", at=START + read_at, seconds=5, allowances={"bw_in": Counter(99, 7)})
    return quiet(second, 1, nics=Nics((nic,)))


def test_a_memcg_reading_that_is_repeated_counts_once():
    sample = churned(quiet(1), AGENT, 40)
    assert last([sample, quiet(2, memcg=sample.memcg)]).state(MEMCGS).ledger.removals == 1


def test_a_pod_comes_and_goes_once_whatever_its_containers_do():
    sample = churned(churned(quiet(1), Owner("pod", "shop/web"), 40), Owner("pod", "shop/web", "app"), 41)
    assert [event.kind for event in last([sample]).events] == ["pod_arrived", "pod_left"]


def test_memcgs_that_are_about_to_be_freed_are_no_growth():
    samples = (quiet(second, 1, dying=dying) for second, dying in enumerate([40, 40, 40, 40, 40, 90, 41, 60]))
    assert trend.growth(last(samples).state(MEMCGS).trend).dying == 1


def test_a_nic_reading_that_is_repeated_counts_once():
    (run,) = last([overrun(5, 5), overrun(6, 5), overrun(10, 10)]).state(NETWORK).overruns
    assert (run.packets, run.readings) == (14, 2)


def test_an_overrun_begins_anew_after_a_pause():
    (run,) = last([overrun(5, 5), overrun(100, 100)]).state(NETWORK).overruns
    assert (run.first, run.packets) == (START + 95, 7)


def test_a_gap_in_which_zhtop_did_not_run_is_told_and_not_drawn():
    sample = quiet(30, interval=20.0)
    assert last([sample]).events == (Event(START + 30, "held_up", seconds=20),)
    assert trace_of(sample).start == START + 29


def test_a_core_that_goes_and_comes_back_is_told():
    samples = [quiet(second) for second in (1, 2, 3, 4)]
    samples[1:3] = [replace(sample, cpus=replace(sample.cpus, offline=(3,))) for sample in samples[1:3]]
    told = [[(event.kind, event.cpu) for event in moment.events] for moment in moments(samples)]
    assert told == [[], [("cpu_offline", 3)], [], [("cpu_online", 3)]]


def test_a_spike_on_two_cores_at_once_is_on_the_time_line_once():
    (event,) = time_line(last(held(held(quiet(second), 1, 2.2, 0.5), 2, 2.2, 0.5) for second in range(1, 5)).known)
    assert (event.kind, event.count, event.cpus) == ("spike", 1, 2)


def test_a_wait_that_cannot_be_dated_is_not_told_as_now():
    assert last([quiet(1, waits=Waits(START + 1, [Wait(2, "ksoftirqd/2", 60, 3, 1)]))]).state(CPU).starvations == ()


def test_a_spike_is_not_blamed_for_a_wait_long_after_it():
    samples = [held(quiet(second), 2, 3.2, 0.5, stack=FAULT) for second in range(1, 9)]
    state = last([*samples, quiet(9, waits=Waits(START + 9, [Wait(2, "ksoftirqd/2", 1, 0.5, 1)]))]).state(CPU)
    assert ([group.worst.waited for group in state.spikes.groups], len(state.starvations)) == ([0], 1)


@pytest.mark.parametrize(("kind", "marks"), [("restart", [1, 0, 0]), ("oom_kill", [1, 1, 1])])
def test_a_repeat_is_worth_jumping_to_only_if_it_is_grave(kind, marks):
    assert [len(moment.marks) for moment in moments(logging(second, kind, "a") for second in (1, 2, 3))] == marks


def test_a_note_outlasts_a_flood_of_warnings():
    flood = (logging(second, "oom_kill", str(second)) for second in range(2, 100))
    assert last([logging(1, "note", "rolled back"), *flood]).state(LOG).entries[0].subject == "rolled back"


def test_a_reset_loop_takes_twenty_entries():
    entries = last(logging(second, "nic_reset", "eth0") for second in range(1, 51)).state(LOG).entries
    assert (len(entries), sum(entry.count for entry in entries)) == (20, 50)

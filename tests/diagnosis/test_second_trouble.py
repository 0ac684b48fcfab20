"""What came before must neither hide nor take the blame for what comes later."""

import pytest
from msgspec.structs import replace

from tests.scripted import AGENT, FAULT, KUBELET, START, churned, held, incident, moments, quiet, verdict
from zhtop.diagnosis.trackers import time_line
from zhtop.model.cpu import Wait, Waits
from zhtop.model.event_kinds import describe_event
from zhtop.model.events import CRITICAL, INFO, WARNING, Event
from zhtop.model.network import Counter, Nics


def found(samples, kind):
    return [finding for finding in verdict(samples).findings if finding.kind == kind]


def agent(seconds, dying, freed=lambda second: False, falls=()):
    """Recreated every 2 s. `falls` gives the count at each second at which it is cut."""
    for second in range(1, seconds + 1):
        sample = quiet(second, dying=(dying := dict(falls).get(second, dying)))
        if second % 2 == 0:
            sample = churned(sample, AGENT, dying, 0.15 if freed(second) else None)
            dying = sample.memcg.dying
        yield sample


@pytest.mark.parametrize(
    "history",
    [
        {"dying": 68400, "falls": {503: 300}},
        {"dying": 10, "falls": {503: 40}},
        {"dying": 2100, "freed": lambda second: second < 520},
    ],
)
def test_a_leaker_is_named_after_a_reclaim_or_a_clean_past(history):
    assert [finding.culprit for finding in found(agent(600, **history), "memcg_leak")] == ["ecs-agent"]


def test_memcgs_that_are_freed_late_and_in_batches_make_no_leaker():
    batches = dict.fromkeys(range(41, 600, 40), 2100)
    assert [finding.culprit for finding in found(agent(600, 2100, falls=batches), "memcg_leak")] == [""]


def waiting(seconds, waits, cores=4):
    for second in range(1, seconds + 1):
        now = [Wait(cpu, f"ksoftirqd/{cpu}", 1.0, length, 1) for cpu, length in waits.get(second, ())]
        yield quiet(second, cores, waits=Waits(START + second, now))


def test_a_wide_stall_that_is_over_does_not_hide_a_new_wait():
    waits = {10: [(cpu, 1.3) for cpu in range(40)], 200: [(47, 0.8)]}
    assert [finding.cpu for finding in found(waiting(201, waits, cores=48), "starvation")] == [47]


def test_many_spikes_that_are_over_do_not_hide_a_new_one():
    def samples():
        for second in range(1, 300):
            sample = quiet(second)
            for n in range(24):
                sample = held(sample, 1, 3 * n + 1.3, 1.6, replace(KUBELET, comm=f"old{n}"), starves=True)
            yield held(sample, 2, 290.3, 0.5)

    assert [finding.culprit for finding in found(samples(), "core_spike")] == ["kubelet"]


@pytest.mark.parametrize(("later", "severities"), [([0.11], []), ([0.5, 0.11], [WARNING])])
def test_a_short_wait_does_not_reopen_a_long_one(later, severities):
    waits = {10: [(3, 1.5)]} | {300 + 5 * n: [(3, length)] for n, length in enumerate(later)}
    assert [finding.severity for finding in found(waiting(310, waits), "starvation")] == severities


def test_a_harmless_spike_does_not_reopen_a_grave_one():
    samples = (held(quiet(second), 1, 10.3, 3, stack=FAULT, starves=True) for second in range(1, 310))
    result = verdict(held(sample, 1, 300.3, 0.4, stack=FAULT) for sample in samples)
    assert ([finding.severity for finding in result.findings], result.story) == ([INFO], None)


def test_a_second_reset_does_not_get_the_first_ones_culprit():
    other = Event(START + 101, "nic_reset", "eth0", 18, 2, "missing_tx_cmpl", 5.0)
    samples = [*incident(), quiet(101, 96, dying=68420, events=(other,))]
    assert found(samples, "nic_reset")[0].summary.startswith("eth0 was reset at queue 5 on cpu39")
    assert "queue 5 starved" in verdict(samples).story.summary


@pytest.mark.parametrize(("reason", "since"), [("wd_expired", None), ("missing_tx_cmpl", START + 95)])
def test_a_reset_by_the_device_or_in_a_later_window_has_no_culprit(reason, since):
    later = quiet(101, 96, events=(Event(START + 101, "nic_reset", "eth0", 18, 2, reason),))
    findings = verdict([*incident(), later], since=since).findings
    assert [(f.time, f.culprit) for f in findings if f.kind == "nic_reset"] == [(START + 101, "")]


def logging(seconds, events):
    return (quiet(second, events=tuple(events(second, START + second))) for second in seconds)


def test_each_xid_is_kept():
    samples = logging([1], lambda _, now: (Event(now, "gpu_xid", "0000:10:1c", reason=xid) for xid in ("48", "45")))
    assert {finding.summary[:13] for finding in found(samples, "kernel_stall")} == {"NVIDIA Xid 48", "NVIDIA Xid 45"}


def test_a_reset_loop_keeps_its_count():
    samples = logging(range(1, 121), lambda _, now: [Event(now, "nic_reset", "eth0")])
    assert found(samples, "nic_reset")[0].summary.endswith("(120 times)")


def test_old_events_do_not_push_out_one_that_is_open():
    def events(second, now):
        kind = "nic_reset" if second < 100 else "oom_kill" if second == 3000 else "pod_left"
        return [Event(now, kind, str(second))]

    assert len(found(logging([*range(1, 100), *range(3000, 3030)], events), "pressure")) == 1


@pytest.mark.parametrize(
    ("rises", "severity", "rate"),
    [([5] * 400 + [10000] * 3, CRITICAL, "2.0k"), ([2000, 1, 1], WARNING, "0.2"), ([900, 900, 0, 900], WARNING, "180")],
)
def test_an_allowance_is_judged_by_its_last_readings(rises, severity, rate):
    def sample(number, rise):
        base = quiet(5 * number)
        return replace(base, nics=Nics((replace(base.nics.devices[0], allowances={"conntrack": Counter(1, rise)}),)))

    (finding,) = found((sample(*reading) for reading in enumerate(rises, 1)), "nic_allowance")
    assert (finding.severity, f"by {rate} packets" in finding.summary) == (severity, True)


def test_a_spike_that_moves_holds_one_core_at_a_time():
    *_, last = moments(held(held(quiet(second), 1, 3.3, 0.5), 2, 9.3, 0.5) for second in range(1, 12))
    (words,) = map(describe_event, time_line(last.known))
    assert words.startswith("kubelet held cpu2 in")
    assert words.endswith("on 2 cores in all")

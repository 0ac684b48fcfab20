"""Every state is stored in every block, so none may grow with the host or with time."""

from msgspec.structs import replace

from tests.scripted import KUBELET, START, held, moments, quiet
from zhtop.diagnosis import cadence
from zhtop.diagnosis.cpu.tracker import CPU
from zhtop.diagnosis.loops.tracker import LOOPS
from zhtop.diagnosis.memcgs.tracker import MEMCGS
from zhtop.diagnosis.network.tracker import NETWORK
from zhtop.model.cpu import Wait, Waits
from zhtop.model.events import Event
from zhtop.model.network import Counter, Nic, Nics


def state(tracker, samples):
    *_, last = moments(samples)
    return last.state(tracker)


def logging(second, kind, subjects):
    return quiet(second, 1, events=tuple(Event(START + second, kind, str(subject)) for subject in subjects))


def spiking(second, name):
    return held(quiet(second, 1), 0, second - 0.8, 0.5, replace(KUBELET, comm=name))


def test_the_units_that_restarted_last_are_kept():
    restarts = state(LOOPS, [logging(1, "restart", [*range(300), 0])]).restarts
    assert list(restarts) == [*map(str, range(45, 300)), "0"]


def test_a_unit_keeps_its_latest_restarts_for_an_hour():
    samples = [logging(second, "restart", "a") for second in range(1, 20)]
    assert len(state(LOOPS, samples).restarts["a"]) == cadence.KEPT
    assert list(state(LOOPS, [*samples, logging(3000, "restart", "b"), logging(3700, "restart", "c")]).restarts) == [
        *"bc"
    ]


def test_the_nics_that_were_reset_last_are_kept():
    assert list(state(NETWORK, [logging(1, "nic_reset", range(70))]).resets) == list(map(str, range(6, 70)))


def test_overruns_are_few_and_last_an_hour():
    nics = (Nic(f"eth{n}", "ena", at=START, seconds=5, allowances={"bw_in": Counter(9, 9)}) for n in range(70))
    sample = quiet(1, nics=Nics(tuple(nics)))
    assert len(state(NETWORK, [sample]).overruns) == 64
    assert state(NETWORK, [sample, quiet(3700)]).overruns == ()


def test_groups_of_spikes_are_few_and_last_an_hour():
    samples = [spiking(second, f"task{second}") for second in range(1, 31)]
    assert len(state(CPU, samples).spikes.groups) == 24
    assert [group.latest.who for group in state(CPU, [*samples, spiking(3700, "late")]).spikes.groups] == ["late"]


def test_starved_cores_are_few_and_last_an_hour():
    sample = quiet(1, 40, waits=Waits(START + 1, [Wait(cpu, f"ksoftirqd/{cpu}", 1.0, 0.5, 1) for cpu in range(40)]))
    assert len(state(CPU, [sample]).starvations) == 32
    assert state(CPU, [sample, quiet(3700, 40)]).starvations == ()


def test_the_trend_has_few_points_that_span_ten_minutes():
    trend = state(MEMCGS, (quiet(second, 1) for second in range(0, 1000, 5))).trend
    assert len(trend) <= 24
    assert 540 <= trend[-1][0] - trend[0][0] <= 600

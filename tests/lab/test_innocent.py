"""Hosts that are busy or odd but well. None may give anything above info."""

import time

import pytest

from tests.lab.stage import HOT, refused


def on_every_core(guest, command):
    for cpu in range(guest.machine.cpus):
        guest.start(f"load{cpu}", command, cpu)


def idle(guest):
    pass


def busy_in_user_space(guest):
    on_every_core(guest, "train spin 0")


def forty_percent_system(guest):
    on_every_core(guest, "train spin 40")


def yield_and_dd_on_a_queues_core(guest):
    guest.traffic()
    guest.start("yield", "train yield", HOT)
    guest.start("dd", "dd if=/dev/zero of=/dev/null bs=1M", HOT)


def heavy_traffic(guest):
    guest.traffic(pause_us=0)


def some_hundred_dying_and_not_growing(guest):
    guest.leak(400)


def hot_core_that_starves_nobody(guest):
    guest.leak(1500)
    guest.traffic()
    guest.kubelet("/sys/kernel/debug/lru_gen", 0)


# What the cores do is the same on either cgroup version. Linux 6.1 is the one on which a hog can starve ksoftirqd.
ON_BOTH = (idle, some_hundred_dying_and_not_growing, hot_core_that_starves_nobody)
ON_V1 = (busy_in_user_space, forty_percent_system, yield_and_dd_on_a_queues_core, heavy_traffic)
CASES = [("v1", load) for load in ON_BOTH + ON_V1] + [("v2", load) for load in ON_BOTH]
SMOKE = [("v1", some_hundred_dying_and_not_growing), ("v2", idle)]


@pytest.mark.parametrize(
    ("guest", "load"),
    [pytest.param(*case, marks=pytest.mark.smoke if case in SMOKE else ()) for case in CASES],
    indirect=["guest"],
)
def test_innocent(guest, judge, load):
    if load in ON_BOTH:
        load(guest)
    with guest.recording() as recorded:
        if load in ON_V1:  # under these, Python's start alone would take half a minute
            load(guest)
        time.sleep(8)
    assert judge(recorded, {})["exit_code"] == 0
    assert not refused(recorded.lines()[-1])


def test_innocent_restart_and_pods(guest, judge):
    guest.start("web", "sleep 1000", Restart="always")
    with guest.recording() as recorded:
        guest.recreate("pods", "job", pause=1, leaks=False, pod=True)
        guest.run("systemctl restart web")
        time.sleep(3)
        guest.run("systemctl kill web")
        time.sleep(12)
    judge(recorded, {})
    events = [(event["kind"], event.get("pod")) for line in recorded.lines() for event in line["events"]]
    assert {("pod_arrived", "lab/job-2"), ("pod_left", "lab/job-2"), ("restart", None)} <= set(events)

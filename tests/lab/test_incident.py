"""The incident from end to end, and its neighbours with the same symptoms."""

import time

import pytest

from tests.lab.stage import HOT, STARVED_RESET


def one(report, kind):
    return next(finding for finding in report["findings"] if finding["kind"] == kind)


def scheduler_wait(guest):
    return int(guest.run(f"cut -d' ' -f2 /proc/$(pgrep -x ksoftirqd/{HOT})/schedstat")) / 1e9


@pytest.mark.v1
@pytest.mark.parametrize(
    "dying", [pytest.param(5000, marks=pytest.mark.smoke), pytest.param(70000, marks=pytest.mark.by_hand)]
)
def test_whole_incident_started_cold(guest, judge, dying):
    guest.leak(dying)
    guest.old_walk(stall_ms=12000)
    guest.recreate("ecs", "ecs-agent", pause=2, leaks=True)
    guest.traffic()
    guest.start("check", "bash -c 'zhtop check --duration 60s > /tmp/check; echo exit $$? >> /tmp/check'", cpu=2)
    with guest.recording() as recorded:
        time.sleep(8)
        waited = -scheduler_wait(guest)
        guest.kubelet(f"{guest.cgroup}/memory.numa_stat", 0, times=1)
        guest.machine.wait_for("dmesg | grep -q 'TX timeout on queue'")
        guest.kernel_says(*STARVED_RESET)
        guest.machine.wait_for("! systemctl is-active kubelet")
        time.sleep(2)
        waited += scheduler_wait(guest)
        printed = guest.machine.wait_for("grep -q ^exit /tmp/check && cat /tmp/check", 120)

    report = judge(
        recorded,
        {
            "memcg_leak": ("warning", "ecs-agent"),
            "crash_loop": ("warning", "ecs-agent"),
            "core_spike": ("critical", "kubelet"),
            "starvation": ("critical", "kubelet"),
            "nic_stall": ("warning", "kubelet"),
            "nic_reset": ("critical", "kubelet"),
        },
    )
    assert "systemctl disable --now ecs.service" in report["story"]["remedy"][0]
    assert printed.endswith("exit 2")
    headline = printed.splitlines()[0]
    order = [
        headline.index(word)
        for word in ("ecs-agent leaked", "kubelet", f"cpu{HOT}", "mem_cgroup_nr_lru_pages", "eth0", "reset")
    ]
    assert order == sorted(order), headline

    lines = recorded.lines()
    first_reading = next(line for line in lines if line["memcg"]["dying"] is not None)
    assert one(first_reading, "memcg_leak")["severity"] != "info"
    assert dying < first_reading["memcg"]["dying"] < dying + 100
    stalled, *later = (line for line in lines if (line["cpus"][HOT]["system"] or 0) > 90)
    top = stalled["cpus"][HOT]["tasks"][0]
    assert (top["comm"], top["kernel"]) == ("kubelet", "mem_cgroup_nr_lru_pages")
    if top["owner"] is None:  # /proc/PID/cgroup takes a lock, which the leaker may be holding when the core stalls
        assert any("a read of /proc has hung" in line["unavailable"].get("sampling", "") for line in later)
    else:
        assert top["owner"] == "kubelet.service"
    waits = [
        wait for line in lines for wait in line["cpus"][HOT]["waits"] or () if wait["thread"] == f"ksoftirqd/{HOT}"
    ]
    assert any(wait["ongoing"] and wait["longest"] > 1 for wait in waits), "the wait must show while it lasts"
    assert max(wait["longest"] for wait in waits) == pytest.approx(waited, rel=0.15)
    resets = [
        event
        for line in lines
        for event in line["events"]
        if event["kind"] == "nic_reset" and not event["before_start"]
    ]
    assert [(event["nic"], event["queue"], event["cpu"]) for event in resets] == [("eth0", 0, HOT)]


@pytest.mark.parametrize("guest", ["v1", pytest.param("v2", marks=pytest.mark.by_hand)], indirect=True)
def test_stats_flush_with_interrupts_off(guest, judge):
    guest.leak(55000)
    with guest.recording() as recorded:
        guest.kubelet(f"{guest.cgroup}/memory.stat", 1500, times=4, mapped="/pin/pages")
        guest.machine.wait_for("! systemctl is-active kubelet")
        time.sleep(2)
    report = judge(
        recorded, {"memcg_leak": ("warning", None), "core_spike": ("warning", "kubelet")}, may=["starvation"]
    )
    assert "interrupts were off" in " ".join(one(report, "core_spike")["evidence"])
    assert "have piled up" in report["story"]["summary"]


@pytest.mark.by_hand
@pytest.mark.wide
def test_96_cores_with_cpu39_hot(guest, judge):
    guest.serve_queues_on(39)
    guest.leak(2500)
    guest.old_walk(stall_ms=12000)
    guest.traffic()
    with guest.recording() as recorded:
        time.sleep(15)
        guest.kubelet(f"{guest.cgroup}/memory.numa_stat", 0, times=1, cpu=39)
        guest.machine.wait_for("! systemctl is-active kubelet", 120)
        time.sleep(5)
    expected = {
        "memcg_leak": ("warning", None),
        "core_spike": ("critical", "kubelet"),
        "starvation": ("critical", "kubelet"),
    }
    # 96 emulated cores on a few real ones do stall each other.
    report = judge(recorded, expected, may=["nic_stall", "kernel_stall"])
    assert "kubelet kept cpu39" in report["story"]["summary"]
    assert "mem_cgroup_nr_lru_pages" in report["story"]["summary"]


@pytest.mark.v1
def test_real_time_spinner(guest, judge):
    guest.traffic()
    with guest.recording() as recorded:
        guest.start(
            "spinner", "spinner spin 0", HOT, CPUSchedulingPolicy="fifo", CPUSchedulingPriority=50, RuntimeMaxSec=9
        )
        for _ in range(8):  # gives the core's kworker something to wait with
            guest.run("echo 1 > /proc/sys/vm/stat_refresh")
            time.sleep(0.5)
        guest.stop("spinner")
        time.sleep(2)
    report = judge(recorded, {"starvation": ("warning", "spinner")}, may=["nic_stall"])
    assert "real-time, FIFO" in one(report, "starvation")["summary"]
    assert "eth0 queue 0" in one(report, "starvation")["summary"]


@pytest.mark.v1
def test_softirq_load_is_not_charged_to_the_task_it_interrupts(guest, judge):
    guest.start("train", "train spin 0", HOT)
    guest.traffic(pause_us=1000)
    with guest.recording() as recorded:
        time.sleep(8)
    judge(recorded, {})
    tasks = [task for line in recorded.lines() for task in line["cpus"][HOT]["tasks"] or ()]
    assert sum(task["percent"] for task in tasks if task["comm"] == "[softirq NET_RX]") > 10
    stacks = recorded.folded(HOT)
    assert "net_rx_action" in stacks
    assert not [line for line in stacks.splitlines() if line.startswith("train;") and "net_rx_action" in line]


@pytest.mark.v1
def test_a_user_cannot_forge_a_reset(guest):
    guest.run("echo '<3>ena 0000:99:00.0 eth9: Trigger reset is on' > /dev/kmsg")
    guest.kernel_says("ena 0000:98:00.0 eth8: Trigger reset is on")
    with guest.recording() as recorded:
        pass
    resets = [event for line in recorded.lines() for event in line["events"] if event["kind"] == "nic_reset"]
    assert [(event["nic"], event["before_start"], event["cpu"]) for event in resets] == [("eth8", True, None)]

"""Loops and leaks: the right culprit, and no wrong one."""

import time

import pytest

from tests.lab.stage import ENA, HOT


def leak_of(report):
    return next(finding for finding in report["findings"] if finding["kind"] == "memcg_leak")


@pytest.mark.parametrize("guest", ["v1", pytest.param("v2", marks=pytest.mark.smoke)], indirect=True)
def test_a_unit_that_restarts(guest, judge):
    with guest.recording() as recorded:
        guest.crash_loop("crashy", pause=1.5, leaks=True)
        time.sleep(22)
        # Holding the unit between two tries keeps its count still while it is compared.
        guest.run("""mkdir -p /run/systemd/system/crashy.service.d
            printf '[Service]\\nRestartSec=1h\\n' > /run/systemd/system/crashy.service.d/hold.conf
            systemctl daemon-reload""")
        time.sleep(8)
        restarts, (live, dying) = int(guest.run("systemctl show -P NRestarts crashy")), guest.true_counts()
        time.sleep(2)
    judge(recorded, {"crash_loop": ("warning", "crashy.service"), "memcg_leak": ("warning", "crashy.service")})
    last = recorded.lines()[-2]
    unit = next(unit for unit in last["units"] if unit["name"] == "crashy.service")
    assert (unit["restarts"], unit["exit"], unit["result"], unit["sub"]) == (
        restarts,
        "status 1",
        "exit-code",
        "auto-restart",
    )
    assert (last["memcg"]["live"], last["memcg"]["dying"]) == (live, dying)
    assert dying >= restarts > 5


def test_an_active_unit_that_recreates_a_container(guest, judge):
    with guest.recording() as recorded:
        guest.recreate("ecs", "ecs-agent", pause=1.8, leaks=True)
        time.sleep(24)
        assert guest.run("systemctl show -P ActiveState -P NRestarts ecs").split() in (["0", "active"], ["active", "0"])
        guest.stop("ecs")
        time.sleep(2)
    judge(recorded, {"crash_loop": ("warning", "ecs-agent"), "memcg_leak": ("warning", "ecs-agent")})
    last, removals = recorded.lines()[-1], guest.removals("ecs-agent")
    maker = next(maker for maker in last["memcg"]["makers"] if maker["name"] == "ecs-agent")
    assert (maker["kind"], maker["created"], maker["removed"]) == ("container", removals, removals)
    assert 15 < last["containers"][0]["per_minute"] < 34
    if guest.machine.cgroups == "v2":
        assert "/docker" in [parent["path"] for parent in last["memcg"]["parents"]]


def test_a_timer_that_leaks_without_failing(guest, judge):
    with guest.recording() as recorded:
        guest.leaking_timer("backup", period=2)
        time.sleep(24)
    judge(recorded, {"memcg_leak": ("warning", "backup.service")})


def test_decoy_loop_beside_a_quiet_leaker(guest, judge):
    with guest.recording() as recorded:
        guest.crash_loop("noisy", pause=1, leaks=False)
        time.sleep(6)
        guest.leaking_timer("quiet", period=3)
        time.sleep(25)
    judge(recorded, {"crash_loop": ("warning", "noisy.service"), "memcg_leak": ("info", "quiet.service")})
    named = {f["culprit"] for line in recorded.lines() for f in line["findings"] if f["kind"] == "memcg_leak"}
    assert named <= {None, "quiet.service"}


def test_decoy_loop_with_the_leakers_period(guest, judge):
    with guest.recording() as recorded:
        guest.recreate("noisy", "noisy", pause=4, leaks=False)
        guest.machine.wait_for("test -s /run/truth/noisy")
        time.sleep(0.5)  # keeps the two about half a period apart; in lock step both would stay suspects
        guest.recreate("quiet", "quiet", pause=4, leaks=True)
        time.sleep(27)
    judge(recorded, {"crash_loop": ("warning", "noisy"), "memcg_leak": ("info", "quiet")})
    named = {f["culprit"] for line in recorded.lines() for f in line["findings"] if f["kind"] == "memcg_leak"}
    assert named <= {None, "quiet"}


def test_decoy_stopped_leaker_and_page_faults(guest, judge):
    guest.leak(2500)
    with guest.recording() as recorded:
        guest.start("train", "train faults 300 1500", HOT)
        time.sleep(10)
        guest.stop("train")
    report = judge(recorded, {"memcg_leak": ("warning", None), "core_spike": ("info", "train")})
    assert report["story"] is None
    assert not [command for command in leak_of(report)["commands"] if "disable" in command]
    first_reading = next(line for line in recorded.lines() if line["memcg"]["dying"] is not None)
    assert "no leaker seen yet" in leak_of(first_reading)["summary"]


@pytest.mark.v1
def test_decoy_spike_on_a_core_with_no_queue(guest, judge):
    guest.old_walk(stall_ms=3000)
    with guest.recording() as recorded:
        guest.kubelet(f"{guest.cgroup}/memory.numa_stat", 0, times=1, cpu=2)
        time.sleep(1.5)
        guest.kernel_says(f"{ENA} eth0: Keep alive watchdog timeout.", f"{ENA} eth0: Trigger reset is on")
        guest.kernel_says(f"{ENA}: Device reset completed successfully")
        time.sleep(5)
    report = judge(
        recorded, {"core_spike": ("warning", "kubelet"), "nic_reset": ("critical", None)}, may=["starvation"]
    )
    reset = next(finding for finding in report["findings"] if finding["kind"] == "nic_reset")
    assert reset["cpu"] is None
    assert "keep-alive" in reset["summary"]
    assert "eth0" not in (report["story"] or {}).get("summary", "")

"""The host changes under zhtop, or zhtop has less than root."""

import json
import time

import pytest

from tests.lab.stage import HOT

NOBODY = "setpriv --reuid 65534 --regid 65534 --clear-groups env HOME=/tmp"


def comms(line, cpu):
    return [task["comm"] for core in line["cpus"] if core["id"] == cpu for task in core["tasks"] or ()]


@pytest.mark.v2
def test_a_core_goes_offline_and_returns(guest, judge):
    with guest.recording() as recorded:
        guest.run("echo 0 > /sys/devices/system/cpu/cpu2/online; sleep 3; echo 1 > /sys/devices/system/cpu/cpu2/online")
        guest.start("train", "train spin 0", 2)
        time.sleep(4)
    judge(recorded, {}, may=["starvation"])  # hotplug stops the whole machine for a moment
    lines = recorded.lines()
    assert [0, 1, 3] in [[core["id"] for core in line["cpus"]] for line in lines]
    assert {"cpu_offline", "cpu_online"} <= {event["kind"] for line in lines for event in line["events"]}
    assert "train" in comms(lines[-1], 2)


@pytest.mark.v2
def test_systemd_is_reexecuted_and_the_bus_restarted(guest):
    def restarts_seen(lines):
        return sum(event["kind"] == "restart" for line in lines for event in line["events"])

    guest.crash_loop("crashy", pause=1, leaks=False)
    with guest.recording() as recorded:
        guest.run("systemctl daemon-reexec")
        time.sleep(5)
        guest.run("systemctl restart dbus")
        time.sleep(16)
    lines = recorded.lines()
    assert "units" not in lines[-1]["unavailable"]
    assert restarts_seen(lines[-6:]) >= 2


@pytest.mark.v2
def test_an_unprivileged_user(guest):
    guest.crash_loop("crashy", pause=1, leaks=False)
    guest.start("dd", "dd if=/dev/zero of=/dev/null bs=1M", HOT)
    last = json.loads(guest.run(f"{NOBODY} taskset -c 2,3 zhtop json --count 12 | tail -1"))
    top = last["cpus"][HOT]["tasks"][0]
    assert (top["comm"], top["owner"], top["estimated"], top["kernel"]) == ("dd", "dd.service", True, None)
    assert "CAP_PERFMON" in last["unavailable"]["sampling"]
    assert "CAP_SYSLOG" in last["unavailable"]["kmsg"]
    assert last["memcg"]["dying"] is not None
    assert last["units"][0]["name"] == "crashy.service"


@pytest.mark.v2
def test_hidden_tasks(guest):
    guest.start("dd", "dd if=/dev/zero of=/dev/null bs=1M", HOT)
    hidden = f"unshare -m sh -c 'mount -t proc -o hidepid=2 proc /proc; {NOBODY} zhtop json --count 3' | tail -1"
    core = json.loads(guest.run(hidden))["cpus"][HOT]
    assert core["system"] > 50
    assert core["tasks"] == []


@pytest.mark.v2
def test_a_short_lived_hog_keeps_its_name_and_owner(guest):
    with guest.recording() as recorded:
        guest.start("brief", "timeout 0.6 dd if=/dev/zero of=/dev/null bs=1M", HOT, SuccessExitStatus=124)
        time.sleep(4)
    tasks = [task for line in recorded.lines() for task in line["cpus"][HOT]["tasks"] or () if task["comm"] == "dd"]
    assert {task["owner"] for task in tasks} == {"brief.service"}


@pytest.mark.v2
def test_netlink_has_the_queue_counters_that_ethtool_lost(guest):
    guest.traffic()
    with guest.recording() as recorded:
        time.sleep(17)
    queue = recorded.lines()[-1]["nics"][0]["queues"][0]
    assert (queue["cpu"], queue["tx_cpu"]) == (HOT, HOT)
    assert queue["tx_packets_per_second"] > 50


@pytest.mark.v2
def test_enter_on_a_unit_shows_its_journal(guest):
    guest.start("crashy", "bash -c 'echo the last words; exit 3'", Restart="always", RestartSec=2)
    guest.start("screen", "tmux -L lab new -d -x 120 -y 40 zhtop", "2,3", Type="forking")
    guest.machine.wait_for("tmux -L lab capture-pane -p | grep crashy.service | grep -q 'status 3'")
    guest.machine.wait_for("tmux -L lab send 3; tmux -L lab capture-pane -p | grep -q 'last log lines'")
    guest.run("tmux -L lab send Enter")
    guest.machine.wait_for("tmux -L lab capture-pane -p | grep -q 'the last words'")

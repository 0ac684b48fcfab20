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
def test_recording_goes_on_when_the_clock_steps_back(guest):
    with guest.recording() as recorded:
        guest.run("date -s '-10 min'; sleep 8")
    lines = recorded.lines()
    step = next(n for n, line in enumerate(lines) if "clock_step" in [event["kind"] for event in line["events"]])
    assert len(lines[step:]) >= 5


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
@pytest.mark.parametrize("level", [1, 2])
def test_hidden_tasks(guest, level):
    guest.start("dd", "dd if=/dev/zero of=/dev/null bs=1M", HOT)
    hidden = f"unshare -m sh -c 'mount -t proc -o hidepid={level} proc /proc; {NOBODY} zhtop {{}}'"
    line = json.loads(guest.run(hidden.format("json --count 3 --blocked") + " | tail -1"))
    assert (line["cpus"][HOT]["system"] > 50, line["cpus"][HOT]["tasks"]) == (True, [])
    assert (line["defunct"], line["blocked"], "hidepid" in line["unavailable"]["census"]) == (None, None, True)
    guest.start("screen", f'tmux -L lab new -d -x 160 -y 40 "{hidden.format("")}"', "2,3", Type="forking")
    guest.machine.wait_for("tmux -L lab capture-pane -p | grep '[5-90][0-9]% of the core is unexplained'")


@pytest.mark.v2
def test_hidden_addresses_leave_the_tasks_and_lose_the_function_names(guest):
    guest.start("dd", "dd if=/dev/zero of=/dev/null bs=1M", HOT)
    last = json.loads(guest.run("echo 2 > /proc/sys/kernel/kptr_restrict; zhtop json --count 12 | tail -1"))
    assert {"comm": "dd", "kernel": None, "estimated": False}.items() <= last["cpus"][HOT]["tasks"][0].items()
    assert "kptr_restrict" in last["unavailable"]["symbols"]


@pytest.mark.v2
def test_too_little_locked_memory_says_which_cores_are_left_out(guest):
    guest.run("echo 90 > /proc/sys/kernel/perf_event_mlock_kb")
    last = json.loads(guest.run("prlimit --memlock=0 setpriv --bounding-set=-ipc_lock zhtop json --count 12 | tail -1"))
    assert [core["tasks"] is not None for core in last["cpus"]] == [True, True, False, False]
    assert "cpus 2-3 are not sampled" in last["unavailable"]["sampling"]
    assert "CAP_IPC_LOCK" in last["unavailable"]["sampling"]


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

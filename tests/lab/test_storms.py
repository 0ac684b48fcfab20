"""Storms, with the live screen and the recorder both running. Neither may crash or hang, and both must recover."""

import time
from collections import Counter
from datetime import datetime
from itertools import pairwise

import pytest

from tests.lab.image import GUEST_PYTHON

pytestmark = [pytest.mark.v1, pytest.mark.by_hand]
TMUX = "tmux -L storm"
BOTH = f"$(pgrep -f '^{GUEST_PYTHON} .*zhtop (record|--record)')"
# The kinds of event that tell of a storm, and how the screen words each.
WORDS = {
    "changes_lost": "too fast to follow",
    "forks_lost": "fork records overwritten",
    "log_lost": "log records overwritten",
    "samples_lost": "stack samples overwritten",
    "held_up": "itself did not run",
    "cpu_offline": "went offline",
    "oom_kill": "OOM killer",
    "clock_step": "clock stepped",
    "restart": "restarted",
    "systemd_storm": "units change too fast",
}


def forks(guest):
    for cpu in (0, 1):
        guest.start(f"forks{cpu}", "fault forks", cpu)
    time.sleep(8)
    guest.stop("forks0", "forks1")


def cgroups_faster_than_inotify(guest):
    guest.start("churn", f"fault churn {guest.cgroup}/docker", 1)
    guest.run(f"sleep 2; kill -STOP {BOTH}; sleep 8; kill -CONT {BOTH}; sleep 3")
    guest.stop("churn")
    return "changes_lost"


def two_hundred_units(guest):
    # systemd can hardly answer meanwhile, so one command starts them and a file ends them.
    guest.run("""cd /run/systemd/system
        printf '%s\\n' [Unit] StartLimitIntervalSec=0 DefaultDependencies=no \\
            [Service] 'ExecStart=/bin/test -e /run/calm' Restart=on-failure RestartSec=1 > loop@.service
        printf '%s\\n' [Unit] "Wants=$(echo loop@{1..200}.service)" > loops.target
        systemctl start --no-block loops.target; sleep 90; touch /run/calm""")
    guest.machine.wait_for("! systemctl list-units --state=activating,active,deactivating | grep -q loop@", 240)
    return "systemd_storm"


def kernel_log_flood(guest):
    guest.run(f"""kill -STOP {BOTH}; dmesg -n 1
        for n in $(seq 6000); do echo "ena 0000:20:03.0 eth0: cnt: $n" > /sys/module/klog/parameters/line; done
        kill -CONT {BOTH}""")
    return "log_lost"


def nics_and_cores_come_and_go(guest):
    guest.run("""device=$(basename $(readlink /sys/class/net/eth0/device)) driver=/sys/bus/virtio/drivers/virtio_net
        for round in 1 2 3; do
            echo $device > $driver/unbind; echo 0 > /sys/devices/system/cpu/cpu1/online; sleep 2
            echo $device > $driver/bind; echo 1 > /sys/devices/system/cpu/cpu1/online; sleep 1
            ip link add name a$round type veth peer name b$round; ip link del a$round
        done""")
    guest.connect()
    return "cpu_offline"


def memory_pressure(guest):
    guest.start("hog", "tail /dev/zero", 1, OOMScoreAdjust=1000)
    guest.machine.wait_for("dmesg | grep -q 'Out of memory'", 240)
    return "oom_kill"


def own_core_held(guest):
    guest.run("echo -1 > /proc/sys/kernel/sched_rt_runtime_us")
    guest.machine.call("for cpu in 2 3; do timeout 6 chrt -f 50 taskset -c $cpu spinner spin 0 & done; wait")
    return "held_up"


def stopped_and_continued(guest):
    guest.run(f"kill -STOP {BOTH}; sleep 30; kill -CONT {BOTH}")
    return "held_up"


def clock_stepped_back(guest):
    guest.run("date -s '-10 min'; sleep 4; date -s '+10 min'")
    return "clock_step"


def start_screen(guest, path):
    # tmux would undo a SIGSTOP of its own child.
    command = f"{TMUX} new -d -x 120 -y 30 'zhtop --record {path}; echo it ended with $?; sleep 999'"
    guest.start("screen", command.replace("$", "$$"), 2, Type="forking", OOMScoreAdjust=-900)


def screen_shows(guest, text, keys=""):
    send = f"{TMUX} send {keys}; sleep 2; " if keys else ""
    guest.machine.wait_for(f"{send}{TMUX} capture-pane -p | grep -C99 '{text}' || ! {TMUX} capture-pane -p", 120)


def quit_screen(guest):
    screen_shows(guest, "There has been none", "E")
    screen_shows(guest, "it ended with 0", "q")


def assert_recovered(lines, live):
    assert not [reason for line in lines for reason in line["unavailable"].values() if "internal" in reason]
    assert lines[-1]["unavailable"].keys() <= {"units", "sampling"}, "units are polled for a minute after a storm"
    assert all(core["tasks"] is not None and core["system"] is not None for core in lines[-1]["cpus"])
    assert lines[-1]["memcg"]["live"] == live


def told_of(lines):
    counts = Counter()
    for event in (event for line in lines for event in line["events"] if not event["before_start"]):
        counts[event["kind"]] += event["count"]
    return {kind: count for kind, count in counts.items() if kind in WORDS}


@pytest.mark.parametrize(
    "storm",
    [
        forks,
        cgroups_faster_than_inotify,
        kernel_log_flood,
        nics_and_cores_come_and_go,
        memory_pressure,
        own_core_held,
        stopped_and_continued,
        clock_stepped_back,
        two_hundred_units,
    ],
)
def test_storm(guest, table, storm):
    start_screen(guest, "/tmp/screen.zht")
    with guest.recording(OOMScoreAdjust=-900) as recorded:
        screen_shows(guest, "heat shows", "m")
        sign = storm(guest)
        time.sleep(7)
        if sign:
            screen_shows(guest, WORDS[sign], f"5 / {sign.partition('_')[0]} Enter")
        peaks = guest.run(f"for pid in {BOTH}; do awk '/VmHWM/ {{print int($2 / 1000)}}' /proc/$pid/status; done")
        live = int(guest.run(f"find {guest.cgroup} -type d | wc -l"))
        quit_screen(guest)
    guest.run("mv /tmp/screen.zht /share/")
    for name, lines, peak in zip(
        ("screen", "recorder"), (guest.recorded("screen").lines(), recorded.lines()), peaks.split()
    ):
        longest, late = max(line["interval"] for line in lines), {n for line in lines[8:] for n in line["unavailable"]}
        table(
            sign or "no crash",
            f"{name}: {told_of(lines)}; longest interval {longest} s; {peak} MB; short {sorted(late)}",
        )
        assert_recovered(lines, live)
        assert sign is None or sign in told_of(lines)


def test_storm_full_disk(guest, table):
    guest.run("mkdir -p /small; mount -t tmpfs -o size=2m small /small")
    start_screen(guest, "/small/screen.zht")
    guest.start("writer", "zhtop record /small/recorder.zht -d 0.2", 3, StandardError="truncate:/tmp/said")
    screen_shows(guest, "heat shows", "m")
    guest.machine.call("cat /dev/zero > /small/ballast")
    guest.machine.wait_for("grep 'No space left on device; recording resumes' /tmp/said")
    screen_shows(guest, "REC FAILING")
    screen_shows(guest, "No space left on device")
    guest.run("sleep 10; rm /small/ballast")
    guest.machine.wait_for(f"grep 'writing again' /tmp/said && ! {TMUX} capture-pane -p | grep FAILING")
    quit_screen(guest)
    guest.stop("writer")
    guest.run("mv /small/*.zht /share/")
    for name in ("screen", "recorder"):
        times = [datetime.fromisoformat(line["time"][:-1]) for line in guest.recorded(name).lines()]
        gap = max(b - a for a, b in pairwise(times)).total_seconds()
        table("no loss", f"{name}: {len(times)} samples, at most {gap} s apart")
        assert gap < 5


def test_storm_no_task_to_spare(guest, table):
    guest.start("writer", "zhtop record /tmp/few.zht", 3, TasksMax=5)
    guest.machine.wait_for("zhtop json /tmp/few.zht | tail -1 | grep 'no thread can be started'")
    guest.run("systemctl set-property --runtime writer TasksMax=100; sleep 20")
    live = int(guest.run(f"find {guest.cgroup} -type d | wc -l"))
    guest.run("echo 1 > /sys/fs/cgroup/pids/system.slice/writer.service/pids.max")
    guest.run("systemctl kill writer")
    guest.machine.wait_for("! systemctl is-active writer", 10)
    guest.run("mv /tmp/few.zht /share/")
    lines = guest.recorded("few").lines()
    short = {name for line in lines for name, why in line["unavailable"].items() if "no thread" in why}
    table("sources without a thread say so", f"recorder: {sorted(short)}")
    assert_recovered(lines, live)
    assert lines[0]["cpus"]

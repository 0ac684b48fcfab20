"""Storms, with the live screen and the recorder both running. Neither may crash or hang, and both must recover."""

import time

import pytest

pytestmark = [pytest.mark.v1, pytest.mark.by_hand]
TMUX = "tmux -L storm"
RECORDER_PID = "$(pgrep -f '^/usr/bin/python3.*zhtop record')"


def forks(guest):
    for cpu in (0, 1):
        guest.start(f"forks{cpu}", "fault forks", cpu)
    time.sleep(8)
    guest.stop("forks0", "forks1")


def cgroups_faster_than_inotify(guest):
    guest.start("churn", f"fault churn {guest.cgroup}/docker", 1)
    guest.run(f"sleep 2; kill -STOP {RECORDER_PID}; sleep 8; kill -CONT {RECORDER_PID}; sleep 3")
    guest.stop("churn")
    return "changes_missed"


def two_hundred_units(guest):
    # systemd can hardly answer meanwhile, so one command starts them and a file ends them.
    guest.run("""cd /run/systemd/system
        printf '%s\\n' [Unit] StartLimitIntervalSec=0 DefaultDependencies=no \\
            [Service] 'ExecStart=/bin/test -e /run/calm' Restart=on-failure RestartSec=1 > loop@.service
        printf '%s\\n' [Unit] "Wants=$(echo loop@{1..200}.service)" > loops.target
        systemctl start --no-block loops.target; sleep 60; touch /run/calm""")
    guest.machine.wait_for("! systemctl list-units --state=activating,active,deactivating | grep -q loop@", 240)
    return "units"


def kernel_log_flood(guest):
    guest.run(f"""kill -STOP {RECORDER_PID}; dmesg -n 1
        for n in $(seq 6000); do echo "ena 0000:20:03.0 eth0: cnt: $n" > /sys/module/klog/parameters/line; done
        kill -CONT {RECORDER_PID}""")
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
    guest.machine.call("timeout 6 chrt -f 50 taskset -c 3 spinner spin 0")
    guest.run("echo 950000 > /proc/sys/kernel/sched_rt_runtime_us")
    return "held_up"


def stopped_and_continued(guest):
    guest.run(f"pids=\"{RECORDER_PID} $(pgrep -f 'zhtop$')\"; kill -STOP $pids; sleep 12; kill -CONT $pids")
    return "held_up"


@pytest.mark.parametrize(
    "storm",
    [
        forks,
        cgroups_faster_than_inotify,
        two_hundred_units,
        kernel_log_flood,
        nics_and_cores_come_and_go,
        memory_pressure,
        own_core_held,
        stopped_and_continued,
    ],
)
def test_storm(guest, storm):
    guest.start(
        "screen",
        f"{TMUX} new -d -x 100 -y 30 'zhtop; echo it ended; sleep 999'",
        2,
        Type="forking",
        OOMScoreAdjust=-900,
    )
    with guest.recording(OOMScoreAdjust=-900) as recorded:
        guest.machine.wait_for(f"{TMUX} capture-pane -p | grep -q LIVE")
        sign = storm(guest)
        time.sleep(7)
        guest.machine.wait_for(f"{TMUX} send E; sleep 1; {TMUX} capture-pane -p | grep 'There has been none'")
        live = int(guest.run(f"find {guest.cgroup} -type d | wc -l"))
        time.sleep(2)
    lines = recorded.lines()
    assert not [reason for line in lines for reason in line["unavailable"].values() if "internal" in reason]
    assert lines[-1]["unavailable"].keys() <= {"units", "sampling"}, "units are polled for a minute after a storm"
    assert all(core["tasks"] is not None and core["system"] is not None for core in lines[-1]["cpus"])
    assert lines[-1]["memcg"]["live"] == live
    signs = {event["kind"] for line in lines for event in line["events"]}
    signs |= {"changes_missed" for line in lines if line["memcg"]["changes_missed"]}
    signs |= {source for line in lines[5:] for source in line["unavailable"]}
    assert sign is None or sign in signs


def test_storm_full_disk(guest):
    guest.run("mkdir -p /small; mount -t tmpfs -o size=1m small /small")
    guest.start("writer", "zhtop record /small/a.zht -d 0.2", 3, StandardError="truncate:/tmp/said")
    guest.machine.wait_for("test -s /small/a.zht")
    guest.machine.call("cat /dev/zero > /small/ballast")
    guest.machine.wait_for("grep 'No space left on device; recording resumes' /tmp/said")
    guest.run("rm /small/ballast")
    guest.machine.wait_for("grep 'writing again' /tmp/said")
    guest.stop("writer")
    guest.run("mv /small/a.zht /share/full.zht; umount /small")
    assert max(line["interval"] for line in guest.recorded("full").lines()) < 2, "nothing was lost"

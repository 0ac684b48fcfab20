"""The ways in on a real node, and what may not get out."""

import json
import re
import shutil
import subprocess
import sys
import time
from compression import zstd

import pytest

from tests.lab.image import PROJECT, run
from tests.lab.stage import HOT, refused

SECRET = "hunter2SECRET"
# What `kubectl debug node` and Bottlerocket's admin container give: the host's root mounted below a directory.
# Twelve samples, since the first eight may have no tasks while the kernel's symbols are being read.
MOUNTED = "mkdir -p /host; mount --rbind / /host; {} zhtop json --root /host --count 12 | tail -1"


@pytest.mark.v2
@pytest.mark.parametrize(
    ("namespaces", "dropped", "missing"),
    [
        pytest.param("--uts --ipc", "", {}, marks=pytest.mark.smoke),
        ("--pid", "", {"sampling": "--pid=host"}),
        ("--net", "", {"nics": "--network=host", "network": "--network=host"}),
        ("--cgroup", "", {"limits": "--cgroupns=host"}),
        ("", "-perfmon,-sys_admin", {"sampling": "CAP_PERFMON"}),
        ("", "-syslog", {"kmsg": "CAP_SYSLOG", "symbols": "CAP_SYSLOG"}),
    ],
)
def test_from_a_container(guest, namespaces, dropped, missing):
    guest.start("dd", "dd if=/dev/zero of=/dev/null bs=1M", HOT)
    script = MOUNTED.format(f"setpriv --bounding-set={dropped}" if dropped else "")
    line = json.loads(guest.run(f"taskset -c 2,3 unshare --fork --mount {namespaces} bash -ec '{script}'"))
    unavailable = refused(line)
    assert unavailable.keys() == missing.keys()
    assert all(flag in unavailable[name] for name, flag in missing.items())
    assert line["memcg"]["live"] == guest.true_counts()[0]
    assert "sampling" in missing or line["cpus"][HOT]["tasks"][0]["owner"] == "dd.service"


@pytest.mark.v1
def test_no_secret_gets_out(guest):
    tmux = "tmux -L secret"
    guest.start("talker", f"bash -c 'echo {SECRET}; exit 1'", Restart="always", RestartSec=2)
    guest.start("hog", f"env TOKEN={SECRET} bash -c 'while :; do :; done' {SECRET}", HOT, Nice=19)
    guest.start("ecs", f"env SECRET={SECRET} recreate {guest.cgroup}/docker agent 2 leak", KillMode="mixed")
    guest.kernel_says(f"ena 0000:20:03.0 eth7: Trigger reset is on {SECRET}", f"audit: {SECRET}")
    guest.start("screen", f"{tmux} new -d -x 150 -y 40 zhtop", 2, Type="forking")
    with guest.recording("--metrics-file /tmp/z.prom") as recorded:
        guest.machine.wait_for(f"{tmux} send m; sleep 1; {tmux} capture-pane -p | grep -q 'heat shows'", 180)
        for keys in ("7 H H H / b a s h Enter Enter", "3 / t a l k Enter Enter", "5 l"):
            guest.machine.wait_for(
                f"{tmux} send {keys}; sleep 2; {tmux} send End; sleep 2; {tmux} capture-pane -p | grep -q {SECRET}"
            )
            guest.run(f"{tmux} send y p; sleep 3")
        guest.run(f"{tmux} send s; sleep 3; {tmux} send q; sleep 3; cp /root/.local/state/zhtop/* /tmp/z.prom /share/")
    files = list(guest.machine.share.iterdir())
    assert sorted(path.suffix for path in files) == [".prom", *[".svg"] * 3, *[".txt"] * 3, ".zht", ".zht"]
    outputs = [zstd.decompress(path.read_bytes()) if path.suffix == ".zht" else path.read_bytes() for path in files]
    for command in ("json", "check", "report", "report --format=html", "export --format=folded"):
        outputs.append(
            subprocess.run([sys.executable, "-m", "zhtop", *command.split(), recorded.path], capture_output=True).stdout
        )
        assert (b"bash;" if "folded" in command else b"agent") in outputs[-1]
    for output in outputs:
        assert SECRET.encode() not in output
        assert not re.search(rb"ffffffff[0-9a-f]{8}|\xcf\xff\xff\xff\xff", output), (
            "a kernel address, as text or as msgpack"
        )


@pytest.mark.v2
def test_compare_puts_the_looping_unit_first(guest):
    with guest.recording() as healthy:
        time.sleep(2)
    guest.crash_loop("crashy", pause=1, leaks=True)
    with guest.recording() as sick:
        time.sleep(8)
    table = subprocess.run(
        [sys.executable, "-m", "zhtop", "compare", sick.path, healthy.path], capture_output=True, text=True
    ).stdout
    assert table.splitlines()[1].split()[:3] == ["unit", "crashy.service", "looping:"]


@pytest.fixture
def single_file(tmp_path):
    run(PROJECT / "tools/build-executable.sh", tmp_path / "zhtop")
    return tmp_path / "zhtop"


@pytest.mark.v2
def test_the_service_records_through_a_reboot(single_file, guest):
    shutil.copy(PROJECT / "deploy/zhtop.service", guest.machine.share)
    shutil.copy(single_file, guest.machine.share)
    guest.run("cp /share/zhtop.service /etc/systemd/system/; install /share/zhtop /usr/local/bin/")
    assert guest.run("systemd-analyze verify zhtop.service") == ""
    guest.run("systemctl enable --now zhtop; systemd-analyze security --threshold=40 zhtop > /dev/null")
    guest.machine.wait_for("test -s /var/lib/zhtop/zhtop-*", 180)  # each start unpacks into a private /tmp
    assert guest.run("cat /proc/$(systemctl show -P MainPID zhtop)/comm") == "zhtop"
    time.sleep(3)
    guest.machine.reboot()
    guest.prepare()
    guest.start("dd", "dd if=/dev/zero of=/dev/null bs=1M", HOT)
    guest.machine.wait_for("test $(find /var/lib/zhtop -size +0 -type f | wc -l) = 2", 180)
    for arguments, shown in (("replay", "FOLLOWING"), ("", "This host has been recorded")):
        tmux, unit = f"tmux -L s{arguments}", f"screen{arguments}"
        guest.start(unit, f"{tmux} new -d -x 120 -y 30 zhtop {arguments}", 2, Type="forking")
        guest.machine.wait_for(f"{tmux} capture-pane -p | tee /tmp/screen; grep -q '{shown}' /tmp/screen", 180)
        guest.stop(unit)  # the next screen needs the core
    assert guest.run("systemctl show -P NRestarts zhtop; systemctl disable --quiet --now zhtop") == "0"
    guest.run("cat /var/lib/zhtop/zhtop-* > /share/both.zht")
    lines = guest.recorded("both").lines()
    assert not refused(lines[-1])
    assert lines[-1]["cpus"][HOT]["tasks"][0]["owner"] == "dd.service"
    assert lines[-1]["cpus"][HOT]["tasks"][0]["kernel"]
    assert [line["time"] for line in lines] == sorted(line["time"] for line in lines)
    assert "dd" not in [task["comm"] for task in lines[0]["cpus"][HOT]["tasks"] or ()], (
        "the first is from before the reboot"
    )

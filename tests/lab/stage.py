"""The faults and loads that scenarios are made of, and the ground truth about them."""

import json
import shlex
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import count

HOT, PEER = 1, "192.0.2.2"
ENA = "ena 0000:20:03.0"
STARVED_RESET = (
    f"{ENA} eth0: TX q 0 is paused for too long (threshold 5000000). "
    "Time since last napi 6596000 usec. napi scheduled: 1",
    f"{ENA} eth0: napi handler hasn't been called for a long time but is scheduled",
    f"{ENA} eth0: Trigger reset is on",
    f"{ENA}: Device reset completed successfully, Driver info: Elastic Network Adapter (ENA) v2.11.0g",
)
_numbers = count()


def refused(line):
    """The sources that cannot answer, as opposed to those that emulation has made slow."""
    return {name: why for name, why in line["unavailable"].items() if not why.startswith(("late", "waiting"))}


class Recorded:
    """A recording made in the guest, read back outside it, where Python is twenty times faster."""

    def __init__(self, path):
        self.path = path

    def _zhtop(self, *arguments):
        return subprocess.run([sys.executable, "-m", "zhtop", *arguments, self.path], capture_output=True, text=True)

    def lines(self):
        return [json.loads(line) for line in self._zhtop("json").stdout.splitlines()]

    def folded(self, cpu):
        return self._zhtop("export", "--format=folded", f"--cpu={cpu}").stdout

    def check(self):
        return json.loads(self._zhtop("check", "--json").stdout)


class Stage:
    def __init__(self, machine):
        self.machine, self.run = machine, machine.run
        self.cgroup = "/sys/fs/cgroup/memory" if machine.cgroups == "v1" else "/sys/fs/cgroup"
        self.prepare()

    def prepare(self):
        delegate = f"echo +memory | tee {self.cgroup}/{{docker,kubepods}}/cgroup.subtree_control"
        self.run(f"""
            mount -t tmpfs -o size=1G pin /pin; mkdir -p /run/truth {self.cgroup}/{{docker,kubepods}}
            {delegate if self.machine.cgroups == "v2" else "insmod /root/klog.ko"}
            ip netns add peer; ip link set eth1 netns peer
            ip -n peer addr add {PEER}/24 dev eth1; ip -n peer link set eth1 up""")
        self.connect()

    def connect(self):
        self.run(f"""
            ip addr add 192.0.2.1/24 dev eth0; ip link set eth0 up
            ip neigh replace {PEER} lladdr $(ip -n peer -br link show eth1 | awk '{{print $3}}') dev eth0""")
        self.serve_queues_on(HOT)

    def serve_queues_on(self, cpu):
        irqs = "$(awk -F: '/virtio.*put/ {print $1}' /proc/interrupts)"
        self.run(f"for irq in {irqs}; do echo {cpu} > /proc/irq/$irq/smp_affinity_list; done")

    def start(self, name, command, cpu=0, **properties):
        settings = {"CPUAffinity": cpu, "StartLimitIntervalSec": 0, **properties}
        options = " ".join(f"-p {key}={shlex.quote(str(value))}" for key, value in settings.items())
        self.run(f"systemd-run --quiet --unit={name} -E PATH -E HOME -E LANG {options} {command}")

    def stop(self, *names):
        self.run(f"systemctl stop {' '.join(names)}")

    def true_counts(self):
        """Live and dying memcgs by another route than zhtop's: debugfs lists every one. Slow past a few thousand."""
        listed = int(self.run("grep -c ^memcg /sys/kernel/debug/lru_gen"))
        live = int(self.run(f"find {self.cgroup} -name memory.stat | wc -l"))
        return live, listed - live

    def leak(self, number):
        home = f"{self.cgroup}/system.slice/agent.service"
        self.run(f"fault leak {self.cgroup}/docker {home} {number} /pin/pages", timeout=600)

    def crash_loop(self, name, pause, leaks):
        script = f"{'echo no credentials > /pin/$RANDOM$RANDOM; ' * leaks}exit 1"
        self.start(name, f"bash -c {shlex.quote(script.replace('$', '$$'))}", Restart="always", RestartSec=pause)

    def recreate(self, unit, name, pause, leaks, pod=False):
        parent = f"{self.cgroup}/{'kubepods' if pod else 'docker'}"
        command = f"recreate {parent} {name} {pause} {'leak' if leaks else 'clean'} {'pod' * pod}"
        self.start(unit, command, KillMode="mixed")

    def leaking_timer(self, name, period):
        timer = f"--on-active=1 --on-unit-inactive={period} --timer-property=AccuracySec=10ms"
        self.run(
            f"systemd-run --quiet --unit={name} {timer} -p CPUAffinity=0 bash -c 'echo done > /pin/$$RANDOM$$RANDOM'"
        )

    def removals(self, name):
        return int(self.run(f"wc -l < /run/truth/{name}"))

    def old_walk(self, stall_ms):
        self.run(f"""
            address=$(awk '$3 == "mem_cgroup_iter" {{print $1; exit}}' /proc/kallsyms)
            test -d /sys/module/oldwalk || insmod /root/oldwalk.ko iter=0x$address
            echo {stall_ms} > /sys/module/oldwalk/parameters/stall_ms""")
        self.machine.wait_for("grep -q 0 /sys/kernel/livepatch/oldwalk/transition")

    def kubelet(self, file, pause_ms, times=9999, mapped="", cpu=HOT):
        self.start("kubelet", f"kubelet read {file} {pause_ms} {times} {mapped}", cpu)

    def traffic(self, pause_us=20000, cpu=0):
        self.start("traffic", f"fault send {PEER} {pause_us}", cpu)

    def kernel_says(self, *lines):
        self.run("\n".join(f"echo {shlex.quote(line)} > /sys/module/klog/parameters/line" for line in lines))

    def recorded(self, name):
        return Recorded(self.machine.share / f"{name}.zht")

    @contextmanager
    def recording(self, options="", **properties):
        """Records from zhtop's first sample to the end of the block."""
        name = f"recording{next(_numbers)}"
        self.start(name, f"zhtop record /tmp/{name}.zht {options}", **{"cpu": 3, "Nice": -10, **properties})
        self.machine.wait_for(f"test -s /tmp/{name}.zht")
        self.machine.wait_for(f"! ls -l /proc/$(systemctl show -P MainPID {name})/fd | grep kallsyms")
        time.sleep(2)  # the first readings of the slow sources
        yield self.recorded(name)
        self.run(f"systemctl is-active {name}; systemctl stop {name}; mv /tmp/{name}.zht /share/")

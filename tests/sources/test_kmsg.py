"""ENA lines are the driver's own format strings. No ENA device is involved."""

from itertools import count

import pytest

from tests.support import put
from zhtop.sources.clock import Clock
from zhtop.sources.log.kmsg import KmsgSource
from zhtop.sources.root import Root

NIC, DEVICE, STARVED = "ena 0000:20:03.0 eth0: ", "ena 0000:20:03.0: ", "suspected_poll_starvation"
PAUSED = "TX q 5 is paused for too long (threshold 5000000). "
LOST = "Lost TX completions are above the threshold (129 > 128). Completion transmission timeout: "


@pytest.fixture
def log(tmp_path):
    events, numbers = [], count()
    put(tmp_path, {"dev/kmsg": "", "proc/uptime": "100.0 0"})
    source = KmsgSource(Root(str(tmp_path)), Clock(), events.append, {"0000:20:03.0": "eth0"}.get)

    def write(*lines, priority=3, skip=0):
        for _ in range(skip):
            next(numbers)
        with (tmp_path / "dev/kmsg").open("a") as file:
            file.writelines(f"{priority},{next(numbers)},50000000,-;{line}\n SUBSYSTEM=pci\n" for line in lines)
        del events[:]
        source.read()
        return events

    write.source = source
    return write


@pytest.mark.parametrize(
    ("lines", "reason", "queue", "seconds", "cpu"),
    [
        ([PAUSED + "Time since last napi 6596000 usec. napi scheduled: 1"], STARVED, 5, 6.596, None),
        ([PAUSED + "Time since last napi 1000 usec. napi scheduled: 0. msecs since last interrupt: 9"], "os_netdev_wd", 5, 0.001, None),
        ([PAUSED + "usecs since napi 6000000. napi scheduled: 1. napi CPU: 39. msecs since interrupt: 7"], STARVED, 5, 6, 39),
        (["Transmit time out", "napi handler hasn't been called for a long time but is scheduled"], STARVED, None, None, None),
        (["NETDEV WATCHDOG: CPU: 12: transmit queue 5 timed out 5120 ms", "Transmit time out"], "os_netdev_wd", 5, 5.12, None),
        (["Found a Tx that wasn't completed on time, qid 2, index 7.", "The number of lost tx completions is above the threshold (129 > 128). Reset the device"], "missing_tx_cmpl", 2, None, None),
        (["Found a Tx that wasn't completed on time, qid 2, index 7. 5500000 usecs have passed since last napi execution. Missing Tx timeout value 5000 msecs"], "missing_tx_cmpl", 2, 5.5, None),
        (["TX hasn't completed, qid 3, index 1. 7000000 usecs from last napi execution, napi scheduled: 1", LOST + "5000."], STARVED, 3, 7, None),
        (["TX hasn't completed, qid 3, index 1. 10 msecs since last interrupt, 20 msecs since last napi execution, napi scheduled: 0"], "missing_tx_cmpl", 3, 0.02, None),
        ([LOST + "5000 (msec). 1 msecs since last interrupt, 8000 msecs since last napi execution. qid 4.", "Resetting the device"], "missing_tx_cmpl", 4, 8, None),
        (["[1/2] 9 new missed TX completions, qid: 6, 1 msecs since interrupt, 9000 msecs since napi, napi scheduled: 1", "[2/2] qid: 6, highest TX completion pending time (msec): 9000, napi sched changes: 0, napi CPU: 39"], STARVED, 6, 9, 39),
        (["[1/2] Lost TX completions are above threshold (129 > 128), completion timeout: 5000 (msec), 1 msecs since interrupt, 9000 msecs since napi, qid: 6", "[2/2] qid: 39, napi CPU: 6"], "missing_tx_cmpl", 6, 9, 39),
        (["Keep alive watchdog timeout."], "wd_expired", None, None, None),
        (["Keep alive watchdog timeout, 7000 msecs since last keep alive."], "wd_expired", None, None, None),
        (["Potential MSIX issue on Rx side Queue = 3. Reset the device"], "missing_intr", 3, None, None),
        (["Potential MSIX issue on Tx side Queue = 3"], "missing_intr", 3, None, None),
        (["ENA admin queue is not in running state!"], "admin_to", None, None, None),
        (["The ena device didn't send a completion for the admin cmd 11 status 0"], "admin_to", None, None, None),
        (["The ena device sent a completion but the driver didn't receive a MSI-X interrupt (cmd 11), autopolling mode is OFF", "ENA admin queue is not in running state!"], "missing_admin_interrupt", None, None, None),
        (["The device has detected an unhealthy state, reset is requested"], "device_request_reset", None, None, None),
        (["Invalid req_id 9 in qid 1"], "bad_req_id", 1, None, None),
        ([], "", None, None, None),
    ],
)  # fmt: skip
def test_each_reset_is_one_event_with_its_reason(log, lines, reason, queue, seconds, cpu):
    dump = [f"queue_{n}_tx_missed_tx: 0" for n in range(50)]
    events = log(
        *(NIC + line for line in (*lines, "Trigger reset is on", *dump)), DEVICE + "Device reset completed successfully"
    )
    resets = [(e.subject, e.reason, e.queue, e.seconds, e.cpu) for e in events if e.kind == "nic_reset"]
    assert resets == [("eth0", reason, queue, seconds, cpu)]


@pytest.mark.parametrize("end", ["successfully", "successfully, Driver info: ENA v2.11.0g"])
def test_a_reset_whose_start_was_lost(log, end):
    assert [(e.kind, e.subject) for e in log(f"{DEVICE}Device reset completed {end}")] == [("nic_reset", "eth0")]


@pytest.mark.parametrize("failure", ["Reset attempt failed. Can not reset the device", "Restore attempt failed."])
def test_a_failed_reset(log, failure):
    events = log(
        NIC + "Trigger reset is on", DEVICE + failure, DEVICE + "Device reset completed, status: -5, Driver info: x"
    )
    assert [event.kind for event in events] == ["nic_reset", "nic_reset_failed"]


@pytest.mark.parametrize(
    ("line", "event"),
    [
        ("NETDEV WATCHDOG: eth0 (ena): transmit queue 5 timed out", ("nic_stall", "eth0", None, "os_netdev_wd")),
        ("NETDEV WATCHDOG: eth0 (ena): transmit queue 5 timed out 5120 ms", ("nic_stall", "eth0", None, "os_netdev_wd")),
        ("watchdog: BUG: soft lockup - CPU#39 stuck for 22s! [kworker/39:1:850]", ("soft_lockup", "kworker/39:1", 39, "")),
        ("NMI watchdog: Watchdog detected hard LOCKUP on cpu 3", ("hard_lockup", "", 3, "")),
        ("rcu: INFO: rcu_sched self-detected stall on CPU", ("rcu_stall", "", None, "")),
        ("rcu: INFO: rcu_preempt detected stalls on CPUs/tasks:", ("rcu_stall", "", None, "")),
        ("INFO: task jbd2/nvme0n1:412 blocked for more than 120 seconds.", ("hung_task", "jbd2/nvme0n1", None, "")),
        ("Out of memory: Killed process 9 (a) b) total-vm:1kB, anon-rss:1kB", ("oom_kill", "a) b", None, "host memory")),
        ("Memory cgroup out of memory: Killed process 9 (java) total-vm:1kB", ("oom_kill", "java", None, "cgroup limit")),
        (r"Out of memory: Killed process 9 (\xff\xfe\x0a\xe6\xbc\xa2\xff\xff) total-vm:1kB", ("oom_kill", r"\xff\xfe\n漢\xff\xff", None, "host memory")),
        ("rcu: INFO: rcu_sched detected stall, but suppressed full report due to a stuck CSD-lock.", ("rcu_stall", "", None, "")),
        ("nvme nvme2: I/O tag 5 (1005) type 4 opcode 0x2 (Read) QID 3 timeout", ("nvme_timeout", "nvme2", None, "")),
        ("mlx5_core 0000:01:00.0 eth1: TX timeout on queue: 3, SQ: 0x1, CQ: 0x2, SQ Cons: 0x3 SQ Prod: 0x4, usecs since last trans: 9000000", ("nic_stall", "eth1", None, "os_netdev_wd")),
        ("NVRM: Xid (PCI:0000:10:1c): 79, pid=1, GPU has fallen off the bus.", ("gpu_xid", "0000:10:1c", None, "79")),
        ("nvme nvme1: I/O 12 QID 3 timeout, aborting", ("nvme_timeout", "nvme1", None, "aborting")),
        ("nvme nvme1: I/O tag 5 (1005) opcode 0x2 (Read) QID 3 timeout, reset controller", ("nvme_timeout", "nvme1", None, "reset controller")),
        ("nf_conntrack: nf_conntrack: table full, dropping packet", ("conntrack_full", "", None, "")),
        ("cgroup: fork rejected by pids controller in /system.slice/a.service", ("pid_limit", "/system.slice/a.service", None, "")),
    ],
)  # fmt: skip
def test_other_forms(log, line, event):
    assert [(e.kind, e.subject, e.cpu, e.reason) for e in log(line)] == [event]


def test_what_is_no_event(log):
    assert not log(NIC + "Trigger refill for ring 3", NIC + "FW isn't responsive, skipping reset routine")
    assert not log(NIC + "Trigger reset is on", priority=11), "user space wrote it"
    assert not log("traps: x 1: Trigger reset is on[7] general protection"), "a task's name"


def test_real_kernel_output(capture):
    tree, events = capture("6.1-v1-4"), []
    put(tree, {"dev/kmsg": (tree / "cmd/kmsg.txt").read_text() + (tree / "cmd/kmsg-real-tx-timeout.txt").read_text()})
    KmsgSource(Root(str(tree)), Clock(), events.append, lambda _: None).read()
    assert [(e.kind, e.subject, e.queue, e.cpu, e.seconds, e.backlog) for e in events] == [
        ("nic_stall", "eth0", 0, None, seconds, True) for seconds in (5.004, 10.024)
    ]


def test_a_flood_counts_each_reset_and_the_loss(log):
    log("booted")
    reset = [
        NIC + "Trigger reset is on",
        *[NIC + "queue_0_tx_cnt: 1"] * 20,
        DEVICE + "Device reset completed successfully",
    ]
    events = log(*reset * 500, skip=77)
    assert sum(event.count for event in events if event.kind == "nic_reset") == 500
    assert [event.count for event in events if event.kind == "log_lost"] == [77]
    assert len(events) < 210
    assert len(log.source.raw) <= 3000


def test_an_old_kernel_may_kill_the_child_of_the_process_that_it_names(log):
    events = log(
        "Out of memory: Kill process 5 (java) score 9 or sacrifice child", "Killed process 6 (sh) total-vm:1kB"
    )
    assert [(event.kind, event.subject, event.reason) for event in events] == [("oom_kill", "sh", "host memory")]

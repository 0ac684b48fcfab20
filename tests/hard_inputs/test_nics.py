import json
import subprocess

from tests.hard_inputs import altered
from tests.sources.test_nics import ena
from tests.support import ZHTOP, eventually, json_lines

DEVICE = "ena 0000:20:03.0"


def nic(line, name):
    return next((nic for nic in line["nics"] or () if nic["name"] == name), None)


def test_real_devices_change_shape_are_renamed_and_go(needs, spawn, watch):
    needs("root", "unshare", "nsenter", "ip", "ethtool")
    setup = """mount -t sysfs sysfs /sys
        ip link add name a numrxqueues 128 numtxqueues 128 type veth peer name b; ethtool -L a rx 1 tx 1
        ip link add name bare type bridge; echo; exec sleep 300"""
    holder = spawn("unshare", "--net", "--mount", "sh", "-ec", setup, stdout=subprocess.PIPE)
    assert holder.stdout.readline()
    inside = ("nsenter", f"--target={holder.pid}", "--net", "--mount", "--wd=.")
    watching = watch(program=(*inside, *ZHTOP))
    watching.screen.send("4")
    # On a busy host the first readings may be put off, as a stall is suspected.
    watching.line(lambda line: (nic(line, "bare") or {}).get("note") == "the driver has no counters")
    for change, names in (
        ("ethtool -L a rx 128 tx 128; ip link set dev a name renamed", {"b", "bare", "renamed"}),
        ("ip link del renamed", {"bare"}),
    ):
        subprocess.run((*inside, "sh", "-ec", change), check=True)
        watching.line(
            lambda line, names=names: {"a", "b", "bare", "renamed"} & {n["name"] for n in line["nics"]} == names
        )
        eventually(lambda names=names: ("renamed" in watching.screen.shows("bare")) == ("renamed" in names))
    watching.quit()


def test_ena_counters_change_shape_and_restart(tree, watch):
    state = {"queues": 2, "since": tree.ticks(), "order": 1}

    def counters(ticks):
        flowing = ena(state["queues"], 10 * (ticks - state["since"]), queue_1_tx_missed_tx=129)
        devices = {"eth0": dict(list(flowing.items())[:: state["order"]]), "eth1": ena(2, 10 * ticks)}
        return {"counters": json.dumps(devices)}

    tree.put({f"sys/class/net/eth{n}/device/uevent": "" for n in range(2)}).keep(counters)
    watching = watch(tree, program=altered.program("ena", tree.path / "counters"))
    watching.screen.send("4")
    for change in ({}, {"queues": 120}, {"order": -1}, {"since": tree.ticks() + 1}):
        state.update(change, since=min(change.get("since", state["since"]), tree.ticks()))
        for _ in range(4):
            watching.line(
                lambda line: (
                    [q["rx_packets_per_second"] is not None for q in nic(line, "eth0")["queues"]]
                    == [True] * state["queues"]
                )
            )
    watching.screen.shows("eth0", "eth1", "2.16.0g")
    watching.quit()
    for line in watching.lines + json_lines(watching.recording):
        for device in line["nics"] or ():
            assert all(0 <= (queue["rx_packets_per_second"] or 0) < 20_000 for queue in device["queues"])
            missed = [queue["missed"] for queue in device["queues"][:2]]
            assert missed == ([0, 129] if device["name"] == "eth0" else [0, 0])


def test_a_nic_resetting_in_a_loop_floods_the_log(tree, watch):
    lines = [
        f"{DEVICE} eth0: Keep alive watchdog timeout.",
        f"{DEVICE} eth0: Trigger reset is on",
        *[f"{DEVICE} eth0: queue_0_tx_cnt: 1"] * 1000,
        f"{DEVICE}: Device reset completed successfully",
    ] * 60
    watching = watch(tree.put({"dev/kmsg": "6,0,0,-;booted\n", "sys/class/net/eth0/device/uevent": "DRIVER=ena"}))
    with open(tree.path / "dev/kmsg", "a") as log:
        log.writelines(f"3,{number},{number},-;{line}\n" for number, line in enumerate(lines, 501))
    watching.line(lambda line: nic(line, "eth0")["resets"] == 60)
    watching.screen.shows("60 resets")
    watching.screen.send("5/overwritten\r")
    watching.screen.shows("overwritten before zhtop read them: 500")
    watching.quit()
    for seen in (watching.lines, json_lines(watching.recording)):
        events = [(event["kind"], event["count"]) for line in seen for event in line["events"]]
        assert sorted(events) == [("log_lost", 500), *[("nic_reset", 1)] * 60]

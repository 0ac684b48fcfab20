"""One network device: who serves its queues, and how its counters moved."""

import os
import re
from collections.abc import Callable

from msgspec.structs import replace

from zhtop.model.events import Event
from zhtop.model.network import Counter, Nic, Queue
from zhtop.model.text import clean
from zhtop.sources.counters import counter, rise
from zhtop.sources.cpu.interrupts import Line
from zhtop.sources.host.identity import parse_cpu_list
from zhtop.sources.network.drivers import Layout, Stats, queue_irqs
from zhtop.sources.root import Root

NO_STATS = Stats({}, None, {}, {})
_FLOWS = ("rx_packets", "tx_packets", "rx_bytes", "tx_bytes", "stops", "missed")

Totals = tuple[int, int, int]  # received bytes, sent bytes, drops


def parse_net_dev(raw: bytes) -> dict[str, Totals]:
    totals = {}
    for line in raw.split(b"\n")[2:]:
        name, _, rest = line.rpartition(b":")
        fields = rest.split()
        if len(fields) >= 12 and b"".join(fields).isdigit() and max(map(len, fields)) < 20:
            totals[os.fsdecode(name.strip())] = int(fields[0]), int(fields[8]), int(fields[3]) + int(fields[11])
    return totals


class Device:
    def __init__(self, root: Root, name: str) -> None:
        self._root = root
        self.name = name
        self._sysfs = f"/sys/class/net/{name}"
        self.ifindex = root.integer(f"{self._sysfs}/ifindex")
        self.bus_id = root.link_name(f"{self._sysfs}/device")
        self.hardware = root.exists(f"{self._sysfs}/device")
        listed = re.search(r"DRIVER=(\w+)", root.text(f"{self._sysfs}/device/uevent"))
        self.nic = Nic(clean(name), root.link_name(f"{self._sysfs}/device/driver") or (listed[1] if listed else ""))
        self.layout: Layout | None = None
        self.stats_due = 0.0
        self._stats = NO_STATS
        self._totals = (0, 0, 0)
        self._irq_names: dict[int, str] = {}
        self._irqs: tuple[dict[int, int], dict[int, int]] = ({}, {})
        self._mapped_at = 0.0
        self._unwoken: dict[int, int] = {}  # by queue: stops that no wake-up will ever follow
        self._link_drops: int | None = None

    @property
    def lacks_packets(self) -> bool:
        """Newer drivers have moved each queue's packets and bytes from ethtool to netlink."""
        return bool(self.hardware and self.ifindex and self.layout and not self.layout.counts_packets)

    def own_irqs(self, lines: dict[int, Line]) -> dict[int, str]:
        # virtio's interrupts belong to the device's parent.
        paths = [f"{self._sysfs}/device/msi_irqs"]
        if "virtio" in self.bus_id:
            paths.append(f"{self._sysfs}/device/../msi_irqs")
        listed = {int(name) for path in paths for name in self._root.listdir(path) if name.isdecimal()}
        if listed:
            return {irq: lines[irq].name for irq in listed & lines.keys()}
        marks = tuple(f"-{mark}-" for mark in (self.nic.name, self.bus_id) if mark)
        return {irq: line.name for irq, line in lines.items() if any(mark in f"-{line.name}" for mark in marks)}

    def map_queues(self, lines: dict[int, Line], now: float) -> None:
        """Costs the device nothing. A reset or irqbalance can move an IRQ at any time."""
        names = self.own_irqs(lines)
        if names != self._irq_names:
            self._irqs = queue_irqs(names)
            self._irq_names = names
        receive, transmit = self._irqs
        old = {queue.id: queue for queue in self.nic.queues if queue.id in self._stats.queues}
        served = receive.keys() | transmit.keys()
        # ixgbe also lists the queues that it does not use.
        counted = [n for n, counts in self._stats.queues.items() if n in served or not served or any(counts.values())]
        ids = sorted(counted or served)
        queues = []
        for number in ids:
            irq = receive.get(number, transmit.get(number))
            cpu = self._cpu_of(irq, lines)
            tx_cpu = self._cpu_of(transmit.get(number), lines)
            queues.append(replace(old.get(number) or Queue(number), irq=irq, cpu=cpu, tx_cpu=tx_cpu))
        state = self._root.text(f"{self._sysfs}/operstate")
        self.nic = replace(self.nic, queues=tuple(queues), up=state != "down" if state else None)
        self._mapped_at = now

    def _cpu_of(self, irq: int | None, lines: dict[int, Line]) -> int | None:
        if irq is None:
            return None
        if self._root.live and lines[irq].fired_at > self._mapped_at:
            return lines[irq].cpu
        effective = parse_cpu_list(self._root.text(f"/proc/irq/{irq}/effective_affinity_list"))
        return effective[0] if len(effective) == 1 else lines[irq].cpu

    def count(self, stats: Stats, totals: Totals | None, now: float, note: str = "") -> None:
        old, nic = self._stats, self.nic
        restarted = {n for n, new in stats.queues.items() if _restarted(old.queues.get(n, {}), new)}
        if reset := bool(restarted) or stats.resets != old.resets:
            self._unwoken = {}
        queues = tuple(
            self._queue(n, old.queues.get(n, {}), new, n in restarted) for n, new in sorted(stats.queues.items())
        )
        rx_bytes = tx_bytes = drops = None
        # ENA reads as all zeros while it resets, and some versions then come back with their old totals.
        if totals and (any(totals) or not any(self._totals)):
            drops = counter(nic.drops, totals[2])
            if nic.drops:
                rx_bytes = rise(self._totals[0], totals[0])
                tx_bytes = rise(self._totals[1], totals[1])
            self._totals = totals
        self._stats = stats
        self.nic = replace(
            nic,
            at=now,
            seconds=round(now - nic.at, 3) if nic.at else 0,
            queues=queues,
            rx_bytes=rx_bytes,
            tx_bytes=tx_bytes,
            drops=drops,
            total_resets=stats.resets,
            reset_reasons=stats.reset_reasons,
            allowances={name: _allowance(nic.allowances.get(name), n, reset) for name, n in stats.allowances.items()},
            note=note,
        )

    def _queue(self, number: int, old: dict[str, int], new: dict[str, int], restarted: bool) -> Queue:
        rises = (None if restarted else rise(old.get(name), new.get(name)) for name in _FLOWS)
        rx_packets, tx_packets, rx_bytes, tx_bytes, stops, missed = rises
        # A reset starts a stopped queue without a wake-up, and Amazon's driver keeps its counters from 2.16 on.
        unwoken = new.get("stops", 0) - new.get("wakes", 0)
        polls = rise(old.get("polls"), new.get("polls"))
        if (polls and not stops) or unwoken <= self._unwoken.get(number, unwoken):
            self._unwoken[number] = unwoken
        stalled = unwoken > self._unwoken[number] and polls == 0
        flows = rx_packets, tx_packets, rx_bytes, tx_bytes
        return Queue(number, None, None, *flows, stops, missed, new.get("stops"), new.get("missed"), stalled)

    def report_resets(self, before: Nic, emit: Callable[[Event], None], now: float) -> None:
        """For when the kernel log cannot be read."""
        nic = self.nic
        if resets := rise(before.total_resets, nic.total_resets):
            reasons = [name for name, count in nic.reset_reasons.items() if count > before.reset_reasons.get(name, 0)]
            emit(Event(now, "nic_reset", nic.name, reason=reasons[0] if reasons else "", count=resets))
        old = self._link_drops
        self._link_drops = self._root.integer(f"{self._sysfs}/carrier_down_count")
        if self._link_drops is None and (changes := self._root.integer(f"{self._sysfs}/carrier_changes")) is not None:
            self._link_drops = changes // 2  # before Linux 4.16
        if not resets and nic.total_resets is None and (drops := rise(old, self._link_drops)):
            emit(Event(now, "link_down", nic.name, count=drops))


def _restarted(old: dict[str, int], new: dict[str, int]) -> bool:
    return any(new.get(name, 0) < value for name, value in old.items() if name != "missed")  # a gauge in old drivers


def _allowance(old: Counter | None, total: int, reset: bool) -> Counter:
    # A failed device command reads as zero. Keeping the old total stops the next good read from looking like a burst.
    if old and old.total and not total and not reset:
        return Counter(old.total)
    return Counter(total, rise(old.total if old else None, total))


def name_of_device(root: Root, bus_id: str) -> str | None:
    """From sysfs, since the kernel log is read on another thread, and before the NICs are."""
    names = root.listdir("/sys/class/net")
    return next((clean(name) for name in names if root.link_name(f"/sys/class/net/{name}/device") == bus_id), None)

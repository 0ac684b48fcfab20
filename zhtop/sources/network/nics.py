"""Reads all NICs, gently: on ENA a stats read is a command to the device, under the kernel's network lock."""

import errno
from collections.abc import Callable
from math import inf

from msgspec.structs import replace

from zhtop.model.events import Event
from zhtop.model.network import Nics
from zhtop.model.sources import SOURCES
from zhtop.sources.clock import Clock
from zhtop.sources.cpu.interrupts import InterruptSource, Line
from zhtop.sources.network.device import NO_STATS, Device, Totals, parse_net_dev
from zhtop.sources.network.drivers import Layout, Stats
from zhtop.sources.network.ethtool import Ethtool
from zhtop.sources.root import Root, Unavailable
lazy from zhtop.sources.network.qstats import QueueStats

PERIOD = SOURCES["nics"].period
_SLOW_CALL = 0.5
_BACK_OFF = 60.0
_TOTALS_LAST = 0.05
_VIRTUAL_SHOWN = 8


class NicSource:
    def __init__(
        self,
        root: Root,
        clock: Clock,
        interrupts: InterruptSource,
        emit: Callable[[Event], None],
        ethtool: Ethtool | None,
    ) -> None:
        self._root = root
        self._clock = clock
        self._interrupts = interrupts
        self._emit = emit
        self._ethtool = ethtool
        self._devices: dict[str, Device] = {}
        self._netlink: QueueStats | None = None
        self._totals: dict[str, Totals] = {}
        self._totals_at = -inf
        self.hold_until = 0.0  # set while a stall or reset is suspected
        self.log_readable = True

    def read(self) -> Nics:
        self._root.require_host_namespace("net")
        self._totals_at = -inf
        listed = self._root.listdir("/sys/class/net") or self._current_totals()
        names = [name for name in listed if name not in ("lo", "bonding_masters")]
        if not names:
            raise Unavailable("no network device is visible; in a container use --network=host")
        lines = {int(line.label): line for line in self._interrupts.lines.values() if line.label.isdecimal()}
        self._devices = {name: self._device(name, lines) for name in sorted(names)}
        shown = [device for device in self._devices.values() if device.hardware]
        shown = shown or list(self._devices.values())[:_VIRTUAL_SHOWN]
        for device in shown:
            before = device.nic
            self._count(device)
            device.map_queues(lines, self._clock.now())
            if not self.log_readable:
                device.report_resets(before, self._emit, self._clock.now())
        return Nics(tuple(device.nic for device in shown), len(names) - len(shown))

    def _device(self, name: str, lines: dict[int, Line]) -> Device:
        known = self._devices.get(name)
        if known and (not known.layout or known.ifindex == self._root.integer(f"/sys/class/net/{name}/ifindex")):
            return known
        device = Device(self._root, name)
        if not self._root.live:  # the copy may lack sysfs
            device.hardware = device.hardware or bool(device.own_irqs(lines))
        return device

    def _current_totals(self) -> dict[str, Totals]:
        """Read again after a call that was slow, since rates go by the time at which a device answered."""
        if (now := self._clock.now()) - self._totals_at > _TOTALS_LAST:
            self._totals = parse_net_dev(self._root.optional("/proc/net/dev"))
            self._totals_at = now
        return self._totals

    def _count(self, device: Device) -> None:
        began = self._clock.now()
        if self._ethtool is None:
            totals = self._current_totals().get(device.name)
            device.count(NO_STATS, totals, began, "a copied tree has no ethtool counters")
        elif began < self.hold_until:
            device.nic = replace(device.nic, note="counters are not read while a stall is suspected")
        elif began >= device.stats_due:
            device.stats_due = began + 0.95 * PERIOD
            self._ask(device, self._ethtool)

    def _ask(self, device: Device, ethtool: Ethtool) -> None:
        # pyroute2 takes 200 ms to import, which neither the first screen nor the device should be charged for.
        if device.lacks_packets and self._netlink is None:
            self._netlink = QueueStats()
        began = self._clock.now()
        try:
            stats = self._stats(device, ethtool)
            note = ""
        except OSError as error:
            unsupported = error.errno == errno.EOPNOTSUPP
            stats = NO_STATS
            note = "the driver has no counters" if unsupported else f"ethtool: {error.strerror}"
        now = self._clock.now()
        if now - began > _SLOW_CALL:
            device.stats_due = now + _BACK_OFF
            note = f"the device was slow to answer; next read in {_BACK_OFF:.0f} s"
        device.count(stats, self._current_totals().get(device.name), now, note)

    def _stats(self, device: Device, ethtool: Ethtool) -> Stats:
        if device.layout is None:
            driver, version = ethtool.driver(device.name)
            device.nic = replace(device.nic, driver=driver, version=version)
        # The names can change while their number stays, as when Rx queues are traded for Tx ones.
        values = ethtool.values(device.name)
        names = ethtool.names(device.name)
        if device.layout is None or names != device.layout.names:
            device.layout = Layout(names)
        if len(values) != len(names):
            raise OSError(errno.EAGAIN, "the counters changed while they were read")
        stats = device.layout.pick(values)
        if self._netlink and device.ifindex and device.lacks_packets:
            for number, counts in self._netlink.read(device.ifindex).items():
                stats.queues.setdefault(number, {}).update(counts)
        return stats

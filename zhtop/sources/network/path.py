"""The network path above the NIC: softnet backlog, TCP, conntrack, and EFA devices."""

import re

from zhtop.model.network import Counter, NetPath
from zhtop.model.text import clean
from zhtop.sources.clock import Clock
from zhtop.sources.counters import counter
from zhtop.sources.root import Root, Unavailable, parsing

_FABRIC_ERROR = re.compile(r"err|drop|discard|retrans|timeout|unresponsive|impaired|downed")


def parse_softnet(raw: bytes) -> list[tuple[int | None, int, int]]:
    """Each online core's id (not given before Linux 5.10), drops and time squeezes."""
    rows = [line.split() for line in raw.splitlines()]
    return [(int(row[12], 16) if len(row) > 12 else None, int(row[1], 16), int(row[2], 16)) for row in rows]


def parse_tcp(snmp: bytes) -> dict[bytes, int]:
    rows = [line.split()[1:] for line in snmp.splitlines() if line.startswith(b"Tcp:")]
    return dict(zip(rows[0], map(int, rows[1]))) if rows else {}


class NetPathSource:
    def __init__(self, root: Root, clock: Clock) -> None:
        self._root = root
        self._clock = clock
        self._last = NetPath(0, 0)
        self._drops: dict[int | None, int] = {}
        self._cpus: list[int | None] = []

    def read(self) -> NetPath:
        root = self._root
        old = self._last
        now = self._clock.now()
        root.require_host_namespace("net")
        with parsing("/proc/net/softnet_stat or /proc/net/snmp"):
            softnet = parse_softnet(root.optional("/proc/net/softnet_stat"))
            tcp = parse_tcp(root.optional("/proc/net/snmp"))
        if not softnet and not tcp:
            raise Unavailable("/proc/net/softnet_stat and /proc/net/snmp are missing")
        before = self._drops
        self._drops = {cpu: drops for cpu, drops, _ in softnet}
        cpus = self._cpus
        self._cpus = [cpu for cpu, _, _ in softnet]
        # The sums jump when a core goes offline or returns.
        steady = cpus == self._cpus
        self._last = NetPath(
            now,
            round(now - old.at, 3) if old.at else 0,
            counter(old.softnet_drops if steady else None, sum(row[1] for row in softnet) if softnet else None),
            counter(old.softnet_squeezes if steady else None, sum(row[2] for row in softnet) if softnet else None),
            tuple(cpu for cpu, drops in self._drops.items() if cpu is not None and drops > before.get(cpu, drops)),
            counter(old.tcp_sent, tcp.get(b"OutSegs")),
            counter(old.tcp_retransmits, tcp.get(b"RetransSegs")),
            root.integer("/proc/sys/net/netfilter/nf_conntrack_count"),
            root.integer("/proc/sys/net/netfilter/nf_conntrack_max"),
            {clean(name): self._fabric(name) for name in sorted(root.listdir("/sys/class/infiniband"))},
        )
        return self._last

    def _fabric(self, device: str) -> dict[str, Counter]:
        old = self._last.fabric_errors.get(clean(device), {})
        if old and self._last.at // 30 == self._clock.now() // 30:  # each file is a command to the device
            return {name: Counter(value.total) for name, value in old.items()}
        base = f"/sys/class/infiniband/{device}/ports"
        totals: dict[str, int] = {}
        for folder in (
            f"{base}/{port}/{kind}" for port in self._root.listdir(base) for kind in ("hw_counters", "counters")
        ):
            for name in filter(_FABRIC_ERROR.search, self._root.listdir(folder)):
                if (value := self._root.integer(f"{folder}/{name}")) is not None:
                    totals[clean(name)] = totals.get(clean(name), 0) + value
        return {name: found for name, total in totals.items() if (found := counter(old.get(name), total))}

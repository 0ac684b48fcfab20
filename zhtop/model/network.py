"""Network devices and the path above them. A count is the rise over `seconds` unless it is named a total."""

from zhtop.model.base import Count, Cpu, Record, Seconds, Time

# Reasons for which a core can be at fault. Every other reset is the device's or the driver's.
CORE_REASONS = ("suspected_poll_starvation", "os_netdev_wd", "missing_tx_cmpl")
REASONS = {
    "suspected_poll_starvation": "its queue was not polled in time",
    "os_netdev_wd": "the Tx watchdog fired",
    "missing_tx_cmpl": "Tx packets were not completed",
    "missing_intr": "an interrupt went missing",
    "missing_first_intr": "an interrupt went missing",
    "wd_expired": "the device sent no keep-alive",
    "admin_to": "an admin command timed out",
    "missing_admin_interrupt": "an admin interrupt went missing",
    "device_request_reset": "the device asked for it",
    "bad_req_id": "the device returned a bad descriptor",
}


class Queue(Record, frozen=True):
    id: Count
    irq: Count | None = None
    cpu: Cpu | None = None
    rx_packets: Count | None = None
    tx_packets: Count | None = None
    rx_bytes: Count | None = None
    tx_bytes: Count | None = None
    stops: Count | None = None
    missed: Count | None = None
    total_stops: Count | None = None
    total_missed: Count | None = None
    stalled: bool = False  # stopped, and not polled since the previous reading
    tx_cpu: Cpu | None = None  # where Tx has an interrupt of its own


class Counter(Record, frozen=True):
    total: Count
    rise: Count | None = None


class Nic(Record, frozen=True):
    name: str
    driver: str
    up: bool | None = None
    version: str = ""
    at: Time = 0
    seconds: Seconds = 0
    queues: tuple[Queue, ...] = ()
    rx_bytes: Count | None = None
    tx_bytes: Count | None = None
    drops: Counter | None = None
    total_resets: Count | None = None
    reset_reasons: dict[str, Count] = {}  # noqa: RUF012 - msgspec copies it
    allowances: dict[str, Counter] = {}  # noqa: RUF012
    note: str = ""  # why the counters are missing or old

    def rate(self, rise: int | None) -> float | None:
        return rise / self.seconds if rise is not None and self.seconds else None


class Nics(Record, frozen=True):
    devices: tuple[Nic, ...]
    virtual: Count = 0  # veth, bridges and the like that are left out

    def queues_on(self, cpu: int) -> list[tuple[Nic, Queue]]:
        return [(nic, queue) for nic in self.devices for queue in nic.queues if cpu in (queue.cpu, queue.tx_cpu)]


class NetPath(Record, frozen=True):
    at: Time
    seconds: Seconds
    softnet_drops: Counter | None = None
    softnet_squeezes: Counter | None = None
    dropping_cpus: tuple[Cpu, ...] = ()
    tcp_sent: Counter | None = None
    tcp_retransmits: Counter | None = None
    conntrack: Count | None = None
    conntrack_max: Count | None = None
    fabric_errors: dict[str, dict[str, Counter]] = {}  # noqa: RUF012 - by EFA or InfiniBand device

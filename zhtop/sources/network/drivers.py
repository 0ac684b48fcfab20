"""What each driver calls its counters and interrupts. Supporting another driver means adding rows here."""

import re
from typing import NamedTuple

# Each pattern finds a queue number `q`, a direction `d` and a counter name `n` in an `ethtool -S` name.
_QUEUE_STATS = tuple(
    re.compile(pattern)
    for pattern in (
        r"queue_(?P<q>\d+)_(?P<d>[rt]x)_(?P<n>\w+)",  # ena
        r"(?P<d>[rt]x)_queue_(?P<q>\d+)_(?P<n>\w+)",  # virtio_net before 6.10, ixgbe, ice, hv_netvsc, veth
        r"(?P<d>[rt]x)(?P<q>\d+)_(?P<n>\w+)",  # mlx5, virtio_net
        r"(?P<d>[rt]x)-(?:queue-)?(?P<q>\d+)\.(?:[rt]x_)?(?P<n>\w+)",  # i40e, older ice
        r"(?P<d>[rt]x)_(?P<n>\w+)\[(?P<q>\d+)\]",  # gve
    )
)
_QUEUE_FIELDS = {
    "rx_cnt": "rx_packets",
    "rx_packets": "rx_packets",
    "rx_completed_desc": "rx_packets",
    "rx_bytes": "rx_bytes",
    "tx_cnt": "tx_packets",
    "tx_packets": "tx_packets",
    "tx_bytes": "tx_bytes",
    "tx_queue_stop": "stops",
    "tx_stop": "stops",
    "tx_stopped": "stops",
    "tx_queue_wakeup": "wakes",
    "tx_wake": "wakes",
    "tx_missed_tx": "missed",
    "tx_tx_poll": "polls",
}
# The interrupt's name is matched by its end, since the start is stale after a rename.
_IRQ_NAMES = tuple(
    re.compile(pattern)
    for pattern in (
        r"-Tx-?Rx-(?P<q>\d+)$",  # ena, ixgbe, i40e, ice
        r"-(?:input|rx)[.-](?P<q>\d+)$",  # virtio_net
        r"-(?P<tx>output|tx)[.-](?P<q>\d+)$",
        r"^mlx5_comp(?P<q>\d+)(@|$)",
        r"ntfy-(?P<gve>blk|block\.)(?P<q>\d+)(@|$)",
    )
)
# ENA raises at most one of these per reset. tx_timeout and admin_q_pause rise as well, and would count twice.
RESET_REASONS = frozenset(
    {
        "suspected_poll_starvation",
        "os_netdev_wd",
        "missing_tx_cmpl",
        "missing_intr",
        "missing_first_intr",
        "wd_expired",
        "admin_to",
        "missing_admin_interrupt",
        "bad_tx_req_id",
        "bad_rx_req_id",
        "bad_rx_desc_num",
        "rx_desc_malformed",
        "tx_desc_malformed",
        "invalid_state",
        "device_request_reset",
    }
)
_RESET_TOTALS = ("total_resets", "reset_cnt")
_ALLOWANCE = "_allowance_exceeded"
_ACTIVE_QUEUES = "num_of_active_io_queues"


class Stats(NamedTuple):
    queues: dict[int, dict[str, int]]
    resets: int | None
    reset_reasons: dict[str, int]
    allowances: dict[str, int]


class Layout:
    """Where the wanted counters are in one device's list, worked out once per set of names."""

    def __init__(self, names: list[str]) -> None:
        self.names = names
        self._queues: list[tuple[int, int, str]] = []
        self._whole: dict[str, int] = {}
        for index, name in enumerate(names):
            if name in RESET_REASONS or name in (*_RESET_TOTALS, _ACTIVE_QUEUES) or name.endswith(_ALLOWANCE):
                self._whole[name] = index
            match = next(filter(None, (pattern.fullmatch(name) for pattern in _QUEUE_STATS)), None)
            if match and (field := _QUEUE_FIELDS.get(f"{match['d']}_{match['n']}")):
                self._queues.append((index, int(match["q"]), field))
        self.counts_packets = any(field == "tx_packets" for _, _, field in self._queues)

    def pick(self, values: list[int]) -> Stats:
        whole = {name: values[index] for name, index in self._whole.items()}
        active = whole.get(_ACTIVE_QUEUES)  # Amazon's 2.17 lists inactive queues too
        queues: dict[int, dict[str, int]] = {}
        for index, queue, field in self._queues:
            if not active or queue < active:
                queues.setdefault(queue, {})[field] = values[index]
        return Stats(
            queues,
            next((whole[name] for name in _RESET_TOTALS if name in whole), None),
            {name: count for name, count in whole.items() if name in RESET_REASONS and count},
            {name.removesuffix(_ALLOWANCE): count for name, count in whole.items() if name.endswith(_ALLOWANCE)},
        )


def queue_irqs(names: dict[int, str]) -> tuple[dict[int, int], dict[int, int]]:
    """From one device's IRQ names: each queue's IRQ, and its Tx IRQ where that is another."""
    searches = ((irq, pattern.search(name)) for irq, name in names.items() for pattern in _IRQ_NAMES)
    matches = [(irq, match) for irq, match in searches if match]
    receive = {}
    transmit = {}
    for irq, match in matches:
        queue = int(match["q"])
        parts = match.groupdict()
        half = len(matches) // 2 if "gve" in parts else 0  # gve has all its Tx blocks first
        if "tx" in parts or queue < half:
            transmit[queue] = irq
        else:
            receive[queue - half] = irq
    return receive, transmit

"""Follows AWS's allowance counters."""

from zhtop.model.base import Count, Record, Seconds, Time
from zhtop.model.network import Nic
from zhtop.model.sample import Sample

# Past these allowances packets are dropped. Past the others they are queued first.
DROPPING = {"conntrack": "new connections are dropped", "linklocal": "DNS, NTP and metadata requests are dropped"}
_HEAVY_DROPS = 100
_HEAVY_SHARE = 0.01
_GAP = 60.0
_FORGET = 3600.0
_MOST = 64


class Overrun(Record, frozen=True):
    """A run of readings in which one AWS allowance counter rose."""

    nic: str
    allowance: str
    first: Time
    last: Time
    packets: Count
    readings: Count
    share: Seconds | None  # of the NIC's packets, in the last reading
    rate: Seconds | None = None  # packets a second, in the last reading
    heavy: Count = 0  # readings in a row, up to the last

    # Recordings of version 0.1.0 have only the sums.
    @property
    def per_second(self) -> float:
        return self.packets / max(self.last - self.first, 1) if self.rate is None else self.rate

    @property
    def heavy_readings(self) -> int:
        return self.readings * _heavy(self.allowance, self.per_second, self.share) if self.rate is None else self.heavy


def _heavy(allowance: str, rate: float, share: float | None) -> bool:
    return rate >= _HEAVY_DROPS if allowance in DROPPING else (share or 0) >= _HEAVY_SHARE


def _extend(run: Overrun | None, nic: Nic, name: str, rise: int) -> Overrun:
    began = nic.at - nic.seconds
    if run is None or nic.at - run.last > _GAP:
        run = Overrun(nic.name, name, began, began, 0, 0, None)
    packets = sum((queue.rx_packets or 0) + (queue.tx_packets or 0) for queue in nic.queues)
    share = min(rise / packets, 1) if packets else None
    rate = min(rise / max(nic.seconds, 1), 1e10)
    before = run.heavy_readings if began - run.last < 1 else 0
    heavy = before + 1 if _heavy(name, rate, share) else 0
    return Overrun(nic.name, name, run.first, nic.at, run.packets + rise, run.readings + 1, share, rate, heavy)


def fold(old: tuple[Overrun, ...], sample: Sample) -> tuple[Overrun, ...]:
    found = {(run.nic, run.allowance): run for run in old if sample.time - run.last < _FORGET}
    for nic in sample.nics.devices if sample.nics else ():
        for name, counter in nic.allowances.items():
            run = found.get((nic.name, name))
            if counter.rise and (run is None or run.last < nic.at):
                found[nic.name, name] = _extend(run, nic, name, counter.rise)
    return tuple(found.values())[-_MOST:]

"""The JSON, metrics and part of the report of NICs and the path above them."""

from zhtop.diagnosis.log.tracker import LOG
from zhtop.diagnosis.network.tracker import resets_of
from zhtop.diagnosis.tracker import Moment
from zhtop.export.postmortem import Postmortem
from zhtop.export.values import Json, rounded
from zhtop.model.network import Counter, Nic
from zhtop.model.text import UNKNOWN, listed


def _counter(counter: Counter | None, seconds: float) -> Json | None:
    rate = counter.rise / seconds if counter and counter.rise is not None and seconds else None
    return {"total": counter.total, "per_second": rounded(rate)} if counter else None


def _nic(nic: Nic, moment: Moment) -> Json:
    flows = ("rx_packets", "tx_packets", "rx_bytes", "tx_bytes")
    resets, reasons = resets_of(nic, moment)
    return {
        "name": nic.name,
        "driver": nic.driver or None,
        "up": nic.up,
        "note": nic.note or None,
        "rx_bytes_per_second": rounded(nic.rate(nic.rx_bytes)),
        "tx_bytes_per_second": rounded(nic.rate(nic.tx_bytes)),
        "drops": _counter(nic.drops, nic.seconds),
        "resets": resets,
        "reset_reasons": reasons,
        "allowances": {name: _counter(counter, nic.seconds) for name, counter in nic.allowances.items()},
        "queues": [
            {
                "id": queue.id,
                "cpu": queue.cpu,
                "irq": queue.irq,
                "tx_cpu": queue.cpu if queue.tx_cpu is None else queue.tx_cpu,
                **{f"{flow}_per_second": rounded(nic.rate(getattr(queue, flow))) for flow in flows},
                "stops": queue.total_stops,
                "missed": queue.total_missed,
                "stalled": queue.stalled,
            }
            for queue in nic.queues
        ],
    }


def nics_json(moment: Moment) -> list[Json] | None:
    nics = moment.sample.nics
    return [_nic(nic, moment) for nic in nics.devices] if nics else None


def network_json(moment: Moment) -> Json | None:
    path = moment.sample.network
    if path is None:
        return None
    counters = ("softnet_drops", "softnet_squeezes", "tcp_sent", "tcp_retransmits")
    return {
        **{name: _counter(getattr(path, name), path.seconds) for name in counters},
        "conntrack": path.conntrack,
        "conntrack_max": path.conntrack_max,
        "fabric_errors": {
            device: {n: c.total for n, c in errors.items()} for device, errors in path.fabric_errors.items()
        },
    }


def reset_count(moment: Moment) -> int | None:
    known = "kmsg" not in moment.sample.unavailable or moment.sample.nics is not None
    return moment.state(LOG).totals.get("nic_reset", 0) if known else None


def nics_fact(report: Postmortem) -> str:
    nics = report.last.nics.devices if report.last.nics else ()
    return ", ".join(f"{nic.name} ({listed(nic.driver, nic.version, separator=' ')})" for nic in nics) or UNKNOWN

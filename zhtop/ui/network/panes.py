"""NICs, their queues, and the network path above them. The worst comes first."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from zhtop.diagnosis.cpu.tracker import CPU
from zhtop.diagnosis.log.tracker import LOG
from zhtop.diagnosis.network.tracker import NETWORK, resets_of
from zhtop.model.network import Counter, Nic, Queue
from zhtop.model.text import UNKNOWN, compact, number, plural, ranges, size
from zhtop.ui.kit.canvas import Rect, Span
from zhtop.ui.kit.pane import Pane
from zhtop.ui.kit.requests import OpenCore, Request, Say
from zhtop.ui.kit.scene import Scene
from zhtop.ui.kit.table import Column, Table

_STALL_SHOWN = 15.0


class Row(NamedTuple):
    nic: Nic
    queue: Queue
    state: str


def _resets(scene: Scene, nic: Nic) -> int:
    return resets_of(nic, scene.moment)[0] or 0


def _troubles(scene: Scene) -> dict[tuple[str, int | None], str]:
    now = scene.sample.time
    troubles: dict[tuple[str, int | None], str] = {}
    for core in scene.moment.state(CPU).starvations:
        if core.latest.severity() and now - core.latest.end < _STALL_SHOWN:
            troubles.update(dict.fromkeys(core.latest.queues, "STARVED" if core.latest.ongoing else "starved"))
    for event in scene.moment.state(LOG).entries:
        if event.kind in ("nic_stall", "nic_reset") and now - event.time < _STALL_SHOWN:
            troubles[event.subject, event.queue] = "STALLED" if event.kind == "nic_stall" else "RESET"
    return troubles


def worst_first(scene: Scene) -> list[Nic]:
    troubled = {name for name, _ in _troubles(scene)}

    def badness(nic: Nic) -> tuple[object, ...]:
        stalled = nic.name in troubled or any(queue.stalled for queue in nic.queues)
        overrun = any(counter.rise for counter in nic.allowances.values())
        dropping = bool(nic.drops and nic.drops.rise)
        return (
            stalled,
            _resets(scene, nic),
            overrun,
            dropping,
            nic.up is not False,
            round((nic.rx_bytes or 0) + (nic.tx_bytes or 0)).bit_length() // 3,
        )

    return sorted(scene.sample.nics.devices if scene.sample.nics else (), key=badness, reverse=True)


def _rising(counter: Counter | None, seconds: float) -> Span:
    if counter is None:
        return UNKNOWN, "dim"
    if counter.rise and seconds:
        return f"{counter.total:,} (+{compact(counter.rise / seconds)}/s)", "*warning"
    return number(counter.total), "text"


def _overruns(nic: Nic) -> Span:
    over = {name: counter for name, counter in nic.allowances.items() if counter.total}
    if not over:
        return "none" if nic.allowances else "", "dim"
    text = ", ".join(f"{name} {_rising(counter, nic.seconds)[0]}" for name, counter in over.items())
    return text, "*warning" if any(counter.rise for counter in over.values()) else "text"


class NicTable(Table[Nic]):
    colour = "panes3"

    def title(self, scene: Scene) -> str:
        return "NICs"

    def note(self, scene: Scene) -> Sequence[Span]:
        nics = scene.sample.nics
        return [(f"{nics.virtual:,} virtual not shown", "dim")] if nics and nics.virtual else ()

    def identity(self, row: Nic) -> Hashable:
        return row.name

    def draw(self, scene: Scene, area: Rect) -> None:
        def resets(nic: Nic) -> Span:
            count, reasons = resets_of(nic, scene.moment)
            why = ", ".join(f"{reason} {times}" for reason, times in reasons.items())
            return f" {number(count)} ({why})" if why else f" {number(count)}", "*critical" if count else "dim"

        columns = (
            Column("name", 10, lambda nic: (f"{nic.name} (down)" if nic.up is False else nic.name, "*text")),
            Column("driver", 14, lambda nic: (f"{nic.driver or UNKNOWN} {nic.version}", "dim"), drop=3),
            Column("in/s", 9, lambda nic: size(nic.rate(nic.rx_bytes)), lambda nic: nic.rx_bytes or 0, drop=2),
            Column("out/s", 9, lambda nic: size(nic.rate(nic.tx_bytes)), lambda nic: nic.tx_bytes or 0, drop=2),
            Column(
                "drops",
                14,
                lambda nic: _rising(nic.drops, nic.seconds),
                lambda nic: nic.drops.total if nic.drops else 0,
            ),
            Column(" resets", 26, resets, grow=2),
            Column("allowance overruns", 20, _overruns, grow=1),
        )
        self.table(scene, area, columns, worst_first(scene), f"not known: {scene.sample.unavailable.get('nics')}")


class QueueTable(Table[Row]):
    colour = "panes3"
    hint = "open its core"

    def __init__(self, nics: NicTable | None = None) -> None:
        super().__init__()
        self._nics = nics

    def inputs(self, scene: Scene) -> object:
        sample = scene.sample
        return (
            sample.nics,
            sample.unavailable,
            scene.moment.state(NETWORK).resets,
            _troubles(scene),
            self._nics and self._nics.selected,
        )

    def _nic(self, scene: Scene) -> Nic | None:
        return self._nics.selected if self._nics else next(iter(worst_first(scene)), None)

    def title(self, scene: Scene) -> str:
        nic = self._nic(scene)
        return f"{nic.name} ({nic.driver or UNKNOWN})" if nic else "NIC queues"

    def note(self, scene: Scene) -> Sequence[Span]:
        if (nic := self._nic(scene)) is None:
            return ()
        resets = resets_of(nic, scene.moment)[0]
        drops = _rising(nic.drops, nic.seconds)
        spans = [("resets ?" if resets is None else plural(resets, "reset"), "*critical" if resets else "dim")]
        spans += [(f"  over {name}", "*warning") for name, counter in nic.allowances.items() if counter.rise]
        return [*spans, (f"  drops {drops[0]}", drops[1].replace("text", "dim"))]

    def identity(self, row: Row) -> Hashable:
        return row.nic.name, row.queue.id

    def open(self, row: Row) -> Request:
        if row.queue.cpu is None:
            return Say("the core that serves this queue is not known")
        return OpenCore(row.queue.cpu)

    def draw(self, scene: Scene, area: Rect) -> None:
        nic = self._nic(scene)
        troubles = _troubles(scene)
        if nic is None:
            scene.missing(area, "nics")
            return
        rows = [
            Row(nic, queue, troubles.get((nic.name, queue.id), "STALLED" if queue.stalled else ""))
            for queue in nic.queues
        ]
        rows.sort(key=lambda row: (not row.state, -(row.queue.total_missed or 0), not row.queue.stops))

        def flow(title: str, name: str, drop: int) -> Column:
            def cell(row: Row) -> str:
                return (size if "bytes" in name else compact)(nic.rate(getattr(row.queue, name)))

            return Column(title, 9 if "bytes" in name else 6, cell, lambda row: getattr(row.queue, name) or 0, 1, drop)

        def total(title: str, name: str, drop: int) -> Column:
            def cell(row: Row) -> Span:
                value = getattr(row.queue, f"total_{name}")
                return compact(value), "*warning" if getattr(row.queue, name) else "text" if value else "dim"

            return Column(title, 6, cell, lambda row: getattr(row.queue, f"total_{name}") or 0, 1, drop)

        def cpus(row: Row) -> str:
            return (
                "/".join(dict.fromkeys(str(cpu) for cpu in (row.queue.cpu, row.queue.tx_cpu) if cpu is not None))
                or UNKNOWN
            )

        columns = (
            Column("q", 3, lambda row: (str(row.queue.id), "*text"), lambda row: -row.queue.id),
            Column(
                "irq",
                4,
                lambda row: (number(row.queue.irq).replace(",", ""), "dim"),
                lambda row: row.queue.irq or 0,
                drop=5,
            ),
            Column("cpu", 4, lambda row: (cpus(row), "accent"), lambda row: row.queue.cpu or 0),
            flow("rx/s", "rx_packets", 1),
            flow("tx/s", "tx_packets", 2),
            flow("in/s", "rx_bytes", 6),
            flow("out/s", "tx_bytes", 6),
            total("stops", "stops", 4),
            total("missed", "missed", 3),
            Column("", 8, lambda row: (f" {row.state}", "*critical" if row.state.isupper() else "warning")),
        )
        if (note := scene.sample.unavailable.get("nics") or nic.note) and rows and area.height > 3:
            area, below = area.top(area.height - 1)
            scene.say(below, note)
        self.table(scene, area, columns, rows, nic.note or "The driver reports no queues.")


class NetworkPath(Pane):
    colour = "panes3"

    def title(self, scene: Scene) -> str:
        return "the rest of the path"

    def draw(self, scene: Scene, area: Rect) -> None:
        path = scene.sample.network
        if path is None:
            scene.missing(area, "network")
            return
        where = f" on cpus {ranges(path.dropping_cpus)}" if path.dropping_cpus else ""
        conntrack = "not loaded"
        if path.conntrack is not None and path.conntrack_max:
            conntrack = f"{path.conntrack:,} of {path.conntrack_max:,} ({path.conntrack / path.conntrack_max:.0%})"
        sent, again = (counter.rise if counter else None for counter in (path.tcp_sent, path.tcp_retransmits))
        share = f"  {again / sent:.1%} of segments sent" if sent and again else ""
        lines = [
            [("softnet drops    ", "dim"), _rising(path.softnet_drops, path.seconds), (where, "warning")],
            [("softnet squeezes ", "dim"), _rising(path.softnet_squeezes, path.seconds)],
            [("TCP retransmits  ", "dim"), _rising(path.tcp_retransmits, path.seconds), (share, "dim")],
            [("conntrack        ", "dim"), (conntrack, "text")],
        ]
        for device, counters in path.fabric_errors.items():
            errors = ", ".join(f"{name} {counter.total:,}" for name, counter in counters.items() if counter.total)
            style = "*warning" if any(counter.rise for counter in counters.values()) else "text"
            lines.append([(f"{device:<16} ", "dim"), (errors or ("no errors" if counters else "no counters"), style)])
        scene.lines(area, lines)

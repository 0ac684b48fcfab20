"""The JSON and the metrics of units and containers that restart."""

from msgspec.structs import asdict

from zhtop.diagnosis import cadence
from zhtop.diagnosis.log.tracker import LOG
from zhtop.diagnosis.loops.rules import recreated
from zhtop.diagnosis.loops.tracker import LOOPS
from zhtop.diagnosis.tracker import Moment
from zhtop.export.values import Json, rounded


def units_json(moment: Moment) -> list[Json] | None:
    sample = moment.sample
    restarts = moment.state(LOOPS).restarts
    if sample.units is None:
        return None
    return [
        {
            **asdict(unit),
            "result": unit.result or None,
            "exit": unit.exit or None,
            "per_minute": rounded(cadence.per_minute(restarts.get(unit.name, ()), sample.time)),
        }
        for unit in sample.units.troubled
    ]


def containers_json(moment: Moment) -> list[Json] | None:
    if moment.sample.memcg is None:
        return None
    return [
        {
            "name": maker.owner.label if maker.owner.kind == "pod" else maker.name,
            "kind": maker.owner.kind,
            "restarts": maker.recreated,
            "per_minute": rounded(cadence.per_minute(maker.starts, moment.sample.time)),
        }
        for maker in recreated(moment.known)
    ]


def restart_count(moment: Moment) -> int | None:
    return moment.state(LOG).totals.get("restart", 0) if moment.sample.units else None

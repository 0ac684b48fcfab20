"""The JSON of processes."""

from msgspec.structs import asdict

from zhtop.diagnosis.tracker import Moment
from zhtop.export.values import Json


def defunct_json(moment: Moment) -> Json | None:
    census = moment.sample.census
    if census is None:
        return None
    return {
        "count": census.defunct,
        "age": round(moment.sample.time - census.at, 1),
        "parents": [asdict(parent) for parent in census.parents],
    }

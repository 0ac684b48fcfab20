"""The JSON of the host as a whole."""

from msgspec.structs import asdict

from zhtop.diagnosis.tracker import Moment
from zhtop.export.values import Json


def host_json(moment: Moment) -> Json:
    host, vitals = moment.sample.host, moment.sample.vitals
    return {
        "name": host.name,
        "kernel": host.kernel or None,
        "instance_type": host.instance_type or None,
        "load": (vitals and vitals.load) or None,
        "tasks": vitals and vitals.tasks,
        "task_limit": vitals and vitals.task_limit,
        "memory_kib": vitals and vitals.memory_kib,
        "available_kib": vitals and vitals.available_kib,
        "pressure": ({name: asdict(value) for name, value in vitals.pressure.items()} or None) if vitals else None,
    }

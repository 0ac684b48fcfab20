"""What the host is, and how it is doing as a whole."""

from typing import Annotated

from msgspec import Meta

from zhtop.model.base import Count, Cpu, Percent, Record, Seconds, Time


class Host(Record, frozen=True):
    name: str = "?"
    kernel: str = ""
    image: str = ""
    instance_type: str = ""
    booted: Time | None = None
    nodes: tuple[tuple[Count, tuple[Cpu, ...]], ...] = ()  # NUMA node id and its cores
    zone: str = "UTC"
    utc_offset: Annotated[int, Meta(gt=-86400, lt=86400)] = 0
    services: tuple[str, ...] = ()
    staged: str = ""  # what about this recording is not real


class Pressure(Record, frozen=True):
    """Percent of the last 10 s in which some or all tasks were stalled."""

    some: Percent
    full: Percent | None = None


class Vitals(Record, frozen=True):
    load: tuple[Seconds, ...] = ()
    tasks: Count | None = None
    task_limit: Count | None = None
    memory_kib: Count | None = None
    available_kib: Count | None = None
    percpu_kib: Count | None = None
    pressure: dict[str, Pressure] = {}  # noqa: RUF012 - msgspec copies it

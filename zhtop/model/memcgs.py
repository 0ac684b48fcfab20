"""Memory cgroup counts, and who makes and removes cgroups."""

from zhtop.model.base import Count, Record, Time
from zhtop.model.profile import Owner

_METHODS = {
    "v1": "cgroup v1: /proc/cgroups minus directories",
    "v2": "cgroup v2: nr_dying_subsys_memory",
    "v2-any": "cgroup v2: nr_dying_descendants",
}


class CgroupChange(Record, frozen=True):
    time: Time
    owner: Owner
    removed: bool
    nested: bool = False  # made inside the owner's own cgroup, which lives on


class Memcgs(Record, frozen=True):
    at: Time
    live: Count
    dying: Count
    counter: str  # a key of _METHODS
    estimate: str = ""  # why the counts are not exact, if they are not
    changes: tuple[CgroupChange, ...] = ()
    levels: tuple[tuple[Time, Count], ...] = ()  # the dying count between readings, taken around removals
    parents: tuple[tuple[str, Count], ...] = ()  # v2: where the dying ones sit
    missed: Count = 0  # times that changes came too fast to follow

    @property
    def method(self) -> str:
        return _METHODS.get(self.counter, self.counter)

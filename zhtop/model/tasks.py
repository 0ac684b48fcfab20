"""Processes, and the limits on the cgroups that they run in."""

from zhtop.model.base import Count, Record, Seconds, Time
from zhtop.model.profile import Owner


class Parent(Record, frozen=True):
    pid: Count
    comm: str
    defunct: Count


class Census(Record, frozen=True):
    """The last finished pass of the slow sweep over /proc."""

    at: Time
    processes: Count
    defunct: Count
    parents: tuple[Parent, ...] = ()


class GroupLimits(Record, frozen=True):
    owner: Owner
    weight: Count | None = None  # on the v2 scale, where 100 is the default
    periods: Count | None = None
    throttled: Count | None = None  # periods in which the CPU quota ran out
    pids: Count | None = None
    pids_max: Count | None = None

    @property
    def throttled_percent(self) -> float | None:
        if self.periods is None or self.throttled is None:
            return None
        return 100 * self.throttled / self.periods if self.periods else 0


class Limits(Record, frozen=True):
    at: Time
    seconds: Seconds
    groups: tuple[GroupLimits, ...]

    def of(self, owner: Owner) -> GroupLimits | None:
        return next((group for group in self.groups if group.owner == owner), None)

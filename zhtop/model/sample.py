"""All that was observed in one interval."""

from typing import Annotated

from msgspec import Meta

from zhtop.model.base import Record, Seconds, Time
from zhtop.model.cgroups import Limits, Memcgs
from zhtop.model.cpu import CpuTicks, Interrupts, Softirqs, Waits
from zhtop.model.events import Event
from zhtop.model.host import Census, Host, Vitals
from zhtop.model.nics import NetPath, Nics
from zhtop.model.profile import Profile
from zhtop.model.units import Units

# The names in --disable and in Sample.unavailable, with what cannot be examined without each.
SOURCES = {
    "cpus": "CPU time",
    "sampling": "tasks and stacks",
    "estimates": "estimated tasks",
    "symbols": "function names",
    "waits": "starvation",
    "softirqs": "softirqs",
    "interrupts": "interrupts",
    "memcg": "memcgs",
    "units": "units",
    "nics": "NICs",
    "kmsg": "kernel log",
    "vitals": "memory pressure",
    "network": "conntrack and TCP",
    "census": "defunct processes",
    "limits": "cgroup limits",
}


class Sample(Record, frozen=True):
    """Covers `interval` seconds up to `time`.

    A slow source's last reading is repeated until it has a new one, so use a reading's own times for rates.
    """

    time: Time
    interval: Seconds
    planned: Annotated[float, Meta(ge=0.05, le=3600)] = 1  # the interval that was asked for
    skew: Time = 0  # wall clock minus steady time
    host: Host = Host()
    unavailable: dict[str, str] = {}  # noqa: RUF012 - by source: what is missing, why, and what would fix it
    events: tuple[Event, ...] = ()
    cpus: CpuTicks | None = None
    profile: Profile | None = None
    softirqs: Softirqs | None = None
    interrupts: Interrupts | None = None
    waits: Waits | None = None
    memcg: Memcgs | None = None
    units: Units | None = None
    nics: Nics | None = None
    vitals: Vitals | None = None
    network: NetPath | None = None
    census: Census | None = None
    limits: Limits | None = None

    @property
    def start(self) -> float:
        return self.time - self.interval

    def pid_usage(self) -> list[tuple[str, int, int]]:
        """Whose limit, the tasks under it, and the limit."""
        usage = [(group.owner.label, group.pids, group.pids_max) for group in self.limits.groups] if self.limits else []
        usage += [("the host", self.vitals.tasks, self.vitals.task_limit)] if self.vitals else []
        return [(name, used, most) for name, used, most in usage if used and most]

    @property
    def held_up(self) -> bool:
        """zhtop did not get to run on time, so the interval is an average over a gap."""
        return self.interval > 2 * self.planned + 0.5

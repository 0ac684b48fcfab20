"""All that was observed in one interval."""

from typing import Annotated

from msgspec import Meta

from zhtop.model.base import Record, Seconds, Time
from zhtop.model.cpu import CpuTicks, Interrupts, Softirqs, Waits
from zhtop.model.events import Event
from zhtop.model.host import Host, Vitals
from zhtop.model.loops import Units
from zhtop.model.memcgs import Memcgs
from zhtop.model.network import NetPath, Nics
from zhtop.model.profile import Profile
from zhtop.model.profile_codec import ProfilePacker, ProfileUnpacker
from zhtop.model.tasks import Census, Limits


class Sample(Record, frozen=True):
    """Covers `interval` seconds up to `time`.

    A slow source's last reading is repeated until it has a new one, so use a reading's own times for rates.
    Fields are stored by name, so a new reading can go anywhere.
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

    @property
    def held_up(self) -> bool:
        """zhtop did not get to run on time, so the interval is an average over a gap."""
        return self.interval > 2 * self.planned + 0.5


# Readings that are stored by a packer and an unpacker of their own, since they are large and name much again.
CODECS = {"profile": (ProfilePacker, ProfileUnpacker)}

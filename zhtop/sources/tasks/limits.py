"""CPU weight, throttling and PID limits of the cgroups whose tasks were seen to run."""

import posixpath

from zhtop.model.profile import Owner
from zhtop.model.tasks import GroupLimits, Limits
from zhtop.sources.cgroup_mounts import Mount, find_mounts, is_real_root, mounts_of
from zhtop.sources.clock import Clock
from zhtop.sources.counters import rise
from zhtop.sources.memcgs.counts import parse_flat_keyed
from zhtop.sources.root import Root, Unavailable

_V1_DEFAULT_SHARES = 1024
_V2_DEFAULT_WEIGHT = 100
_MOST_FLUSHED = 32


class LimitSource:
    def __init__(self, root: Root, clock: Clock) -> None:
        self._root = root
        self._clock = clock
        self._mounts: dict[str, Mount] = {}
        self._periods: dict[Owner, tuple[int | None, int | None]] = {}
        self._at = clock.now()

    def read(self, memberships: dict[Owner, dict[str, str]]) -> Limits:
        self._root.require_host_namespace("cgroup")
        if not self._mounts:
            mounts = [mount for mount in find_mounts(self._root) if is_real_root(self._root, mount)]
            self._mounts = {name: found[0] for name in ("cpu", "pids") if (found := mounts_of(name, mounts))}
            if not self._mounts:
                raise Unavailable("no cgroup hierarchy with the cpu or pids controller is visible")
        before = self._at
        self._at = self._clock.now()
        old = self._periods
        self._periods = {}
        groups = []
        for owner, membership in memberships.items():
            cpu = self._lineage("cpu", membership)
            pids = self._lineage("pids", membership)
            counts = self._periods[owner] = self._throttling(cpu)
            periods, throttled = (0, 0) if counts == (0, 0) else map(rise, old.get(owner, (None, None)), counts)
            groups.append(GroupLimits(owner, self._weight(cpu), periods, throttled, *self._tightest(pids)))
        return Limits(self._at, round(self._at - before, 3), tuple(groups))

    def _lineage(self, controller: str, membership: dict[str, str]) -> list[str]:
        """The cgroup's directory and its ancestors', short of the root."""
        mount = self._mounts.get(controller)
        path = membership.get(controller if mount and mount.version == 1 else "", "/")
        lineage = []
        while mount and path.strip("/"):
            lineage.append(mount.path + path)
            path = posixpath.dirname(path)
        return lineage

    def _throttling(self, lineage: list[str]) -> tuple[int | None, int | None]:
        """Periods and throttled periods under the nearest quota.

        On v2, reading cpu.stat flushes the memory statistics of all below it with interrupts off, as memory.stat
        does. So it is read only where there is a quota, and few cgroups below.
        """
        for path in lineage:
            if self._mounts["cpu"].version == 2:
                if not self._root.optional(f"{path}/cpu.max")[:1].isdigit():
                    continue
                below = parse_flat_keyed(self._root.optional(f"{path}/cgroup.stat"))
                if below.get(b"nr_descendants", 0) + below.get(b"nr_dying_descendants", 0) > _MOST_FLUSHED:
                    return None, None
            if (stat := parse_flat_keyed(self._root.optional(f"{path}/cpu.stat"))).get(b"nr_periods"):
                return stat[b"nr_periods"], stat.get(b"nr_throttled")
        return 0, 0

    def _weight(self, lineage: list[str]) -> int | None:
        """The top-level group's weight is the one that competes with the kernel's own threads."""
        for path in lineage[-1:]:
            if shares := self._root.integer(f"{path}/cpu.shares"):
                return round(shares * _V2_DEFAULT_WEIGHT / _V1_DEFAULT_SHARES)
            return self._root.integer(f"{path}/cpu.weight")
        return None

    def _tightest(self, lineage: list[str]) -> tuple[int | None, int | None]:
        limited = [(path, most) for path in lineage if (most := self._root.integer(f"{path}/pids.max"))]
        usage = [(self._root.integer(f"{path}/pids.current"), most) for path, most in limited]
        return max(usage, key=lambda pair: (pair[0] or 0) / pair[1], default=(None, None))

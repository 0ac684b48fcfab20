"""Follows the memory cgroups: how many live and die, and whose they are."""

import select
import time
from collections.abc import Callable

from zhtop.model.events import Event
from zhtop.model.memcgs import CgroupChange, Memcgs
from zhtop.model.profile import Owner
from zhtop.model.text import clean
from zhtop.sources.cgroup_mounts import Mount
from zhtop.sources.clock import Clock
from zhtop.sources.memcgs.counts import Counts, counts_v1, counts_v2, memory_mount
from zhtop.sources.memcgs.tree import CgroupTree, Change
from zhtop.sources.owners import Owners
from zhtop.sources.root import Root, Unavailable

# After a removal the count is read this often for this long, to see whether the cgroup is freed.
_SETTLE_STEP = 0.1
_SETTLE_SECONDS = 1.0
_MOST_CHANGES = 200
_PARENTS_SECONDS = 10.0
_PARENT_READS = 300
_PARENTS_SHOWN = 8


class MemcgSource:
    def __init__(self, root: Root, clock: Clock, owners: Owners, emit: Callable[[Event], None]) -> None:
        self._root = root
        self._clock = clock
        self._owners = owners
        self._emit = emit
        self._mount: Mount | None = None
        self._tree: CgroupTree | None = None
        self._names: dict[str, Owner] = {}
        self._changes: list[CgroupChange] = []
        self._missed = 0
        self._removed_at = self._parents_at = 0.0
        self._parents: tuple[tuple[str, int], ...] = ()
        self._parents_total = 0

    def read(self, until: float) -> Memcgs:
        """Watches until the steady time `until`, so that each change is seen when it happens."""
        if self._mount is None or self._tree is None:
            self._mount = memory_mount(self._root)
            self._tree = CgroupTree(self._root, self._mount.path)
            until = 0
        mount, tree = self._mount, self._tree
        overflows = tree.overflows
        self._changes = []
        self._missed = 0
        levels: list[tuple[float, int]] = []
        poller = select.poll()
        if (fd := tree.fileno()) is not None:
            poller.register(fd, select.POLLIN)
        while (left := until - self._clock.now()) > 0:
            settling = self._clock.now() < self._removed_at + _SETTLE_SECONDS
            changed = poller.poll(1000 * (min(left, _SETTLE_STEP) if settling else left) + 1)
            if changed or settling:
                dying = self._count(mount, tree).dying
                if not levels or levels[-1][1] != dying:
                    levels.append((self._clock.now(), dying))
            if changed:  # in a storm, take changes in batches
                time.sleep(max(0, min(0.02 if len(self._changes) < 20 else 0.25, until - self._clock.now())))
        self._note(tree.poll())
        counts = self._count(mount, tree)
        if tree.unlisted and mount.version == 1:  # those inside would be counted as dying
            raise Unavailable(next(iter(tree.unlisted.values())))
        estimate = counts.estimate
        if tree.unwatched and mount.version == 1:
            estimate = f"{tree.unwatched:,} cgroups are polled in turn, to spare the inotify quota"
        if missed := self._missed + tree.overflows - overflows:
            self._emit(Event(self._clock.now(), "changes_lost", count=missed))
        return Memcgs(
            self._clock.now(),
            counts.live,
            counts.dying,
            counts.method,
            estimate,
            tuple(self._changes),
            tuple(levels),
            self._find_parents(mount, tree, counts.dying) if mount.version == 2 else (),
            missed,
        )

    def _count(self, mount: Mount, tree: CgroupTree) -> Counts:
        self._note(tree.drain())
        if mount.version == 2:
            return counts_v2(self._root.reread(f"{mount.path}/cgroup.stat"))
        for _ in range(3):  # the two halves of the subtraction must be from the same moment
            counts = counts_v1(self._root.reread("/proc/cgroups"), len(tree.directories))
            if not self._note(tree.drain()):
                break
        return counts

    def _note(self, changes: list[Change]) -> bool:
        now = self._clock.now() if changes else 0
        for path, removed in changes:
            owner = self._names.pop(path, None)
            if len(self._changes) >= _MOST_CHANGES:
                self._missed += 1
                continue
            owner = owner or self._owners.of(path)
            if removed:
                self._removed_at = now
            elif owner.kind in ("container", "pod"):
                self._names[path] = owner
            parent = path.rpartition("/")[0]
            nested = owner == (self._names.get(parent) or self._owners.of(parent))
            self._changes.append(CgroupChange(now, owner, removed, nested))
        return bool(changes)

    def _find_parents(self, mount: Mount, tree: CgroupTree, total: int) -> tuple[tuple[str, int], ...]:
        """Each directory counts its whole subtree, so its own dying children are what its live ones do not explain."""
        now = self._clock.now()
        if total == self._parents_total or now < self._parents_at + _PARENTS_SECONDS:
            return self._parents
        self._parents_at = now
        self._parents_total = total
        found = []
        queue = [("", total)]
        reads = 0
        while queue:
            queue.sort(key=lambda item: item[1])
            path, dying = queue.pop()
            for name in tree.directories[path].children:
                if dying <= 0 or reads >= _PARENT_READS:
                    break
                reads += 1
                if below := self._dying_under(f"{mount.path}{path}/{name}"):
                    queue.append((f"{path}/{name}", below))
                    dying -= below
            if dying > 0:
                found.append((clean(path or "/"), dying))
        self._parents = tuple(sorted(found, key=lambda item: -item[1])[:_PARENTS_SHOWN])
        return self._parents

    def _dying_under(self, path: str) -> int:
        try:
            return counts_v2(self._root.optional(f"{path}/cgroup.stat")).dying
        except Unavailable:  # removed since it was listed
            return 0

    def close(self) -> None:
        if self._tree:
            self._tree.close()

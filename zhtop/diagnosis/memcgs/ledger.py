"""Who makes and removes cgroups, and whose removals leave a memcg behind.

The kernel does not say which dying memcg was freed, only that the count fell. So each removal stays
pending for a while. A fall clears the removal that alone can explain it. If several makers can,
none of them gets credit or blame. A removal that no fall can explain has left a lasting rise.
"""

import re

from msgspec.structs import replace

from zhtop.diagnosis import cadence
from zhtop.model.base import Count, Record, Time
from zhtop.model.memcgs import CgroupChange, Memcgs
from zhtop.model.profile import Owner

# A memcg that nothing pins is freed in about 0.15 s.
_SETTLE = 0.75
_LASTING = 5.0
# The count and the directory do not change at the same instant, so opposite surprises this close cancel.
_JITTER = 1.1
_ENOUGH = 3
# Rises in a row that outweigh a clean past or a fall in the count, and those that put a clean past in doubt.
_ENOUGH_AGAIN = 30
_DOUBT = 10
_MAKERS = 32
_NEWCOMERS = 8
_PENDING = 400
_FORGET = 3600.0
_GENERATED = {
    "pod": re.compile(r"(-[a-z0-9]{8,10})?-[bcdfghjklmnpqrstvwxz2-9]{5}$|(?<=^pod-)[0-9a-f]{8}$"),
    "container": re.compile(r"^[0-9a-f]{12}$"),
    "unit": re.compile(r"(?<=@)[^.]*\d[^.]*|(?<=^run-)[^.]+|(?<=^session-)[^.]+"),
    "cgroup": re.compile(r"[0-9a-f]{8,}(-[0-9a-f]{4,})*|\d+"),
}


class Maker(Record, frozen=True):
    name: str  # with generated parts as "*"
    owner: Owner  # of its latest cgroup
    nested: bool
    last: Time
    made: Count = 0
    removed: Count = 0
    starts: tuple[Time, ...] = ()
    recreated: Count = 0  # times in a row that it came back after a removal
    gone: bool = False
    leaked: Count = 0  # removals that left a lasting rise
    cleared: Count = 0  # removals that were seen to be freed
    floor: Count | None = None  # the dying count before its first lasting rise
    streak: Count = 0  # its latest lasting rises that the count has kept, less those freed meanwhile
    streak_floor: Count = 0

    @property
    def title(self) -> str:
        if self.nested:
            return f"cgroups inside {self.owner.label}"
        if self.name == "*":
            return "unnamed containers"
        if self.owner.kind == "unit":
            return self.name
        return f"cgroups {self.name}" if self.owner.kind == "cgroup" else f"{self.owner.kind} {self.name}"

    @property
    def innocent(self) -> bool:
        return self.cleared >= _ENOUGH and self.cleared > 4 * self.leaked and self.streak < _DOUBT

    def leaks(self, dying: int) -> bool:
        lasted = self.floor is not None and dying - self.floor >= max(_ENOUGH, self.leaked // 2)
        from_the_start = self.leaked >= _ENOUGH and self.leaked >= self.cleared / 2 and lasted
        return from_the_start or (self.streak >= _ENOUGH_AGAIN and self._streak_kept(dying))

    def _streak_kept(self, dying: int) -> bool:
        return self.streak > 0 and dying - self.streak_floor >= self.streak // 2

    def with_rise(self, before: int) -> Maker:
        streak, streak_floor = (self.streak + 1, self.streak_floor) if self._streak_kept(before) else (1, before)
        floor = self.floor if self.leaked else before
        return replace(self, leaked=self.leaked + 1, floor=floor, streak=streak, streak_floor=streak_floor)

    def with_fall(self) -> Maker:
        return replace(self, cleared=self.cleared + 1, streak=max(self.streak - 1, 0))

    def stopped(self, now: float) -> bool:
        return now - self.last > cadence.quiet_after(self.starts, 30)


class Ledger(Record, frozen=True):
    at: Time = 0
    expected: Count | None = None  # the last dying count, plus the removals since
    makers: dict[str, Maker] = {}  # noqa: RUF012 - msgspec copies it
    pending: tuple[tuple[Time, str, Count], ...] = ()  # a removal's time and maker, and the count before it
    surprises: tuple[tuple[Time, int], ...] = ()  # falls are negative
    removals: Count = 0


def maker_name(owner: Owner) -> str:
    pattern = _GENERATED.get(owner.kind)
    name = pattern.sub("-*" if owner.kind == "pod" else "*", owner.name).replace("--*", "-*") if pattern else owner.name
    return replace(owner, name=name).label


class _Books:
    def __init__(self, ledger: Ledger) -> None:
        self.expected = ledger.expected
        self.makers = dict(ledger.makers)
        self.pending = list(ledger.pending)
        self.surprises = list(ledger.surprises)

    def change(self, change: CgroupChange) -> None:
        name = maker_name(change.owner)
        key = f"{name}/" if change.nested else name
        maker = self.makers.get(key) or Maker(name, change.owner, change.nested, change.time)
        if change.removed:
            maker = replace(maker, removed=maker.removed + 1, gone=True)
            if self.expected is not None:
                self.pending.append((change.time, key, self.expected))
                self.expected += 1
        else:
            # Pods of one deployment share a maker, but only the very same one coming back is a loop.
            same = maker.owner == change.owner or change.owner.kind == "cgroup" or name == "*"
            recreated = maker.recreated + maker.gone if same else 0
            starts = (*maker.starts, change.time)[-cadence.KEPT :]
            maker = replace(maker, made=maker.made + 1, starts=starts, recreated=recreated, gone=False)
        self.makers[key] = replace(maker, owner=change.owner, last=change.time)

    def level(self, time: float, dying: int) -> None:
        surprise = 0 if self.expected is None else dying - self.expected
        self.expected = dying
        while surprise and self.surprises and self.surprises[-1][1] * surprise < 0:
            at, earlier = self.surprises.pop()
            if abs(earlier) > abs(surprise):
                self.surprises.append((at, earlier + surprise))
            surprise = 0 if abs(earlier) > abs(surprise) else surprise + earlier
        if surprise:
            self.surprises.append((time, surprise))

    def settle(self, now: float) -> None:
        while self.surprises and now - self.surprises[0][0] > _JITTER:
            at, surprise = self.surprises.pop(0)
            for _ in range(min(-surprise, len(self.pending) + 1)):
                self._explain_fall(at)
        while self.pending and now - self.pending[0][0] > _LASTING + _JITTER:
            _, key, before = self.pending.pop(0)
            if maker := self.makers.get(key):
                self.makers[key] = maker.with_rise(before)

    def _explain_fall(self, at: float) -> None:
        earlier = [item for item in self.pending if item[0] <= at and item[1] in self.makers]
        innocent = [item for item in earlier if self.makers[item[1]].innocent]
        candidates = innocent or [item for item in earlier if at - item[0] < _SETTLE] or earlier
        keys = {key for _, key, _ in candidates}
        if not innocent:
            # A run can free what its maker's previous run left, as when it overwrites one file.
            starting = [m for m in self.makers.items() if m[1].starts and 0 <= at - m[1].starts[-1] < _SETTLE]
            for key, maker in starting:
                if key not in keys:
                    candidates = candidates + [item for item in earlier if item[1] == key]
                    if not candidates and maker.leaked:
                        self.makers[key] = replace(maker.with_fall(), leaked=maker.leaked - 1)
                        return
            keys = {key for _, key, _ in candidates}
        if innocent or len(keys) == 1:
            candidates = candidates[-1:]
            self.makers[candidates[0][1]] = self.makers[candidates[0][1]].with_fall()
        for item in candidates:
            self.pending.remove(item)


def fold(ledger: Ledger, memcgs: Memcgs) -> Ledger:
    if not (memcgs.changes or ledger.pending or ledger.surprises) and memcgs.dying == ledger.expected:
        return replace(ledger, at=memcgs.at)
    books = _Books(ledger)
    levels = [*memcgs.levels, (memcgs.at, memcgs.dying)]
    for change in memcgs.changes:
        while len(levels) > 1 and levels[0][0] < change.time:
            books.level(*levels.pop(0))
        books.change(change)
    for level in levels:
        books.level(*level)
    if memcgs.missed or len(books.pending) > _PENDING:  # unseen removals could explain anything
        books.pending = []
        books.surprises = []
    books.settle(memcgs.at)
    makers = [item for item in books.makers.items() if memcgs.at - item[1].last < _FORGET]
    makers.sort(
        key=lambda item: (min(item[1].leaked, _ENOUGH), min(item[1].removed, _ENOUGH), item[1].last), reverse=True
    )
    removals = ledger.removals + sum(change.removed for change in memcgs.changes)
    # Without room until its removal is settled, a new leaker would never get into a table of busy makers.
    unsettled = {key for _, key, _ in books.pending}
    newcomers = [item for item in makers[_MAKERS:] if item[0] in unsettled]
    kept = dict(makers[:_MAKERS] + newcomers[-_NEWCOMERS:])
    return Ledger(memcgs.at, books.expected, kept, tuple(books.pending), tuple(books.surprises), removals)

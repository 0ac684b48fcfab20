"""Per-core counters. Lists are indexed by CPU id and hold what was added since the previous reading."""

from operator import add

from zhtop.model.base import Count, Cpu, PerCpu, Record, Seconds, Time

TICK_MODES = ("user", "system", "irq", "softirq", "steal", "iowait", "idle")


class CpuTicks(Record, frozen=True):
    """A core whose ticks are all zero is not known for this interval."""

    user: PerCpu
    system: PerCpu
    irq: PerCpu
    softirq: PerCpu
    steal: PerCpu
    iowait: PerCpu
    idle: PerCpu
    offline: tuple[Cpu, ...] = ()

    def __post_init__(self) -> None:
        if len(set(map(len, self.columns()))) != 1:
            raise ValueError("tick columns differ in length")

    def columns(self) -> tuple[list[int], ...]:
        return self.user, self.system, self.irq, self.softirq, self.steal, self.iowait, self.idle

    def totals(self) -> list[int]:
        return list(map(sum, zip(*self.columns())))

    def kernel(self) -> list[int]:
        return list(map(add, self.system, map(add, self.irq, self.softirq)))

    def online(self) -> list[int]:
        offline = set(self.offline)
        return [cpu for cpu in range(len(self.user)) if cpu not in offline]

    def shares(self, cpu: int) -> dict[str, float] | None:
        """Percent of the core's time in each mode."""
        ticks = [column[cpu] for column in self.columns()] if cpu < len(self.user) else []
        total = sum(ticks)
        return {mode: 100 * count / total for mode, count in zip(TICK_MODES, ticks)} if total else None

    def busy(self) -> list[float]:
        """Each core's fraction of time not idle; 0 where unknown, so only for choosing where to look."""
        return [
            1 - (idle + io) / total if total else 0 for idle, io, total in zip(self.idle, self.iowait, self.totals())
        ]


class Softirqs(Record, frozen=True):
    at: Time
    seconds: Seconds
    counts: dict[str, PerCpu]  # kinds that did not fire are left out

    def on(self, cpu: int, *kinds: str) -> int:
        return sum(sum(self.counts.get(kind, ())[cpu : cpu + 1]) for kind in kinds)


class Irq(Record, frozen=True):
    line: str  # "38" or "LOC"
    name: str
    first_cpu: Cpu
    counts: PerCpu  # from first_cpu on

    def on(self, cpu: int) -> int:
        offset = cpu - self.first_cpu
        return self.counts[offset] if 0 <= offset < len(self.counts) else 0


class Interrupts(Record, frozen=True):
    at: Time
    seconds: Seconds
    fired: list[Irq]


class Wait(Record, frozen=True):
    """How one of a core's own kernel threads fared on the run queue since it was last looked at."""

    cpu: Cpu
    thread: str
    seconds: Seconds  # since the last look
    waited: Seconds  # the scheduler's sum, which grows only once the thread gets to run
    slices: Count
    stuck: Seconds = 0  # seen runnable for this long without running, and still so
    was_stuck: Seconds = 0

    @property
    def longest(self) -> float:
        """The longest single wait. Many short ones add up to nothing here."""
        if self.stuck:
            return self.stuck
        if self.was_stuck or self.waited > self.seconds:
            return self.waited
        return self.waited / max(self.slices, 1)


class Waits(Record, frozen=True):
    at: Time
    waits: list[Wait]
    unwatched: tuple[Cpu, ...] = ()

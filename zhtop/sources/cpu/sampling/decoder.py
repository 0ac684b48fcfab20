"""Counts one core's samples by task and stack, and follows its unbroken kernel runs."""

from msgspec import Struct, field

from zhtop.model.profile import Stack
from zhtop.sources.cpu.sampling.stacks import Chains

_LOST = 2
_SAMPLE = 9
_KERNEL_MODE = 1
# A run earns the right to one stray sample with each so many hits.
_STEADY_HITS = 7
_STRAYS_IN_A_ROW = 3
_INTERRUPTS_IN_A_ROW = 3
_SHORTEST_BURST_NS = 140_000_000
_SHORTEST_BLIND_NS = 80_000_000
_STACKS_PER_STREAK = 256

# pid and tid as the kernel packs them into one word, or the name of some interrupt work.
Who = int | str


class Streak(Struct):
    who: Who
    start: int
    end: int
    hits: int = 0
    misses: int = 0
    steady: int = 0
    interrupts: int = 0
    blind: int = 0
    blind_stack: Stack = ""
    reported: int = 0
    stacks: dict[Stack, int] = field(default_factory=dict)

    @property
    def long(self) -> bool:
        return self.end - self.start >= _SHORTEST_BURST_NS and (self.hits > 2 or self.blind > 0)


class CoreDecoder:
    def __init__(self, hz: int, cgroup_ids: bool) -> None:
        self._period = 10**9 // hz
        self._trailer = int(cgroup_ids)
        self._previous = 0
        self.streak: Streak | None = None
        self.reset()

    def reset(self) -> None:
        self.samples = self.lost = 0
        self.user: dict[Who, int] = {}
        self.kernel: dict[Who, dict[Stack, int]] = {}
        self.finished: list[Streak] = []

    def feed(self, data: bytes, chains: Chains, cgroups: dict[Who, int]) -> None:
        """The hot loop: 4,700 records a second on 96 cores, read as 64-bit words."""
        words = memoryview(data)[: len(data) & ~7].cast("Q")
        user, trailer, previous = self.user, self._trailer, self._previous
        at = samples = last_who = 0
        total = len(words)
        least = 4 + trailer
        while at < total:
            header = words[at]
            end = at + (header >> 51)
            if end <= at or end > total:  # a torn read, possible on aarch64: drop the rest
                self.lost += 1
                break
            if header & 0xFFFFFFFF == _SAMPLE and end - at >= least:
                samples += 1
                who = words[at + 1]
                if who != last_who and trailer:
                    last_who = who
                    cgroups[who] = words[end - 1]
                if header >> 32 & 7 == _KERNEL_MODE:
                    self._in_kernel(who, words[at + 2], previous, chains, data[(at + 4) * 8 : (end - trailer) * 8])
                else:
                    user[who] = user.get(who, 0) + 1
                    if self.streak:
                        self._miss(self.streak)
                previous = words[at + 2]
            elif header & 0xFFFFFFFF == _LOST and end - at >= 3:
                self.lost += words[at + 2]
                self._finish()
                previous = 0
            at = end
        self.samples += samples
        self._previous = previous

    def _in_kernel(self, task: int, time: int, previous: int, chains: Chains, raw: bytes) -> None:
        stack, interrupt, unmasks = chains[raw]
        who = interrupt or task
        streak = self.streak
        if not who:  # idle
            if streak:
                self._finish()
            return
        stacks = self.kernel.get(who)
        if stacks is None:
            stacks = self.kernel[who] = {}
        stacks[stack] = stacks.get(stack, 0) + 1

        if streak and streak.who != who:
            if interrupt and streak.interrupts < _INTERRUPTS_IN_A_ROW:
                streak.interrupts += 1
                return
            self._miss(streak)
            if self.streak:
                return
        gap = time - previous - self._period
        blind = gap if unmasks and previous and gap >= _SHORTEST_BLIND_NS else 0
        half = self._period // 2
        streak = self.streak = self.streak or Streak(who, time - half - blind, time)
        streak.end = time + half
        streak.hits += 1
        streak.steady += 1
        streak.interrupts = 0
        if stack in streak.stacks or len(streak.stacks) < _STACKS_PER_STREAK:
            streak.stacks[stack] = streak.stacks.get(stack, 0) + 1 + blind // self._period
        if blind > streak.blind:
            streak.blind = blind
            streak.blind_stack = stack

    def _miss(self, streak: Streak) -> None:
        if streak.steady >= _STEADY_HITS:
            streak.misses += 1
            streak.steady = min(streak.steady, _STRAYS_IN_A_ROW * _STEADY_HITS) - _STEADY_HITS
        else:
            self._finish()

    def _finish(self) -> None:
        if self.streak and self.streak.long:
            self.finished.append(self.streak)
        self.streak = None

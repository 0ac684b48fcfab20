"""Adds up what ran over a span of Samples."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable

from msgspec import Struct, field

from zhtop.model.profile import Stack, Task
from zhtop.model.sample import Sample


class Share(Struct):
    """A task's or a group's samples. `user_time` and `kernel_time` are in seconds of one core."""

    task: Task
    user_time: float = 0
    kernel_time: float = 0
    stacks: dict[Stack, int] = field(default_factory=dict)
    cpus: set[int] = field(default_factory=set)
    tasks: int = 1

    @property
    def time(self) -> float:
        return self.user_time + self.kernel_time


def add_stacks(total: dict[Stack, int], stacks: dict[Stack, int]) -> None:
    for stack, count in stacks.items():
        total[stack] = total.get(stack, 0) + count


def all_stacks(shares: Iterable[Share]) -> dict[Stack, int]:
    total: dict[Stack, int] = {}
    for share in shares:
        add_stacks(total, share.stacks)
    return total


class Usage:
    def __init__(self, cpu: int | None = None, interrupts_too: bool = False) -> None:
        """Of one core, or of all."""
        self.cpu = cpu
        self._interrupts_too = interrupts_too
        self.shares: dict[Task, Share] = {}
        self.seconds = 0.0  # for which there is a profile
        self.busy_time = 0.0  # by the core's ticks, over the same seconds
        self.estimated = False
        self.interrupts: Counter[tuple[str, str]] = Counter()
        self.softirqs: Counter[str] = Counter()
        self.interrupt_seconds = self.softirq_seconds = 0.0
        self.waits: dict[str, tuple[float, float]] = {}  # the longest and the total, by thread
        self.watched = False
        self._interrupts_at = 0.0

    def percent(self, time: float) -> float:
        return 100 * time / self.seconds if self.seconds else 0

    def add(self, sample: Sample) -> None:
        self._add_profile(sample)
        if (cpu := self.cpu) is None or not self._interrupts_too:
            return
        if (softirqs := sample.softirqs) is not None:
            self.softirq_seconds += softirqs.seconds
            self.softirqs.update({kind: softirqs.on(cpu, kind) for kind in softirqs.counts})
        if (interrupts := sample.interrupts) is not None and interrupts.at > self._interrupts_at:
            self._interrupts_at = interrupts.at
            self.interrupt_seconds += interrupts.seconds
            self.interrupts.update({(irq.line, irq.name): count for irq in interrupts.fired if (count := irq.on(cpu))})
        if sample.waits is not None and cpu not in sample.waits.unwatched:
            self.watched = True
            for wait in (wait for wait in sample.waits.waits if wait.cpu == cpu):
                longest, total = self.waits.get(wait.thread, (0, 0))
                self.waits[wait.thread] = max(longest, wait.longest), total + wait.waited

    def _add_profile(self, sample: Sample) -> None:
        profile, shares = sample.profile, self.shares
        if profile is None or (self.cpu is not None and not profile.samples_on(self.cpu)):
            return
        self.seconds += profile.seconds
        self.estimated |= profile.estimated
        for cpu in profile.runs if self.cpu is None else (self.cpu,):
            weight = profile.weight(cpu)
            for run in profile.runs.get(cpu, ()):
                share = shares.get(run.task) or shares.setdefault(run.task, Share(run.task))
                share.user_time += run.user * weight
                share.cpus.add(cpu)
                if run.stacks:
                    share.kernel_time += run.kernel * weight
                    add_stacks(share.stacks, run.stacks)
        if self.cpu is not None and sample.cpus and (modes := sample.cpus.shares(self.cpu)):
            self.busy_time += profile.seconds * (100 - modes["idle"] - modes["iowait"] - modes["steal"]) / 100

    def grouped[K: Hashable](self, key: Callable[[Task], K]) -> dict[K, Share]:
        groups: dict[K, Share] = {}
        for task, share in self.shares.items():
            name = key(task)
            group = groups.get(name) or groups.setdefault(name, Share(task, tasks=0))
            group.user_time += share.user_time
            group.kernel_time += share.kernel_time
            group.cpus |= share.cpus
            group.tasks += 1
            add_stacks(group.stacks, share.stacks)
        return groups

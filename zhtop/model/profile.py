"""What ran on each core."""

from zhtop.model.base import Count, Cpu, Record, Seconds, Time

# Kernel function names from the outermost call to the leaf, joined by ";".
Stack = str
NO_SYMBOLS = "[kernel]"
POLICIES = {0: "normal", 1: "FIFO", 2: "round-robin", 3: "batch", 5: "idle", 6: "deadline", 7: "ext"}
REAL_TIME = ("FIFO", "round-robin", "deadline")


class Owner(Record, frozen=True):
    kind: str = ""  # unit, container, pod, cgroup or kernel; empty when not known
    name: str = ""
    container: str = ""  # inside a pod
    guessed: bool = False  # taken from the parent of a task that was already gone

    @property
    def label(self) -> str:
        name = f"{self.name}/{self.container}" if self.container else self.name.replace("\\x2d", "-")
        return f"~{name}" if self.guessed else name


KERNEL = Owner("kernel", "kernel")


class Task(Record, frozen=True, cache_hash=True):
    """A thread, or with tid 0 interrupt work such as `[softirq NET_RX]`."""

    pid: Count
    tid: Count
    comm: str
    owner: Owner = Owner()
    process: str = ""  # the main thread's name, where it differs
    policy: str = ""
    started: Count = 0  # clock ticks after boot; tells apart two tasks with one id


class Run(Record, frozen=True):
    """One task's samples on one core in one interval."""

    task: Task
    user: Count
    stacks: dict[Stack, Count]

    @property
    def kernel(self) -> int:
        return sum(self.stacks.values())

    @property
    def samples(self) -> int:
        return self.user + self.kernel


class Burst(Record, frozen=True):
    """A stretch in which every sample of a core, bar a stray one, found the same task in the kernel."""

    cpu: Cpu
    task: Task
    start: Time
    seconds: Seconds
    hits: Count
    misses: Count
    stacks: dict[Stack, Count]
    ongoing: bool = False
    blind: Seconds = 0  # the longest time with interrupts off, in which samples went missing
    blind_stack: Stack = ""


class Profile(Record, frozen=True):
    seconds: Seconds
    hz: Count
    samples: list[Count]  # by CPU id, idle ones included; 0 where the core was not sampled
    runs: dict[Cpu, list[Run]]
    bursts: tuple[Burst, ...] = ()
    lost: Count = 0
    estimated: bool = False  # from /proc and each task's last CPU, not from sampling

    def samples_on(self, cpu: int) -> int:
        return self.samples[cpu] if cpu < len(self.samples) else 0

    def weight(self, cpu: int) -> float:
        """Seconds that each of the core's samples stands for. A sleeping core sends fewer than were due."""
        due = self.seconds * self.hz
        samples = self.samples_on(cpu)
        return self.seconds / max(samples if samples > 0.9 * due else due, 1)

    def busiest(self, cpu: int) -> Run | None:
        return max(self.runs.get(cpu, ()), key=lambda run: run.samples, default=None)

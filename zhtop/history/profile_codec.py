"""Stores Profiles by columns, with each name, task and stack written once per block."""

from typing import Annotated, Any, TypeVar

from msgspec import Meta
from msgspec.structs import replace

from zhtop.model.base import Count, PerCpu, Record
from zhtop.model.profile import Profile, Run, Stack, Task

LOST = "[lost]"
_MOST_ENTRIES, _MOST_STACK_CHARS = 1 << 20, 48 << 20
_Start = Annotated[int, Meta(ge=0, le=_MOST_ENTRIES)]
T = TypeVar("T")


class Packed(Record, frozen=True):
    profile: Profile  # without its runs
    starts: tuple[_Start, _Start, _Start, _Start]  # how many names, kins, tasks and stacks came before this frame
    names: list[str]
    kins: list[Task]  # what the threads of a process share
    task_kins: list[Count]
    task_offsets: list[int]  # tid minus pid
    task_ages: list[int]  # start time minus the kin's
    stack_parents: list[Count]  # how many entries back; 0 for an outermost frame
    stack_names: list[Count]  # 0 for the next new name, else its number plus 1
    runs: PerCpu
    run_tasks: list[Count]  # 0 for the next new task, else its number plus 1
    run_user: list[Count]
    run_stacks: list[Count]
    stacks: list[Count]
    counts: list[Count]


class ProfilePacker:
    def __init__(self) -> None:
        self._names: dict[str, int] = {}
        self._kins: dict[tuple[Any, ...], tuple[int, int]] = {}
        self._tasks: dict[Task, int] = {}
        self._stacks: dict[Stack, int] = {}

    def pack(self, profile: Profile) -> Packed:
        tasks, stacks = self._tasks, self._stacks
        starts = len(self._names), len(self._kins), len(tasks), len(stacks)
        counts_by_cpu = [0] * (max(profile.runs, default=-1) + 1)
        out = Packed(replace(profile, runs={}), starts, [], [], [], [], [], [], [], counts_by_cpu, [], [], [], [], [])
        for cpu in sorted(profile.runs):
            runs = profile.runs[cpu]
            counts_by_cpu[cpu] = len(runs)
            for run in runs:
                out.run_tasks.append(tasks.get(run.task) or self._new_task(run.task, out))
                out.run_user.append(run.user)
                out.run_stacks.append(len(run.stacks))
                for stack, count in run.stacks.items():
                    out.stacks.append(stacks[stack] if stack in stacks else self._new_stack(stack, out))
                    out.counts.append(count)
        return out

    def _new_task(self, task: Task, out: Packed) -> int:
        key = task.pid, task.comm, task.owner, task.process, task.policy
        if key not in self._kins:
            self._kins[key] = len(self._kins), task.started
            out.kins.append(replace(task, tid=0))
        kin, started = self._kins[key]
        out.task_kins.append(kin)
        out.task_offsets.append(task.tid - task.pid)
        out.task_ages.append(task.started - started)
        self._tasks[task] = len(self._tasks) + 1
        return 0

    def _new_stack(self, stack: Stack, out: Packed) -> int:
        callers, separator, name = stack.rpartition(";")
        parent = None
        if separator:
            parent = self._stacks[callers] if callers in self._stacks else self._new_stack(callers, out)
        number = self._stacks[stack] = len(self._stacks)
        out.stack_parents.append(0 if parent is None else number - parent)
        out.stack_names.append(self._names.get(name, 0))
        if name not in self._names:
            self._names[name] = len(self._names) + 1
            out.names.append(name)
        return number


def _pad(table: list[T], length: int, lost: T) -> None:
    """Entries from a damaged frame are unknown, but later ones keep their numbers."""
    table[length:] = [lost] * (length - len(table))


class ProfileUnpacker:
    def __init__(self) -> None:
        self._names: list[str] = []
        self._kins: list[Task] = []
        self._tasks: list[Task] = []
        self._stacks: list[Stack] = []
        self._characters = 0

    def unpack(self, packed: Packed) -> Profile:
        """Raises ValueError or IndexError if the columns do not fit together."""
        names, kins, tasks, stacks = self._names, self._kins, self._tasks, self._stacks
        next_name, kins_before, next_task, stacks_before = packed.starts
        _pad(names, next_name, LOST)
        _pad(kins, kins_before, Task(0, 0, LOST))
        _pad(tasks, next_task, Task(0, 0, LOST))
        _pad(stacks, stacks_before, LOST)
        names += packed.names
        kins += packed.kins
        for number, offset, age in zip(packed.task_kins, packed.task_offsets, packed.task_ages, strict=True):
            kin = kins[number]
            tasks.append(kin if kin.comm == LOST else replace(kin, tid=kin.pid + offset, started=kin.started + age))
        for back, number in zip(packed.stack_parents, packed.stack_names, strict=True):
            name = names[number - 1 if number else next_name]
            next_name += not number
            stacks.append(f"{stacks[-back]};{name}" if back else name)
            self._characters += len(stacks[-1])
            if self._characters > _MOST_STACK_CHARS:
                raise ValueError("the stacks unpack past the limit")

        flat, at = [], 0
        pairs = list(zip(map(stacks.__getitem__, packed.stacks), packed.counts, strict=True))
        for number, user, count in zip(packed.run_tasks, packed.run_user, packed.run_stacks, strict=True):
            found = dict(pairs[at : at + count]) if count else {}
            if len(found) < count:  # lost stacks share a name
                found = dict.fromkeys(found, 0)
                for stack, samples in pairs[at : at + count]:
                    found[stack] += samples
            flat.append(Run(tasks[number - 1 if number else next_task], user, found))
            next_task += not number
            at += count
        runs, at = {}, 0
        for cpu, count in enumerate(packed.runs):
            if count:
                runs[cpu] = flat[at : at + count]
                at += count
        return replace(packed.profile, runs=runs)

"""Stores Profiles by columns, with each name, task and stack written once per block.

A reference to a table is 0 for its next new entry, or else the entry's number plus 1.
"""

from array import array
from itertools import islice
from typing import Annotated, Any, NamedTuple

from msgspec import Meta, Raw
from msgspec.structs import replace

from zhtop.model.base import Count, PerCpu, Record
from zhtop.model.by_name import ByName
from zhtop.model.profile import Profile, Run, Stack, Task

LOST = "[lost]"
_LOST_TASK = Task(0, 0, LOST)
_MOST_ENTRIES = 1 << 20
_MOST_STACK_CHARS = 48 << 20
_Start = Annotated[int, Meta(ge=0, le=_MOST_ENTRIES)]
# Numbers below 2**24, as all their low bytes, then the middle ones, then the high ones. That compresses best.
Planes = bytes


class _Columns(Record, frozen=True):
    """Stored by name, so a new column can go anywhere. It needs a default, for the recordings that lack it."""

    profile: Profile  # without its runs
    starts: tuple[_Start, _Start, _Start, _Start, _Start]  # how long each table was before this sample
    # New entries of the five tables: names, processes, tasks, calls and stacks.
    names: list[str]
    processes: list[Task]  # what the threads of a process share
    task_processes: Planes
    task_comms: Planes
    task_offsets: list[int]  # tid minus pid
    task_ages: list[int]  # start time minus the process's
    callers: Planes  # how many calls back; 0 for an outermost one
    call_names: Planes
    stack_leaves: Planes  # how many calls back from the newest
    # The runs, core by core.
    runs: PerCpu
    run_tasks: Planes
    run_user: list[Count]
    run_stacks: list[Count]
    stacks: Planes
    counts: list[Count]


_FORMAT_1 = (
    "profile", "starts", "names", "processes", "task_processes", "task_comms", "task_offsets", "task_ages", "callers",
    "call_names", "stack_leaves", "runs", "run_tasks", "run_user", "run_stacks", "stacks", "counts",
)  # fmt: skip
_STORED = ByName(_Columns, _FORMAT_1)


class _Starts(NamedTuple):
    names: int
    processes: int
    tasks: int
    calls: int
    stacks: int


def _split(numbers: list[int]) -> Planes:
    raw = array("I", numbers).tobytes()
    return raw[0::4] + raw[1::4] + raw[2::4]


def _join(planes: Planes) -> array[int]:
    count = len(planes) // 3
    raw = bytearray(4 * count)
    raw[0::4] = planes[:count]
    raw[1::4] = planes[count : 2 * count]
    raw[2::4] = planes[2 * count :]
    return array("I", raw)


class ProfilePacker:
    def __init__(self) -> None:
        self._names: dict[str, int] = {}
        self._processes: dict[Task, tuple[int, int]] = {}  # with its number and start time
        self._tasks: dict[Task, int] = {}
        self._calls: dict[int, int] = {}  # by the numbers of its caller and its name
        self._stacks: dict[Stack, int] = {}

    def pack(self, profile: Profile) -> Raw:
        tasks = self._tasks
        stacks = self._stacks
        starts = _Starts(len(self._names), len(self._processes), len(tasks), len(self._calls), len(stacks))
        runs = [run for cpu in sorted(profile.runs) for run in profile.runs[cpu]]
        run_tasks = [tasks.get(run.task) or _add(tasks, run.task) for run in runs]
        run_stacks = [stacks.get(stack) or _add(stacks, stack) for run in runs for stack in run.stacks]

        processes: list[Task] = []
        new_tasks = [self._add_task(task, processes) for task in _newest(tasks, starts.tasks)]
        callers: list[int] = []
        call_names: list[int] = []
        leaves = [self._add_calls(stack, callers, call_names) for stack in _newest(stacks, starts.stacks)]
        columns = _Columns(
            profile=replace(profile, runs={}),
            starts=starts,
            names=_newest(self._names, starts.names),
            processes=processes,
            task_processes=_split([process for process, _, _, _ in new_tasks]),
            task_comms=_split([comm for _, comm, _, _ in new_tasks]),
            task_offsets=[offset for _, _, offset, _ in new_tasks],
            task_ages=[age for _, _, _, age in new_tasks],
            callers=_split(callers),
            call_names=_split(call_names),
            stack_leaves=_split([len(self._calls) - leaf for leaf in leaves]),
            runs=[len(profile.runs.get(cpu, ())) for cpu in range(max(profile.runs, default=-1) + 1)],
            run_tasks=_split(run_tasks),
            run_user=[run.user for run in runs],
            run_stacks=[len(run.stacks) for run in runs],
            stacks=_split(run_stacks),
            counts=[count for run in runs for count in run.stacks.values()],
        )
        return _STORED.encode(columns)

    def _add_task(self, task: Task, processes: list[Task]) -> tuple[int, int, int, int]:
        """Returns its entries in the four task columns."""
        shared = replace(task, tid=0, comm="", started=0)
        process, started = self._processes.get(shared) or (0, task.started)
        if not process:
            self._processes[shared] = len(self._processes) + 1, started
            processes.append(replace(shared, started=started))
        comm = self._names.get(task.comm) or _add(self._names, task.comm)
        return process, comm, task.tid - task.pid, task.started - started

    def _add_calls(self, stack: Stack, callers: list[int], call_names: list[int]) -> int:
        """Returns the number of its leaf."""
        calls = self._calls
        names = self._names
        caller = 0
        for name in stack.split(";"):
            reference = names.get(name) or _add(names, name)
            key = caller << 24 | (reference or len(names))
            if not (number := calls.get(key)):
                number = calls[key] = len(calls) + 1
                callers.append(number - caller if caller else 0)
                call_names.append(reference)
            caller = number
        return caller


def _add[T](table: dict[T, int], key: T) -> int:
    table[key] = len(table) + 1
    return 0


def _newest[T](table: dict[T, int], start: int) -> list[T]:
    return list(islice(reversed(table), len(table) - start))[::-1]


def _look_up[T](table: list[T], references: Planes, new: int) -> list[T]:
    """`new` is how many entries there were before the first new one."""
    return [table[(number or (new := new + 1)) - 1] for number in _join(references)]


class ProfileUnpacker:
    def __init__(self) -> None:
        self._names: list[str] = []
        self._processes: list[Task] = []
        self._tasks: list[Task] = []
        self._calls: list[Stack] = []
        self._stacks: list[Stack] = []
        self._characters = 0

    def unpack(self, stored: Raw) -> Profile:
        """Raises ValueError or IndexError if the columns do not fit together."""
        columns = _STORED.decode(stored)
        starts = _Starts(*columns.starts)
        self._extend(columns, starts)
        tasks = _look_up(self._tasks, columns.run_tasks, starts.tasks)
        pairs = list(zip(_look_up(self._stacks, columns.stacks, starts.stacks), columns.counts, strict=True))
        flat = []
        at = 0
        for task, user, count in zip(tasks, columns.run_user, columns.run_stacks, strict=True):
            stacks = dict(pairs[at : at + count]) if count else {}
            if len(stacks) < count:  # lost stacks share a name
                stacks = dict.fromkeys(stacks, 0)
                for stack, samples in pairs[at : at + count]:
                    stacks[stack] += samples
            flat.append(Run(task, user, stacks))
            at += count
        runs = {}
        at = 0
        for cpu, count in enumerate(columns.runs):
            if count:
                runs[cpu] = flat[at : at + count]
                at += count
        return replace(columns.profile, runs=runs)

    def _extend(self, columns: _Columns, starts: _Starts) -> None:
        tables: tuple[list[Any], ...] = (self._names, self._processes, self._tasks, self._calls, self._stacks)
        # Entries from a damaged sample are unknown, but later ones keep their numbers.
        for table, length, lost in zip(tables, starts, (LOST, _LOST_TASK, _LOST_TASK, LOST, LOST)):
            if length < len(table):
                raise ValueError("a table has shrunk")
            table += [lost] * (length - len(table))
        self._names += columns.names
        self._processes += columns.processes
        self._extend_tasks(columns, starts)
        self._extend_stacks(columns, starts)

    def _extend_tasks(self, columns: _Columns, starts: _Starts) -> None:
        processes = _look_up(self._processes, columns.task_processes, starts.processes)
        comms = _look_up(self._names, columns.task_comms, starts.names)
        for process, comm, offset, age in zip(processes, comms, columns.task_offsets, columns.task_ages, strict=True):
            if LOST in (process.comm, comm):
                self._tasks.append(_LOST_TASK)
            else:
                self._tasks.append(replace(process, tid=process.pid + offset, comm=comm, started=process.started + age))

    def _extend_stacks(self, columns: _Columns, starts: _Starts) -> None:
        calls = self._calls
        new_comms = _join(columns.task_comms).count(0)
        names = _look_up(self._names, columns.call_names, starts.names + new_comms)
        for back, name in zip(_join(columns.callers), names, strict=True):
            calls.append(f"{calls[-back]};{name}" if back else name)
            self._characters += len(calls[-1])
            if self._characters > _MOST_STACK_CHARS:
                raise ValueError("the stacks unpack past the limit")
        self._stacks += [calls[-1 - back] for back in _join(columns.stack_leaves)]

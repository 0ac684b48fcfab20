"""Stores Profiles by columns, with each name, task and stack written once per block.

A reference to a table is 0 for its next new entry, or else the entry's number plus 1.
"""

from array import array
from itertools import islice
from typing import Annotated, Any

from msgspec import Meta
from msgspec.structs import replace

from zhtop.model.base import Count, PerCpu, Record
from zhtop.model.profile import Profile, Run, Stack, Task

LOST = "[lost]"
_MOST_ENTRIES, _MOST_STACK_CHARS = 1 << 20, 48 << 20
_Start = Annotated[int, Meta(ge=0, le=_MOST_ENTRIES)]
# Numbers below 2**24, as all their low bytes, then the middle ones, then the high ones. That compresses best.
Planes = bytes


class Packed(Record, frozen=True):
    profile: Profile  # without its runs
    starts: tuple[_Start, _Start, _Start, _Start, _Start]  # how long each table was before this frame
    # New entries of the five tables: names, kins, tasks, frames and stacks.
    names: list[str]
    kins: list[Task]  # what the threads of a process share
    task_kins: Planes
    task_comms: Planes
    task_offsets: list[int]  # tid minus pid
    task_ages: list[int]  # start time minus the kin's
    frame_callers: Planes  # how many entries back; 0 for an outermost frame
    frame_names: Planes
    stack_leaves: Planes  # how many frames back from the newest
    # The runs, core by core.
    runs: PerCpu
    run_tasks: Planes
    run_user: list[Count]
    run_stacks: list[Count]
    stacks: Planes
    counts: list[Count]


def _split(numbers: list[int]) -> Planes:
    raw = array("I", numbers).tobytes()
    return raw[0::4] + raw[1::4] + raw[2::4]


def _join(planes: Planes) -> array[int]:
    count = len(planes) // 3
    raw = bytearray(4 * count)
    raw[0::4], raw[1::4], raw[2::4] = planes[:count], planes[count : 2 * count], planes[2 * count :]
    return array("I", raw)


class ProfilePacker:
    def __init__(self) -> None:
        self._names: dict[str, int] = {}
        self._kins: dict[tuple[Any, ...], tuple[int, int]] = {}
        self._tasks: dict[Task, int] = {}
        self._frames: dict[int, int] = {}  # by the numbers of its caller and its name
        self._stacks: dict[Stack, int] = {}

    def pack(self, profile: Profile) -> Packed:
        tasks, stacks = self._tasks, self._stacks
        starts = len(self._names), len(self._kins), len(tasks), len(self._frames), len(stacks)
        runs = [run for cpu in sorted(profile.runs) for run in profile.runs[cpu]]
        run_tasks = [tasks.get(run.task) or _add(tasks, run.task) for run in runs]
        references = [stacks.get(stack) or _add(stacks, stack) for run in runs for stack in run.stacks]

        kins: list[Task] = []
        new_tasks = [self._task(task, kins) for task in _newest(tasks, starts[2])]
        task_kins, task_comms, task_offsets, task_ages = map(list, zip(*new_tasks)) if new_tasks else ([], [], [], [])
        callers: list[int] = []
        frame_names: list[int] = []
        leaves = [self._frame(stack, callers, frame_names) for stack in _newest(stacks, starts[4])]
        return Packed(
            replace(profile, runs={}),
            starts,
            _newest(self._names, starts[0]),
            kins,
            _split(task_kins),
            _split(task_comms),
            task_offsets,
            task_ages,
            _split(callers),
            _split(frame_names),
            _split([len(self._frames) - leaf for leaf in leaves]),
            [len(profile.runs.get(cpu, ())) for cpu in range(max(profile.runs, default=-1) + 1)],
            _split(run_tasks),
            [run.user for run in runs],
            [len(run.stacks) for run in runs],
            _split(references),
            [count for run in runs for count in run.stacks.values()],
        )

    def _task(self, task: Task, kins: list[Task]) -> tuple[int, int, int, int]:
        key = task.pid, task.owner, task.process, task.policy
        number, started = self._kins.get(key) or (0, task.started)
        if not number:
            self._kins[key] = len(self._kins) + 1, started
            kins.append(replace(task, tid=0, comm=""))
        return (
            number,
            self._names.get(task.comm) or _add(self._names, task.comm),
            task.tid - task.pid,
            task.started - started,
        )

    def _frame(self, stack: Stack, callers: list[int], names: list[int]) -> int:
        frames, known, caller = self._frames, self._names, 0
        for name in stack.split(";"):
            reference = known.get(name) or _add(known, name)
            key = caller << 24 | (reference or len(known))
            if not (number := frames.get(key)):
                number = frames[key] = len(frames) + 1
                callers.append(caller and number - caller)
                names.append(reference)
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
        self._kins: list[Task] = []
        self._tasks: list[Task] = []
        self._frames: list[Stack] = []
        self._stacks: list[Stack] = []
        self._characters = 0

    def unpack(self, packed: Packed) -> Profile:
        """Raises ValueError or IndexError if the columns do not fit together."""
        self._extend(packed)
        tasks = _look_up(self._tasks, packed.run_tasks, packed.starts[2])
        pairs = list(zip(_look_up(self._stacks, packed.stacks, packed.starts[4]), packed.counts, strict=True))
        flat, at = [], 0
        for task, user, count in zip(tasks, packed.run_user, packed.run_stacks, strict=True):
            stacks = dict(pairs[at : at + count]) if count else {}
            if len(stacks) < count:  # lost stacks share a name
                stacks = dict.fromkeys(stacks, 0)
                for stack, samples in pairs[at : at + count]:
                    stacks[stack] += samples
            flat.append(Run(task, user, stacks))
            at += count
        runs, at = {}, 0
        for cpu, count in enumerate(packed.runs):
            if count:
                runs[cpu] = flat[at : at + count]
                at += count
        return replace(packed.profile, runs=runs)

    def _extend(self, packed: Packed) -> None:
        names, frames, lost_task = self._names, self._frames, Task(0, 0, LOST)
        tables: tuple[list[Any], ...] = (names, self._kins, self._tasks, frames, self._stacks)
        # Entries from a damaged frame are unknown, but later ones keep their numbers.
        for table, length, lost in zip(tables, packed.starts, (LOST, lost_task, lost_task, LOST, LOST)):
            if length < len(table):
                raise ValueError("a table has shrunk")
            table += [lost] * (length - len(table))
        names += packed.names
        self._kins += packed.kins
        kins, comms = (
            _look_up(self._kins, packed.task_kins, packed.starts[1]),
            _look_up(names, packed.task_comms, packed.starts[0]),
        )
        for kin, comm, offset, age in zip(kins, comms, packed.task_offsets, packed.task_ages, strict=True):
            known = LOST not in (kin.comm, comm)
            self._tasks.append(
                replace(kin, tid=kin.pid + offset, comm=comm, started=kin.started + age) if known else lost_task
            )
        frame_names = _look_up(names, packed.frame_names, packed.starts[0] + _join(packed.task_comms).count(0))
        for back, name in zip(_join(packed.frame_callers), frame_names, strict=True):
            frames.append(f"{frames[-back]};{name}" if back else name)
            self._characters += len(frames[-1])
            if self._characters > _MOST_STACK_CHARS:
                raise ValueError("the stacks unpack past the limit")
        self._stacks += [frames[-1 - back] for back in _join(packed.stack_leaves)]

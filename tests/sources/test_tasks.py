import os
import subprocess
import sys

import pytest

from tests.support import SteppedClock, eventually, put, stat_line
from zhtop.model.cpu import CpuTicks
from zhtop.model.detail import Watch
from zhtop.sources import task_stat
from zhtop.sources.clock import Clock
from zhtop.sources.cpu.sampling.estimator import Estimator
from zhtop.sources.cpu.waits import WaitSource
from zhtop.sources.owners import Owners
from zhtop.sources.root import Root, Unavailable
from zhtop.sources.tasks.blocked import blocked_detail
from zhtop.sources.tasks.census import CensusSource
from zhtop.sources.tasks.thread import thread_detail

KERNEL_THREAD = 0x00200000


@pytest.mark.parametrize(
    ("raw", "shown"),
    [
        (b"a) R 1 (b", "a) R 1 (b"),
        (b"a\nb", r"a\nb"),
        (b"\xff\xfe", r"\xff\xfe"),
        (b"\x1b[2J", r"\x1b[2J"),
        ("\x9b漢".encode(), r"\x9b漢"),
    ],
)
def test_odd_names(raw, shown):
    stat = task_stat.parse(stat_line(7, raw, system=9, cpu=39))
    assert (stat.comm, stat.state, stat.system, stat.last_cpu) == (shown, b"S", 9, 39)


def test_a_task_that_is_going_away():
    assert task_stat.parse(b"") is task_stat.parse(b"7 (a) R 1") is task_stat.of_process(Root(), 2**30) is None


def test_an_estimate_gives_no_time_to_a_reused_id(tmp_path):
    root, clock = Root(str(tmp_path)), SteppedClock()
    estimator, ticks = Estimator(root, clock, Owners(root)), CpuTicks([0], [100], [0], [0], [0], [0], [0])

    def runs(comm, system, started):
        put(tmp_path, {"proc/7/stat": stat_line(7, comm, "R", system=system, started=started)})
        clock.time += 1
        return [(run.task.comm, run.kernel) for run in estimator.read(ticks, {0}).runs.get(0, ())]

    assert [runs("old", 10, 1), runs("old", 100, 1), runs("new", 5000, 2), runs("new", 5100, 2)] == [
        [],
        [("old", 90)],
        [],
        [("new", 100)],
    ]


def test_a_wait_shows_while_it_lasts_and_then_by_the_schedulers_count(tmp_path):
    root, clock = Root(str(tmp_path)), SteppedClock()

    def look(state, schedstat):
        put(
            tmp_path,
            {
                "proc/21/stat": stat_line(21, "ksoftirqd/1", state, cpu=1, flags=KERNEL_THREAD),
                "proc/21/schedstat": schedstat,
            },
        )
        clock.time += 1
        census.read()
        reading = waits.read([0, 1], set())
        assert reading.unwatched == (0,)
        return [(wait.longest, bool(wait.stuck)) for wait in reading.waits]

    waits = WaitSource(root, clock, census := CensusSource(root, clock))
    assert [look(state, "5 0 1") for state in "SRRR"] == [[], [], [(1, True)], [(2, True)]]
    assert look("S", "9 3400000000 60") == [(3.4, False)]
    assert look("S", "9 3900000000 160") == [(0.005, False)], "many short waits are not one long one"


def test_defunct_processes_by_parent(spawn):
    parent = spawn(sys.executable, "-c", "import os, time\nfor _ in range(3): os.fork() or os._exit(0)\ntime.sleep(60)")
    assert eventually(
        lambda: (parent.pid, 3) in [(p.pid, p.defunct) for p in CensusSource(Root(), Clock()).read().parents]
    )


def test_blocked_tasks_are_grouped_by_where_they_wait(tmp_path):
    files = {
        f"proc/5/task/{tid}/stat": stat_line(tid, "writer", state) for tid, state in ((5, "D"), (6, "D"), (7, "S"))
    }
    put(tmp_path, files | {f"proc/5/task/{tid}/wchan": "io_schedule" for tid in (5, 6, 7)})
    assert [line.split() for line in blocked_detail(Root(str(tmp_path))).lines] == [["2", "io_schedule", "writer"]]


def test_the_detail_of_a_task_is_not_that_of_its_successor():
    name, started = f"{os.getpid()}/{os.getpid()}", task_stat.of_process(Root(), os.getpid()).started
    assert sys.orig_argv[0] in thread_detail(Root(), Watch("task", name, started)).lines[0]
    assert thread_detail(Root(), Watch("task", name, started + 1)).problem == "the task has exited"


@pytest.mark.parametrize(
    ("flag", "advice"), [("--net", "--network=host"), ("--pid", "--pid=host"), ("--cgroup", "--cgroupns=host")]
)
def test_a_containers_namespace_names_the_missing_flag(needs, tmp_path, flag, advice):
    needs("root", "unshare")
    (tmp_path / "proc").mkdir()
    script = f"from zhtop.sources.root import Root; print(Root('{tmp_path}').namespace_problem('{flag[2:]}'))"
    command = [
        "unshare",
        "--fork",
        "--mount",
        flag,
        "sh",
        "-c",
        f'mount --bind /proc {tmp_path}/proc; "$0" -c "$1"',
        sys.executable,
        script,
    ]
    assert advice in subprocess.run(command, capture_output=True, text=True).stdout


def test_the_waits_of_a_task_that_took_a_kernel_threads_id_are_not_that_threads(tmp_path):
    root, clock = Root(str(tmp_path)), SteppedClock()
    put(tmp_path, {"proc/21/stat": stat_line(21, "ksoftirqd/0", flags=KERNEL_THREAD), "proc/21/schedstat": "1 1 1"})
    (census := CensusSource(root, clock)).read()
    waits = WaitSource(root, clock, census)
    for second in range(1, 4):
        clock.time += 1
        assert waits.read([1], set()).waits == []
        put(
            tmp_path,
            {"proc/21/stat": stat_line(21, "job", "R", started=999), "proc/21/schedstat": f"1 {second}000000000 2"},
        )


def test_a_schedstat_of_zeros_is_no_wait(tmp_path):
    root, clock = Root(str(tmp_path)), SteppedClock()
    stat = stat_line(21, "ksoftirqd/0", "R", flags=KERNEL_THREAD)
    put(tmp_path, {"proc/21/stat": stat, "proc/21/schedstat": "0 0 0\n"})
    (census := CensusSource(root, clock)).read()
    with pytest.raises(Unavailable, match="counts no waits"):
        WaitSource(root, clock, census).read([1], set())

import os
import sys

import pytest

from tests.support import AHEAD, eventually, json_lines, stat_line, zhtop

# Each as the kernel holds it, and as zhtop should show it.
NAMES = {
    b"a) R 1 (b": "a) R 1 (b",
    b"two\nlines": r"two\nlines",
    b"\xff\xfe": r"\xff\xfe",
    b"\x1b[2J": r"\x1b[2J",
    "\x9b2J".encode(): r"\x9b2J",
    b"[/b]": "[/b]",
    "漢字漢字".encode(): "漢字漢字",
}


def tasks(line):
    return [task for core in line["cpus"] for task in core["tasks"] or ()]


def assert_aligned(terminal):
    """The panes' right borders are all in the last column."""

    def borders():
        terminal.read()
        screen = terminal.screen
        rows = [(screen.buffer[y][0].data, screen.buffer[y][screen.columns - 1].data) for y in range(screen.lines)]
        return [right for left, right in rows if left in "│┃"]

    eventually(lambda: borders() and set(borders()) <= set("│┃╮╯┓┛"))


def assert_text(output):
    assert output.replace("\n", "").isprintable()


def assert_all_outputs_are_text(watching):
    watching.quit()
    assert_text(watching.raw.decode())
    assert not any(raw in watching.screen.output for raw in (b"\xff", "\x9b".encode(), b"\x1b[2J"))
    for command in (
        "check",
        "report",
        "report --format=html",
        "export --format=folded",
        f"compare {watching.recording}",
    ):
        assert_text(zhtop(*command.split(), watching.recording).stdout)


def test_odd_names_of_real_tasks(own_core, spawn, watch):
    spin = "import os, sys\nopen('/proc/self/comm', 'wb', 0).write(os.fsencode(sys.argv[1]))\nwhile True: pass"
    spinners = [spawn(*AHEAD, sys.executable, "-c", spin, os.fsdecode(name)) for name in NAMES]
    watching, seen = watch(interval=1), set()
    watching.line(lambda line: seen.update(task["comm"] for task in tasks(line)) or seen >= set(NAMES.values()))
    watching.screen.send("7HHH")
    watching.screen.shows("by threads", *NAMES.values())
    assert_aligned(watching.screen)
    for spinner in spinners:
        spinner.kill()
    assert_all_outputs_are_text(watching)


def test_odd_names_of_units_cgroups_and_nics(tree, watch):
    names = {os.fsdecode(name).replace("/", ""): shown.replace("/", "") for name, shown in NAMES.items()}
    tree.run_cores(range(2), hot=1).put({"sys/fs/cgroup/cgroup.stat": "nr_descendants 1\nnr_dying_descendants 0\n"})
    tree.put({f"sys/class/net/{name}/device/uevent": "DRIVER=ena" for name in names})
    watching = watch(tree)
    for name in names:
        (tree.path / f"sys/fs/cgroup/{name}.service").mkdir()
        (tree.path / f"sys/fs/cgroup/{name}").mkdir()
    line = watching.line(lambda line: len(line["memcg"]["makers"] or ()) == 2 * len(names))
    assert {nic["name"] for nic in line["nics"]} == set(names.values())
    units = [f"{shown}.service" for shown in names.values()]
    assert {maker["name"] for maker in line["memcg"]["makers"] if maker["kind"] == "unit"} == set(units)
    for key, texts in (("2", units), ("4", names.values())):
        watching.screen.send(key)
        watching.screen.shows(*texts)
        assert_aligned(watching.screen)
    assert_all_outputs_are_text(watching)


def test_hidden_tasks_leave_the_core_unexplained(tree, watch):
    watching = watch(tree.run_cores(range(4), hot=2))
    assert watching.line(lambda line: line["cpus"][2]["tasks"] == [])["cpus"][2]["system"] == 100
    watching.screen.shows("hottest cpu2 100%", "% of the core is unexplained")
    watching.quit()


def run_task(tree, pid, identity):
    """`identity` holds the name, the start time and whether it uses the CPU."""

    def stat(ticks):
        comm, started, busy = identity
        return {f"proc/{pid}/stat": stat_line(pid, comm, "R", system=ticks if busy else 10**9, started=started, cpu=1)}

    return tree.keep(stat)


def test_a_reused_id_gets_none_of_the_old_tasks_time(tree, watch):
    identity = ["old", 100, True]
    run_task(tree.run_cores(range(2), hot=1), 7, identity).put({"proc/8/stat": "", "proc/9/task/9/stat": "9 (cut"})
    watching = watch(tree)
    watching.line(lambda line: [task["comm"] for task in tasks(line)] == ["old"])
    watching.screen.send("\r")
    watching.screen.shows("threads on cpu1", "old")
    watching.screen.send("\r")
    watching.screen.shows("[old]")
    identity[:] = ["new", 900, False]
    watching.screen.shows("the task has exited")
    watching.quit()
    assert "new" not in [
        task["comm"] for line in watching.lines + json_lines(watching.recording) for task in tasks(line)
    ]


def test_real_tasks_that_exit_at_once(own_core, spawn, watch):
    spawn(*AHEAD, "sh", "-c", "while :; do /bin/true; done")
    watching = watch()
    for _ in range(8):
        watching.line(lambda line: "true" in [task["comm"] for task in tasks(line)])
    watching.screen.send("7HHH")
    watching.screen.shows("by threads", "true")
    watching.quit()
    assert max(task["tid"] for line in watching.lines for task in tasks(line)) < 1 << 23


def test_a_command_line_that_never_returns(tree, watch):
    run_task(tree.run_cores(range(2), hot=1), 7, ["stuck", 100, True])
    os.mkfifo(tree.path / "proc/7/cmdline")
    watching = watch(tree)
    watching.screen.shows("stuck")
    watching.screen.send("\r")
    watching.screen.shows("kernel stacks", "stuck")
    watching.screen.send("\r")
    clock = watching.screen.shows("a read has not returned").splitlines()[0]
    eventually(lambda: watching.screen.read().splitlines()[0] != clock)
    watching.quit()


@pytest.mark.parametrize(
    ("path", "source"),
    [("proc/7/stat", "census"), ("sys/fs/cgroup/cgroup.stat", "memcg"), ("proc/net/dev", "nics")],
)
def test_any_other_read_that_never_returns(tree, watch, path, source):
    (tree.path / path).parent.mkdir(parents=True)
    os.mkfifo(tree.path / path)
    watching = watch(tree.run_cores(range(2), hot=1))
    watching.line(lambda line: line["unavailable"].get(source, "").startswith("late") and line["cpus"][1]["system"])
    watching.screen.send("6")
    watching.screen.shows("late: no answer for")
    watching.quit()


def test_blocked_tasks_behind_a_read_that_never_returns(tree):
    tree.run_cores(range(2), hot=None).put({"proc/7/comm": "stuck"})
    os.mkfifo(tree.path / "proc/7/stat")
    last = json_lines("--root", tree, "--blocked", "-n", "2", "-d", "0.1")[-1]
    assert (last["blocked"], last["unavailable"]["blocked"][:4]) == (None, "late")


def test_the_screen_says_when_no_sample_comes(tree, watch):
    watching = watch(tree.put({"proc/stat": "cpu0 0 0 0 0 0 0 0 0\n"}))
    os.mkfifo(tree.path / "fifo")
    (tree.path / "fifo").replace(tree.path / "proc/stat")
    watching.screen.shows("no new sample for")
    watching.quit()


def test_compare_keeps_its_columns_with_wide_names(tree, tmp_path):
    for name in ("漢字漢字", "abcdefgh"):
        tree.put({"etc/os-release": f'PRETTY_NAME="{name}"', "etc/hostname": name})
        zhtop("record", tmp_path / name, "--root", tree, "--duration=0.1", "-d", "0.1")
    titles, image = (
        zhtop("compare", tmp_path / "漢字漢字", tmp_path / "abcdefgh").stdout.replace("漢字", "wide").splitlines()
    )
    assert titles.index("B: ") == image.index("abcdefgh")

import os
import threading
import time

import pytest

from tests.support import SteppedClock, eventually, inotify_watches, put
from zhtop.model.profile import Owner
from zhtop.sources.clock import Clock
from zhtop.sources.memcgs.source import MemcgSource
from zhtop.sources.owners import Owners
from zhtop.sources.root import Root, Unavailable
from zhtop.sources.tasks.limits import LimitSource

ID = "ab" * 32


def source(tree, emit=lambda event: None, clock=None):
    root = Root(str(tree))
    return MemcgSource(root, clock or Clock(), Owners(root), emit)


@pytest.fixture
def v1(capture):
    tree = capture("6.1-v1-4")
    for directory in (tree / "cmd/memcg-dirs.txt").read_text().split():
        (tree / directory[1:]).mkdir(parents=True)
    return put(tree, {"sys/fs/cgroup/memory/release_agent": "", "proc/cgroups": "memory\t10\t2070\t1\n"})


def test_hybrid_counts_come_from_the_hierarchy_with_memory(v1):
    put(v1, {"sys/fs/cgroup/unified/cgroup.stat": "nr_descendants 14\nnr_dying_descendants 0\n"})
    reading = source(v1).read(0)
    assert (reading.live, reading.dying, reading.estimate) == (16, 2054, "")


def test_co_mounted_controllers(tmp_path):
    files = {
        "proc/self/mountinfo": "1 0 0:1 / /cg/cpu,memory rw - cgroup cgroup rw,cpu,memory\n",
        "proc/cgroups": "memory\t3\t7\t1\n",
        "cg/cpu,memory/release_agent": "",
    }
    assert source(put(tmp_path, files)).read(0).dying == 6


def test_v2_counts_and_parents(capture):
    reading = source(capture("6.12-v2-8")).read(0)
    assert (reading.live, reading.dying, reading.estimate) == (17, 2034, "")
    assert reading.parents[0][0] == "/docker"


def test_v2_before_6_12_is_marked_as_an_estimate(capture):
    reading = source(capture("6.1-v2-4")).read(0)
    assert reading.dying > 2000
    assert "any controller" in reading.estimate


def test_a_v1_boot_whose_memory_controller_is_on_v2_or_nowhere(capture):
    tree = capture("6.12-v1-2")
    assert source(tree).read(0).method == "cgroup v2: nr_dying_subsys_memory"
    put(tree, {"sys/fs/cgroup/unified/cgroup.controllers": "\n"})
    with pytest.raises(Unavailable, match="memory controller"):
        source(tree).read(0)


@pytest.mark.parametrize("row", ["", "memory\t10\t1\t0\n"])
def test_no_enabled_memory_row_is_unknown(v1, row):
    with pytest.raises(Unavailable, match="no enabled memory"):
        source(put(v1, {"proc/cgroups": row})).read(0)


def test_a_cgroup_namespace_is_unknown(v1, capture):
    (v1 / "sys/fs/cgroup/memory/release_agent").unlink()
    for tree in (v1, put(capture("6.12-v2-8"), {"sys/fs/cgroup/cgroup.type": "domain"})):
        with pytest.raises(Unavailable, match="--cgroupns=host"):
            source(tree).read(0)


def test_a_container_that_lives_between_two_readings_is_named(v1):
    memcgs, config = source(v1, clock=(clock := SteppedClock())), f"var/lib/docker/containers/{ID}/config.v2.json"
    put(v1, {config: '{"Name": "/ecs-agent"}'})
    memcgs.read(0)
    until = clock.time + 0.05

    def container():
        try:
            (v1 / f"sys/fs/cgroup/memory/docker/{ID}").mkdir()
            eventually(lambda: memcgs._changes)
            (v1 / config).unlink()
            (v1 / f"sys/fs/cgroup/memory/docker/{ID}").rmdir()
        finally:
            clock.time = until  # the reading lasts until now

    (thread := threading.Thread(target=container)).start()
    changes = memcgs.read(until).changes
    thread.join()
    assert [(change.owner, change.removed) for change in changes] == [
        (Owner("container", "ecs-agent"), r) for r in (False, True)
    ]


def test_leaked_directories_are_live_and_within_the_watch_budget(v1):
    memcgs, before = source(v1), inotify_watches()
    memcgs.read(0)
    for number in range(3000):
        (v1 / f"sys/fs/cgroup/memory/docker/{number}").mkdir()
    put(v1, {"proc/cgroups": "memory\t10\t3016\t1\n"})
    reading = memcgs.read(time.time() + 1)
    assert (reading.live, reading.dying) == (3016, 0)
    assert 0 < inotify_watches() - before <= 2000
    for number in range(3000):
        (v1 / f"sys/fs/cgroup/memory/docker/{number}").rmdir()
    assert memcgs.read(time.time() + 1).live == 16
    assert inotify_watches() - before <= 16


def test_weight_throttling_and_the_tightest_pid_limit(capture):
    pod = "sys/fs/cgroup/kubepods/pod"
    files = {"sys/fs/cgroup/kubepods/cpu.weight": "3750", f"{pod}/pids.max": "100", f"{pod}/pids.current": "95"}
    tree = put(
        capture("6.12-v2-8"),
        files
        | {
            f"{pod}/c/pids.max": "max",
            f"{pod}/c/cpu.max": "5000 100000",
            f"{pod}/c/cpu.stat": "nr_periods 10\nnr_throttled 1\n",
        },
    )
    limits, asked = LimitSource(Root(str(tree)), Clock()), {Owner("pod", "a/b"): {"": "/kubepods/pod/c"}}
    assert limits.read(asked).groups[0].throttled_percent is None
    put(tree, {f"{pod}/c/cpu.stat": "nr_periods 60\nnr_throttled 26\n"})
    (group,) = limits.read(asked).groups
    assert (group.weight, group.throttled_percent, group.pids, group.pids_max) == (3750, 50, 95, 100)


@pytest.mark.parametrize(("quota", "dying", "percent"), [("max", 0, 0), ("5000", 900, None)])
def test_cpu_stat_is_not_read_where_that_would_flush_many_memcgs(capture, quota, dying, percent):
    pods = "sys/fs/cgroup/kubepods"
    files = {f"{pods}/cpu.max": f"{quota} 100000", f"{pods}/cgroup.stat": f"nr_dying_descendants {dying}\n"}
    tree = put(capture("6.12-v2-8"), files)
    limits = LimitSource(Root(str(tree)), Clock())
    for periods in (10, 20):
        put(tree, {f"{pods}/cpu.stat": f"nr_periods {periods}\nnr_throttled {periods}\n"})
        (group,) = limits.read({Owner("pod", "a/b"): {"": "/kubepods"}}).groups
    assert group.throttled_percent == percent


def test_cgroups_that_cannot_be_listed_are_not_taken_for_dying_and_leak_no_descriptor(v1, monkeypatch):
    (v1 / "sys/fs/cgroup/memory/private/inside").mkdir(parents=True)
    memcgs, scandir = source(v1), os.scandir

    def refuse(path):  # root may list anything
        if path.endswith("private"):
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refuse)
        descriptors = []
        for _ in range(3):
            with pytest.raises(Unavailable, match="private: Permission denied; run as root"):
                memcgs.read(0)
            descriptors.append(len(os.listdir("/proc/self/fd")))
        assert len(set(descriptors)) == 1
    assert memcgs.read(0).live == 18

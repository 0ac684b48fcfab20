"""Counts live and dying memory cgroups from the kernel's stored counters, which are cheap to read."""

import re
from typing import NamedTuple

from zhtop.sources.cgroup_mounts import Mount, find_mounts, is_real_root, mounts_of
from zhtop.sources.root import Root, Unavailable

_MEMORY_ROW = re.compile(rb"^memory\s+(\d+)\s+(\d{1,12})\s+(\d+)", re.MULTILINE)
_STAT_ROW = re.compile(rb"^(\w+) (\d{1,12})$", re.MULTILINE)


class Counts(NamedTuple):
    live: int
    dying: int
    method: str
    estimate: str = ""


def parse_flat_keyed(raw: bytes) -> dict[bytes, int]:
    return {key: int(value) for key, value in _STAT_ROW.findall(raw)}


def counts_v1(proc_cgroups: bytes, directories: int) -> Counts:
    row = _MEMORY_ROW.search(proc_cgroups)
    if not row or row[1] == b"0" or row[3] == b"0":
        raise Unavailable("/proc/cgroups has no enabled memory controller")
    return Counts(directories, max(int(row[2]) - directories, 0), "v1")


def counts_v2(cgroup_stat: bytes) -> Counts:
    stat = parse_flat_keyed(cgroup_stat)
    if b"nr_dying_subsys_memory" in stat and b"nr_subsys_memory" in stat:
        return Counts(stat[b"nr_subsys_memory"], stat[b"nr_dying_subsys_memory"], "v2")
    if b"nr_dying_descendants" in stat and b"nr_descendants" in stat:
        estimate = "this kernel counts cgroups of any controller, not only memcgs"
        return Counts(stat[b"nr_descendants"] + 1, stat[b"nr_dying_descendants"], "v2-any", estimate)
    raise Unavailable("cgroup.stat has no count of dying cgroups")


def memory_mount(root: Root) -> Mount:
    candidates = mounts_of("memory", find_mounts(root))
    if not candidates:
        raise Unavailable("no cgroup file system is mounted at /sys/fs/cgroup")
    mount = next((mount for mount in candidates if is_real_root(root, mount)), None)
    if mount is None:
        raise Unavailable(
            "the root cgroup is not visible; use --cgroupns=host, or mount the host's /sys and pass --root"
        )
    if mount.version == 2:
        controllers = f"{mount.path}/cgroup.controllers"
        if root.exists(controllers):
            enabled = b"memory" in root.read(controllers).split()
        else:  # left out of a copied tree; the v2 mount of a hybrid host says nothing about memcgs
            enabled = not mount.path.endswith("/unified")
        if not enabled:
            raise Unavailable("no mounted cgroup hierarchy has the memory controller")
    return mount

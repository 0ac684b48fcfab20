"""Where the cgroup hierarchies are mounted."""

import re
from typing import NamedTuple

from zhtop.sources.root import Root

_STANDARD = "/sys/fs/cgroup"


class Mount(NamedTuple):
    path: str  # below the Root
    version: int
    controllers: frozenset[str]  # of a v1 mount
    subtree: bool = False


def parse_mountinfo(raw: bytes) -> list[Mount]:
    mounts = []
    for line in raw.decode(errors="surrogateescape").split("\n"):
        left, _, right = line.partition(" - ")
        where = left.split(" ")
        what = right.split(" ")
        if len(where) > 4 and len(what) > 2 and what[0] in ("cgroup", "cgroup2"):
            path = re.sub(r"\\([0-3][0-7]{2})", lambda match: chr(int(match[1], 8)), where[4])
            # From inside a cgroup namespace the real root shows as "/../..".
            subtree = bool(where[3].replace("/..", "").strip("/"))
            version = 2 if what[0] == "cgroup2" else 1
            mounts.append(Mount(path, version, frozenset(what[2].split(",") if version == 1 else ()), subtree))
    return mounts


def find_mounts(root: Root) -> list[Mount]:
    # Through a mounted host, "self" is still zhtop, or nobody if zhtop's PID namespace is another.
    raw = Root().optional("/proc/self/mountinfo") if root.live else root.optional("/proc/self/mountinfo")
    mounts = parse_mountinfo(raw)
    if root.live:
        inside = [mount for mount in mounts if mount.path.startswith(root.prefix + "/")]
        return [mount._replace(path=mount.path.removeprefix(root.prefix)) for mount in inside]
    if raw:
        return mounts
    if root.exists(f"{_STANDARD}/cgroup.stat"):
        return [Mount(_STANDARD, 2, frozenset())]
    return [Mount(f"{_STANDARD}/{name}", 1, frozenset(name.split(","))) for name in root.listdir(_STANDARD)]


def mounts_of(controller: str, mounts: list[Mount]) -> list[Mount]:
    """The v1 mounts that have the controller, or else the v2 ones."""
    return [mount for mount in mounts if controller in mount.controllers] or [m for m in mounts if m.version == 2]


def is_real_root(root: Root, mount: Mount) -> bool:
    if mount.subtree:
        return False
    if mount.version == 1:
        return any(root.exists(f"{mount.path}/{name}") for name in ("release_agent", "cgroup.sane_behavior"))
    return not any(root.exists(f"{mount.path}/{name}") for name in ("cgroup.type", "cgroup.events"))

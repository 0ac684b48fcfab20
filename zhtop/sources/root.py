"""Where the host's files are: this machine, a host mounted into a container, or a copied tree."""

import ctypes
import os
from collections.abc import Iterator
from contextlib import contextmanager

from zhtop.model.text import clean, decode

libc = ctypes.CDLL(None, use_errno=True)

_PROC_SUPER_MAGIC = 0x9FA0
# The kernel gives its first namespaces these fixed inode numbers.
_HOST_NAMESPACES = {"pid": 0xEFFFFFFC, "cgroup": 0xEFFFFFFB}
_FLAGS = {
    "pid": "--pid=host (hostPID: true)",
    "net": "--network=host (hostNetwork: true)",
    "cgroup": "--cgroupns=host (a privileged pod)",
}


class Unavailable(Exception):
    """A source cannot answer. The message says why, and what would fix it."""


def _is_procfs(path: str) -> bool:
    statfs = (ctypes.c_long * 32)()
    return bool(libc.statfs(os.fsencode(path), statfs) == 0 and statfs[0] == _PROC_SUPER_MAGIC)


def _read_all(fd: int) -> bytes:
    chunks = []
    while chunk := os.read(fd, 1 << 16):
        chunks.append(chunk)
    return b"".join(chunks)


def parse_integer(raw: bytes) -> int | None:
    digits = raw.strip()
    return int(digits) if digits.isdigit() and len(digits) < 20 else None


def explain(error: OSError | Unavailable) -> str:
    if isinstance(error, Unavailable):
        return str(error)
    advice = "; run as root" if isinstance(error, PermissionError) else ""
    where = f" {clean(os.fsdecode(error.filename))}" if error.filename else ""
    return f"cannot read{where}: {error.strerror or error}{advice}"


class Root:
    def __init__(self, directory: str = "/") -> None:
        self.prefix = os.path.realpath(directory).rstrip("/")
        self.live = _is_procfs(self.path("/proc"))
        self._kept: dict[str, int] = {}

    def path(self, path: str) -> str:
        return self.prefix + path

    def read(self, path: str) -> bytes:
        fd = os.open(self.prefix + path, os.O_RDONLY)
        try:
            return _read_all(fd)
        finally:
            os.close(fd)

    def reread(self, path: str) -> bytes:
        """Reads a kernel file that is wanted every tick, through a descriptor that stays open."""
        if not self.live:
            return self.read(path)
        if path not in self._kept:
            self._kept[path] = os.open(self.prefix + path, os.O_RDONLY)
        os.lseek(self._kept[path], 0, os.SEEK_SET)
        return _read_all(self._kept[path])

    def optional(self, path: str) -> bytes:
        """For files that come and go, or that only some kernels have."""
        try:
            return self.read(path)
        except OSError:
            return b""

    def text(self, path: str) -> str:
        return decode(self.optional(path).strip())

    def integer(self, path: str) -> int | None:
        return parse_integer(self.optional(path))

    def listdir(self, path: str) -> list[str]:
        try:
            return os.listdir(self.prefix + path)
        except OSError:
            return []

    def exists(self, path: str) -> bool:
        return os.path.exists(self.prefix + path)

    def link_name(self, path: str) -> str:
        full = self.prefix + path
        return clean(os.path.basename(os.readlink(full))) if os.path.islink(full) else ""

    def pids(self) -> list[int]:
        return sorted(int(name) for name in self.listdir("/proc") if name.isdecimal())

    def all_pids(self) -> list[int]:
        """For counts of the whole host, which must not pass off one user's processes as all of them."""
        if not self.prefix:
            self.require_host_namespace("pid")
        if self.live and not self.optional("/proc/1/stat"):
            raise Unavailable("other users' processes are hidden (hidepid); run as root")
        if not (pids := self.pids()):
            raise Unavailable("/proc lists no process")
        return pids

    def require_live(self, what: str) -> None:
        if not self.live:
            raise Unavailable(f"a copied tree has no {what}")

    def namespace_problem(self, kind: str) -> str:
        """Says so if zhtop would see a container's namespace in place of the host's."""
        try:
            if not self.live or (kind == "net" and not self.prefix):  # as under `ip netns exec`, which is meant
                return ""
            if kind == "net":  # has no fixed number, but each namespace has its own /proc/net files
                ours = os.stat("/proc/self/net/dev").st_ino == os.stat(self.path("/proc/1/net/dev")).st_ino
            else:
                ours = os.stat(f"/proc/self/ns/{kind}").st_ino == _HOST_NAMESPACES[kind]
        except OSError:  # hidepid, or a kernel without this kind of namespace
            return ""
        return "" if ours else f"zhtop is in a container's {kind} namespace; start it with {_FLAGS[kind]}"

    def require_host_namespace(self, kind: str) -> None:
        if problem := self.namespace_problem(kind):
            raise Unavailable(problem)

    def close(self) -> None:
        while self._kept:
            os.close(self._kept.popitem()[1])


@contextmanager
def parsing(name: str) -> Iterator[None]:
    """Turns a parser's failure on a malformed file into a reason that can be shown."""
    try:
        yield
    except (ValueError, IndexError, KeyError) as error:
        raise Unavailable(f"{name} is not in the kernel's format") from error

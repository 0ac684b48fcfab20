"""One core's perf event and the ring buffer that the kernel writes its records into."""

import ctypes
import errno
import mmap
import os
import struct
import time

from zhtop.sources.root import Unavailable, libc

_SYSCALLS = {"x86_64": 298, "aarch64": 241}
_SOFTWARE = 1
_CPU_CLOCK = 0
_DUMMY = 9
_TID = 0x2
_TIME = 0x4
_CALLCHAIN = 0x20
_CGROUP_ID = 0x200000
_COMM = 1 << 9
_TASK = 1 << 13
_WATERMARK = 1 << 14
_SAMPLE_ID_ALL = 1 << 18
_NO_USER_CHAIN = 1 << 22
_USE_CLOCK = 1 << 25
_CGROUP_RECORDS = 1 << 32
_CLOSE_ON_EXEC = 8
_HEAD = 1024 // 8
_TAIL = 1032 // 8

# Ten seconds of samples at 49 Hz with stacks 28 frames deep.
SAMPLE_BYTES = 128 * 1024
# Forks and renames have a ring of their own, so that a fork storm cannot push out samples.
SIDEBAND_BYTES = 32 * 1024


_MAP_FAILED = ctypes.c_void_p(-1).value
_mmap = libc.mmap
_mmap.restype = ctypes.c_void_p
_mmap.argtypes = (ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_long)


def _last_error() -> OSError:
    return OSError(code := ctypes.get_errno(), os.strerror(code))


def _open_event(cpu: int, config: int, period: int, fields: int, flags: int, size: int) -> int:
    machine = os.uname().machine
    if machine not in _SYSCALLS:
        raise Unavailable(f"sampling is not supported on {machine}")
    attr = ctypes.create_string_buffer(128)
    flags |= _WATERMARK | _USE_CLOCK
    struct.pack_into("=IIQQQQQI", attr, 0, _SOFTWARE, len(attr), config, period, fields, 0, flags, size)
    struct.pack_into("=i", attr, 92, time.CLOCK_MONOTONIC)
    arguments = map(ctypes.c_long, (-1, cpu, -1, _CLOSE_ON_EXEC))
    fd = int(libc.syscall(ctypes.c_long(_SYSCALLS[machine]), attr, *arguments))
    if fd < 0:
        raise _last_error()
    return fd


class Ring:
    """Mapped through libc: Python's mmap keeps a descriptor, and 1,024 cores would need twice the usual limit."""

    def __init__(self, cpu: int, config: int, period: int, fields: int, flags: int, size: int) -> None:
        self._size = max(size, mmap.PAGESIZE)
        fd = _open_event(cpu, config, period, fields, flags, self._size)
        length = mmap.PAGESIZE + self._size
        try:
            self._address = _mmap(None, length, mmap.PROT_READ | mmap.PROT_WRITE, mmap.MAP_SHARED, fd, 0)
            if self._address == _MAP_FAILED:
                raise _last_error()
        finally:
            os.close(fd)  # the map keeps the event alive
        self._map = memoryview((ctypes.c_char * length).from_address(self._address)).cast("B")
        self._control = self._map.cast("Q")

    def drain(self) -> bytes:
        head, tail = self._control[_HEAD], self._control[_TAIL]
        if head == tail:
            return b""
        start = mmap.PAGESIZE + tail % self._size
        data = bytes(self._map[start : start + head - tail])
        if wrapped := head - tail - len(data):
            data += self._map[mmap.PAGESIZE : mmap.PAGESIZE + wrapped]
        self._control[_TAIL] = head
        return data

    def close(self) -> None:
        length = len(self._map)
        self._control.release()  # so that a late drain raises, and does not touch unmapped memory
        self._map.release()
        libc.munmap(ctypes.c_void_p(self._address), ctypes.c_size_t(length))


class PerfEvents:
    """Opens rings. Idle time is sampled too, since softirqs run there."""

    def __init__(self) -> None:
        self.cgroup_ids = True

    def samples(self, cpu: int, hz: int) -> Ring:
        fields = _TID | _TIME | _CALLCHAIN | (_CGROUP_ID if self.cgroup_ids else 0)
        try:
            return Ring(cpu, _CPU_CLOCK, 10**9 // hz, fields, _NO_USER_CHAIN, SAMPLE_BYTES)
        except OSError as error:
            if error.errno != errno.EINVAL or not self.cgroup_ids:
                raise
        older = PerfEvents()  # cgroup ids came with Linux 5.7
        older.cgroup_ids = False
        ring = older.samples(cpu, hz)
        self.cgroup_ids = False
        return ring

    def sideband(self, cpu: int) -> Ring:
        flags = _COMM | _TASK | _SAMPLE_ID_ALL | (_CGROUP_RECORDS if self.cgroup_ids else 0)
        return Ring(cpu, _DUMMY, 0, _TIME, flags, SIDEBAND_BYTES)

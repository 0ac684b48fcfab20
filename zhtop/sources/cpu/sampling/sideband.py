"""The perf records that tell of forks, renames and new cgroups. They name tasks that are already gone."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from zhtop.model.text import decode

_LOST = 2
_COMM = 3
_FORK = 7
_CGROUP = 19
_HEADER = struct.Struct("=IHH")
_IDS = struct.Struct("=IIII")


class Fork(NamedTuple):
    time: int
    tid: int
    parent_pid: int
    parent_tid: int


class Rename(NamedTuple):
    time: int
    tid: int
    comm: str


class NewCgroup(NamedTuple):
    time: int
    id: int
    path: str


class Lost(NamedTuple):
    time: int
    records: int


SidebandRecord = Fork | Rename | NewCgroup | Lost


def parse(data: bytes) -> Iterator[SidebandRecord]:
    at = 0
    while at + _HEADER.size <= len(data):
        kind, _, size = _HEADER.unpack_from(data, at)
        record = data[at + _HEADER.size : at + size]
        at += size
        if size < _HEADER.size or at > len(data):
            yield Lost(0, 1)
            return
        if len(record) < 24 or kind not in (_LOST, _COMM, _FORK, _CGROUP):
            continue
        time = int.from_bytes(record[-8:], "little")
        if kind == _FORK:
            _, parent_pid, tid, parent_tid = _IDS.unpack_from(record)
            yield Fork(time, tid, parent_pid, parent_tid)
        elif kind == _COMM:
            yield Rename(time, _IDS.unpack_from(record)[1], decode(record[8:-8].partition(b"\0")[0]))
        elif kind == _CGROUP:
            path = record[8:-8].partition(b"\0")[0].decode(errors="surrogateescape")
            yield NewCgroup(time, int.from_bytes(record[:8], "little"), path)
        else:
            yield Lost(time, int.from_bytes(record[8:16], "little"))

"""What all records share.

Records are stored as msgpack arrays, so the order of their fields is the recording format:
add a field at the end with a default, and never move or remove one. by_name.py is for those that grow often.
The bounds below are checked when a recording is read.
"""

from typing import Annotated

from msgspec import Meta, Struct

MAX_CPUS = 8192

Count = Annotated[int, Meta(ge=0)]
Cpu = Annotated[int, Meta(ge=0, lt=MAX_CPUS)]
Seconds = Annotated[float, Meta(ge=0, le=1e10)]
Percent = Annotated[float, Meta(ge=0, le=100)]
# Steady time: the wall clock at start plus monotonic time since. Sample.skew leads back to the wall clock.
Time = Annotated[float, Meta(ge=-1e10, le=1e10)]
PerCpu = Annotated[list[Count], Meta(max_length=MAX_CPUS)]


class Record(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    pass


class UserError(Exception):
    """A fault in what the user asked for, shown as one line with no traceback."""


def describe(error: UserError | OSError) -> str:
    if isinstance(error, UserError):
        return str(error)
    return (f"{error.filename}: " if error.filename else "") + (error.strerror or str(error))

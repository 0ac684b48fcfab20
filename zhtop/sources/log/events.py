"""Turns kernel log lines into events. One reset is one event, however many lines the driver printed."""

import re
from collections.abc import Callable
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from zhtop.model.base import MAX_CPUS
from zhtop.model.events import Event
from zhtop.sources.log.patterns import HOST_FORMS, NIC_FORMS, OOM_VICTIM, STARVED, Form

# "driver bus-id: " or "driver bus-id ifname: ". Forms match from the start, so a task's name cannot pose as one.
_DEVICE = re.compile(r"[\w-]+ (\S+?)(?: (\S+))?: ")
_SAME_STALL = 1.0
_CAUSE_LASTS = 15.0
_RESET_LASTS = 120.0
# What the driver prints when its first try at an admin command timed out because of another fault.
_CONSEQUENCES = ("admin_to",)


@cache
def _compiled(forms: tuple[Form, ...]) -> list[tuple[Form, re.Pattern[str]]]:
    return [(form, re.compile(form.pattern)) for form in forms]


@cache
def _any_form() -> re.Pattern[str]:
    """Nearly all lines match nothing, and this finds that out in one call."""
    forms = "|".join(form.pattern for form in (*HOST_FORMS, *NIC_FORMS))
    return re.compile(re.sub(r"\(\?P<\w+>", "(?:", f"(?:{_DEVICE.pattern})?(?:{forms})"))


def _match(forms: tuple[Form, ...], text: str) -> tuple[Form, dict[str, str]] | None:
    for form, pattern in _compiled(forms):
        if match := pattern.match(text):
            return form, {name: value[:80] for name, value in match.groupdict().items() if value}
    return None


def _event(time: float, kind: str, subject: str, reason: str, fields: dict[str, str]) -> Event:
    numbers = {name: int(fields[name][:10]) for name in ("us", "ms", "s", "cpu", "q") if name in fields}
    lasted = [numbers[name] / scale for name, scale in (("us", 1e6), ("ms", 1e3), ("s", 1)) if name in numbers]
    cpu = numbers["cpu"] if numbers.get("cpu", MAX_CPUS) < MAX_CPUS else None
    return Event(time, kind, subject, cpu, numbers.get("q"), reason, lasted[0] if lasted else None)


def _merge(old: Event, new: Event) -> Event:
    keep_reason = old.reason == STARVED or not new.reason or (old.reason and new.reason in _CONSEQUENCES)
    return replace(
        old,
        time=new.time,
        reason=old.reason if keep_reason else new.reason,
        cpu=old.cpu if new.cpu is None else new.cpu,
        queue=old.queue if new.queue is None else new.queue,
        seconds=old.seconds if new.seconds is None else new.seconds,
    )


class _NicState(Struct):
    name: str
    cause: Event | None = None
    reset_began: float | None = None


class LogInterpreter:
    def __init__(self, nic_named: Callable[[str], str | None]) -> None:
        self._nic_named = nic_named
        self._nics: dict[str, _NicState] = {}
        self._events: list[Event] = []
        self._stalls: dict[tuple[str, int | None], int] = {}  # the index of each queue's event in this batch

    def take(self) -> list[Event]:
        events = self._events
        self._events = []
        self._stalls = {}
        return events

    def feed(self, time: float, text: str) -> None:
        if not _any_form().match(text):
            return
        if found := _match(HOST_FORMS, text):
            self._host_line(time, *found)
        elif (device := _DEVICE.match(text)) and (found := _match(NIC_FORMS, text[device.end() :])):
            self._nic_line(time, self._state(device[1], device[2]), *found)
        elif text.startswith("NETDEV WATCHDOG") and (found := _match(NIC_FORMS, text)) and "who" in found[1]:
            self._nic_line(time, self._state("", found[1]["who"]), *found)

    def _host_line(self, time: float, form: Form, fields: dict[str, str]) -> None:
        event = _event(time, form.kind, fields.get("who", ""), fields.get("why", form.reason), fields)
        if form.kind != OOM_VICTIM:
            self._events.append(event)
        elif self._events and self._events[-1].kind == "oom_kill":
            self._events[-1] = replace(self._events[-1], subject=event.subject)

    def _state(self, bus_id: str, name: str | None) -> _NicState:
        if len(self._nics) > 256:
            self._nics.clear()
        state = self._nics.get(bus_id) or next((s for s in self._nics.values() if s.name == name), None)
        state = state or _NicState(self._nic_named(bus_id) or bus_id)
        state.name = name or state.name
        self._nics[bus_id or state.name] = state
        return state

    def _nic_line(self, time: float, state: _NicState, form: Form, fields: dict[str, str]) -> None:
        reason = STARVED if fields.get("napi") == "1" else form.reason
        line = _event(time, "nic_stall", state.name, reason, fields)
        cause = state.cause if state.cause and time - state.cause.time < _CAUSE_LASTS else None
        resetting = state.reset_began is not None and time - state.reset_began < _RESET_LASTS
        if form.kind in ("stall", "cause"):
            same = cause and (time - cause.time < _SAME_STALL or reason in ("", "missing_tx_cmpl"))
            same = same and cause and line.queue in (None, cause.queue if cause.queue is not None else line.queue)
            state.cause = _merge(cause, line) if cause and same else line
            self._stall(state.cause, new=form.kind == "stall")
        elif form.kind == "failed":
            self._events.append(Event(time, "nic_reset_failed", state.name))
        elif form.kind == "end" and resetting:
            state.reset_began = state.cause = None
        else:  # the start of a reset, or the end of one whose start was pushed out of the log
            self._events.append(replace(cause or line, time=time, kind="nic_reset", subject=state.name))
            state.reset_began = time if form.kind == "begin" else None
            state.cause = None
            self._stalls = {key: index for key, index in self._stalls.items() if key[0] != state.name}

    def _stall(self, stall: Event, new: bool) -> None:
        index = self._stalls.get((stall.subject, stall.queue))
        if index is not None and stall.time - self._events[index].time < _SAME_STALL:
            self._events[index] = replace(stall, time=self._events[index].time)
        elif new:
            self._stalls[stall.subject, stall.queue] = len(self._events)
            self._events.append(stall)

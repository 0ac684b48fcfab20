"""Watches systemd's services for restarts and failures."""

import time
from collections.abc import Callable
from typing import Any

from zhtop.model.events import Event
from zhtop.model.loops import Units
from zhtop.model.text import clean
from zhtop.sources.clock import Clock
from zhtop.sources.loops.service import Service
from zhtop.sources.root import Root, Unavailable
lazy from zhtop.sources.loops.bus import SystemdBus, unit_name

SOCKET = "/run/dbus/system_bus_socket"
_EXIT_PROPERTIES = ("Result", "ExecMainCode", "ExecMainStatus")
# Past this many signals in one read, asking now and then is cheaper than listening.
_STORM_SIGNALS = 400
_STORM_SECONDS = 60.0
_STORM_POLL = 10.0
_SHOWN = 256


class UnitSource:
    def __init__(self, root: Root, clock: Clock, emit: Callable[[Event], None], socket_path: str = SOCKET) -> None:
        self._root = root
        self._clock = clock
        self._emit = emit
        self._socket_path = socket_path
        self._bus: SystemdBus | None = None
        self._services: dict[str, Service] = {}
        self._units = Units((), 0)
        self._failing: dict[str, Event] = {}
        self._changed = False
        self._listening = False
        self._storm_until = self._poll_at = 0.0
        self.running: tuple[str, ...] = ()
        self.problem = ""

    def read(self) -> Units:
        try:
            self._refresh()
        except (OSError, Unavailable) as error:
            self.close()
            if isinstance(error, Unavailable):
                raise
            raise Unavailable(f"lost the system bus ({error.strerror or 'no answer'}); reconnecting") from error
        # A looping unit passes through "failed" on its way to each restart.
        while self._failing:
            name, event = self._failing.popitem()
            if (service := self._services.get(name)) and service.active == "failed" == service.sub:
                self._emit(event)
        if self._changed:
            self._changed = False
            services = self._services.values()
            troubled = sorted((s for s in services if s.troubled), key=lambda s: (-(s.restarts or 0), s.name))
            self._units = Units(tuple(service.unit() for service in troubled[:_SHOWN]), len(services))
            self.running = tuple(sorted(clean(s.name) for s in services if s.active in ("active", "activating")))
        return self._units

    def _refresh(self) -> None:
        storm = time.monotonic() < self._storm_until
        self.problem = f"units change too fast to follow; polling every {_STORM_POLL:.0f} s" if storm else ""
        bus = self._bus = self._bus or self._connect()
        if storm:
            if time.monotonic() >= self._poll_at:
                self._list(bus, storm=True)
                self._poll_at = time.monotonic() + _STORM_POLL
        elif not self._listening:
            bus.subscribe()
            self._list(bus)
            self._listening = True
        else:
            self._listen(bus)

    def _connect(self) -> SystemdBus:
        self._root.require_live("D-Bus")
        if not self._root.exists(self._socket_path):
            running = self._root.exists("/run/systemd/system")
            advice = "; in a container, mount the host's /run" if self._root.prefix else ""
            raise Unavailable("the system bus is not running" if running else f"systemd is not running{advice}")
        return SystemdBus(self._root.path(self._socket_path))

    def _list(self, bus: SystemdBus, storm: bool = False) -> None:
        """It may time out part way, as PID 1 answers slowly in a storm, so what is known is kept until the end."""
        listed = list(bus.services())
        for name, path, active, sub in listed:
            service = self._services.setdefault(name, Service(name))
            if storm and service.restarts is None:  # it has started since zhtop stopped listening
                service.restarts = 0
            values = {"ActiveState": active, "SubState": sub}
            if active != "inactive":
                values |= bus.get(path, "NRestarts")
                newly_down = active not in ("active", service.active)
                if newly_down or values.get("NRestarts", 0) != (service.restarts or 0):
                    values |= bus.get(path, *_EXIT_PROPERTIES)
            self._update(service, values)
        self._services = {name: self._services[name] for name, *_ in listed}
        self._changed = True

    def _listen(self, bus: SystemdBus) -> None:
        for count, (member, path, body) in enumerate(bus.signals()):
            if count > _STORM_SIGNALS:
                self._storm_until = time.monotonic() + _STORM_SECONDS
                self._emit(Event(self._clock.now(), "systemd_storm"))
            # A reload or re-execution announces the removal of every unit, so start afresh.
            if count > _STORM_SIGNALS or member in ("Reloading", "NameOwnerChanged"):
                self.close()
                return
            if member == "UnitRemoved":
                self._changed |= self._services.pop(body[0], None) is not None
            elif member == "PropertiesChanged" and path.endswith("_2eservice"):
                name = unit_name(path)
                service = self._services.setdefault(name, Service(name))
                self._update(service, {key: value for key, (_, value) in body[1].items()})

    def _update(self, service: Service, values: dict[str, Any]) -> None:
        was = service.active
        restarts = service.update(values)
        name = clean(service.name)
        reason = service.exit or clean(service.result)
        now = self._clock.now()
        if restarts:
            self._emit(Event(now, "restart", name, reason=reason, count=restarts))
        elif was and was != service.active == "failed":
            self._failing[service.name] = Event(now, "unit_failed", name, reason=reason)
        self._changed = True

    def close(self) -> None:
        if self._bus:
            self._bus.close()
        self._bus = None
        self._listening = False

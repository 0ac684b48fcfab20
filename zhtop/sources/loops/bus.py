"""The few D-Bus calls that zhtop makes."""

from collections import deque
from collections.abc import Iterator
from typing import Any

from jeepney import DBusAddress, DBusErrorResponse, HeaderFields, MatchRule, message_bus, new_method_call
from jeepney.io.blocking import open_dbus_connection
from jeepney.wrappers import unwrap_msg

from zhtop.sources.root import Unavailable

_NAME = "org.freedesktop.systemd1"
_PATH = "/org/freedesktop/systemd1"
_PROPERTIES = "org.freedesktop.DBus.Properties"
_TIMEOUT = 10.0


def unit_name(path: str) -> str:
    """Object paths write other bytes as _xx."""
    head, *rest = path.rpartition("/")[2].split("_")
    return head + "".join(chr(int(part[:2], 16)) + part[2:] for part in rest)


class SystemdBus:
    def __init__(self, socket_path: str) -> None:
        escaped = "".join(f"%{byte:02x}" for byte in socket_path.encode(errors="surrogateescape"))
        try:
            self._connection = open_dbus_connection(f"unix:path={escaped}", auth_timeout=_TIMEOUT)
        except ValueError as error:
            raise Unavailable("the system bus refused zhtop's credentials") from error
        self._signals: deque[Any] = deque()
        self._connection.filter(MatchRule(type="signal"), queue=self._signals)

    def _send(self, message: Any) -> Any:
        return unwrap_msg(self._connection.send_and_get_reply(message, timeout=_TIMEOUT))

    def _manager(self, method: str) -> Any:
        try:
            return self._send(new_method_call(DBusAddress(_PATH, _NAME, f"{_NAME}.Manager"), method))
        except DBusErrorResponse as error:
            raise Unavailable(f"systemd does not answer on the system bus ({error.name})") from error

    def subscribe(self) -> None:
        changes = MatchRule(type="signal", sender=_NAME, interface=_PROPERTIES, path_namespace=f"{_PATH}/unit")
        removals = MatchRule(type="signal", sender=_NAME, member="UnitRemoved")
        reloads = MatchRule(type="signal", sender=_NAME, member="Reloading")
        restarts = MatchRule(type="signal", sender="org.freedesktop.DBus", member="NameOwnerChanged")
        restarts.add_arg_condition(0, _NAME)
        for rule in (changes, removals, reloads, restarts):
            self._send(message_bus.AddMatch(rule))
        self._manager("Subscribe")  # without it systemd sends nothing

    def services(self) -> Iterator[tuple[str, str, str, str]]:
        """Each loaded service's name, object path, state and sub-state."""
        for name, _, _, active, sub, _, path, *_ in self._manager("ListUnits")[0]:
            if name.endswith(".service"):
                yield name, path, active, sub

    def get(self, path: str, *names: str) -> dict[str, Any]:
        """Single properties of a service, since PID 1 pays for GetAll. Those that it lacks are left out."""
        values = {}
        for name in names:
            message = new_method_call(DBusAddress(path, _NAME, _PROPERTIES), "Get", "ss", (f"{_NAME}.Service", name))
            try:
                values[name] = self._send(message)[0][1]
            except DBusErrorResponse:
                continue
        return values

    def signals(self) -> Iterator[tuple[str, str, Any]]:
        """The member, path and body of each signal that has arrived."""
        while True:
            while self._signals:
                message = self._signals.popleft()
                fields = message.header.fields
                yield fields.get(HeaderFields.member, ""), fields.get(HeaderFields.path, ""), message.body
            try:
                self._connection.recv_messages(timeout=0)
            except TimeoutError:
                return

    def close(self) -> None:
        self._connection.close()

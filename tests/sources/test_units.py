"""A real dbus-daemon, with a stand-in for systemd on it. The lab tests the real systemd."""

import subprocess
import threading

import pytest
from jeepney import DBusAddress, HeaderFields, MessageType, message_bus, new_error, new_method_return, new_signal
from jeepney.io.blocking import open_dbus_connection

from tests.support import eventually
from zhtop.sources.clock import Clock
from zhtop.sources.loops.service import Service
from zhtop.sources.loops.units import UnitSource
from zhtop.sources.root import Root, Unavailable

NAME, PATH = "org.freedesktop.systemd1", "/org/freedesktop/systemd1/unit/crash_2dy_2eservice"
CONFIG = """<busconfig><listen>unix:path={}</listen><auth>EXTERNAL</auth><policy context="default">
<allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>"""


class Systemd:
    def __init__(self, socket):
        self.connection = open_dbus_connection(f"unix:path={socket}")
        self.connection.send_and_get_reply(message_bus.RequestName(NAME))
        self.values = {
            "NRestarts": ("u", 400),
            "Result": ("s", "exit-code"),
            "ExecMainCode": ("i", 1),
            "ExecMainStatus": ("i", 5),
        }
        self.subscribed = False
        threading.Thread(target=self.serve, daemon=True).start()

    def serve(self):
        while True:
            try:
                call = self.connection.receive()
            except OSError:
                return
            member = call.header.fields.get(HeaderFields.member)
            if member == "ListUnits":
                unit = ("crash-y.service", "", "loaded", "activating", "auto-restart", "", PATH, 0, "", "/")
                self.connection.send(new_method_return(call, "a(ssssssouso)", ([unit],)))
            elif member == "Get":
                self.connection.send(new_method_return(call, "v", (self.values[call.body[1]],)))
            elif member == "Subscribe":
                self.subscribed = True
                self.connection.send(new_method_return(call))
            elif call.header.message_type == MessageType.method_call:
                self.connection.send(new_error(call, "org.freedesktop.DBus.Error.UnknownMethod"))

    def announce(self, **values):
        self.values |= values
        emitter = DBusAddress(PATH, interface="org.freedesktop.DBus.Properties")
        self.connection.send(new_signal(emitter, "PropertiesChanged", "sa{sv}as", (f"{NAME}.Service", values, [])))


@pytest.fixture
def bus(needs, spawn, tmp_path):
    needs("dbus-daemon")
    socket, config = tmp_path / "bus", tmp_path / "bus.conf"
    config.write_text(CONFIG.format(socket))

    def start():
        socket.unlink(missing_ok=True)
        daemon = spawn("dbus-daemon", "--print-address", f"--config-file={config}", stdout=subprocess.PIPE)
        daemon.stdout.readline()
        return daemon

    events = []
    return start, socket, UnitSource(Root(), Clock(), events.append, str(socket)), events


def test_restarts_are_counted_from_totals_and_the_last_failure_is_kept(bus):
    start, socket, source, events = bus
    start()
    systemd = Systemd(socket)
    (unit,) = source.read().troubled
    assert (unit.name, unit.restarts, unit.exit, systemd.subscribed, events) == (
        "crash-y.service",
        400,
        "status 5",
        True,
        [],
    )
    systemd.announce(ExecMainCode=("i", 2), ExecMainStatus=("i", 9), Result=("s", "signal"))
    systemd.announce(NRestarts=("u", 403), ExecMainCode=("i", 0), Result=("s", "success"))
    eventually(lambda: source.read().troubled[0].restarts == 403)
    assert [(event.kind, event.count, event.reason) for event in events] == [("restart", 3, "signal KILL")]
    assert source.read().troubled[0].result == "signal"
    systemd.announce(NRestarts=("u", 1))
    eventually(lambda: source.read().troubled[0].restarts == 1)
    assert len(events) == 1


def test_a_restarted_bus_is_reported_and_rejoined(bus):
    start, socket, source, events = bus
    daemon = start()
    Systemd(socket)
    source.read()
    daemon.kill()
    daemon.wait()
    with pytest.raises(Unavailable, match="lost the system bus"):
        source.read()
    start()
    with pytest.raises(Unavailable, match="systemd does not answer"):
        source.read()
    Systemd(socket).values["NRestarts"] = ("u", 402)
    assert source.read().troubled[0].restarts == 402
    assert [event.count for event in events] == [2]


def test_a_storm_of_signals_turns_to_polling(bus):
    start, socket, source, events = bus
    start()
    systemd = Systemd(socket)
    source.read()
    for restarts in range(401, 1400):
        systemd.announce(NRestarts=("u", restarts))
    # The answer comes after the last signal, so all of them are waiting, however slowly the bus passed them on.
    source._bus.get(PATH, "NRestarts")
    eventually(lambda: source.read() and "polling" in source.problem)
    assert source.read().troubled[0].restarts == 1399
    assert sum(event.count for event in events if event.kind == "restart") == 999
    assert [event.kind for event in events].count("systemd_storm") == 1


def test_systemd_219_has_no_counter():
    service = Service("old.service")
    states = ("running", "auto-restart", "auto-restart", "running", "auto-restart")
    assert [service.update({"SubState": state}) for state in states] == [0, 1, 0, 0, 1]


def test_a_failure_before_the_main_process_is_not_its_last_exit():
    service = Service("a.service")
    service.update({"Result": "success", "ExecMainCode": 1, "ExecMainStatus": 0})
    service.update({"Result": "exit-code", "ExecMainCode": 0, "ExecMainStatus": 0})
    assert (service.unit().result, service.unit().exit) == ("exit-code", "")

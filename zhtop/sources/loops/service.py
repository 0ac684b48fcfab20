"""One service's history, pieced together from the properties that systemd announces."""

import signal
from typing import Any

from msgspec import Struct

from zhtop.model.loops import Unit
from zhtop.model.text import clean

_EXITED = 1
_SIGNALS = {int(number): number.name.removeprefix("SIG") for number in signal.Signals}


class Service(Struct):
    name: str
    active: str = ""
    sub: str = ""
    restarts: int | None = None
    result: str = ""
    exit: str = ""
    counted: bool = False  # by systemd, which has had NRestarts since v235

    def update(self, values: dict[str, Any]) -> int:
        """Returns how many automatic restarts the new values reveal. Changes can be merged, so it compares totals."""
        before = self.restarts
        was_waiting = self.sub == "auto-restart"
        self.active = values.get("ActiveState", self.active)
        self.sub = values.get("SubState", self.sub)
        if failed := values.get("Result", "success") != "success":
            self.result = values["Result"]
        code = values.get("ExecMainCode")
        status = values.get("ExecMainStatus", 0)
        if failed and code is not None and not status:  # not by its main process, as when an ExecStartPre fails
            self.exit = ""
        elif code:
            self.exit = f"status {status}" if code == _EXITED else f"signal {_SIGNALS.get(status, status)}"
        if "NRestarts" in values:
            self.restarts = values["NRestarts"]
            self.counted = True
        elif not self.counted and self.sub == "auto-restart" and not was_waiting:
            before = before or 0
            self.restarts = before + 1
        return max(self.restarts - before, 0) if self.restarts is not None and before is not None else 0

    @property
    def troubled(self) -> bool:
        return bool(self.restarts) or self.active == "failed" or "auto-restart" in self.sub

    def unit(self) -> Unit:
        return Unit(clean(self.name), clean(self.active), clean(self.sub), self.restarts, clean(self.result), self.exit)

"""A recording, as the screen is fed from it."""

import time
from typing import NoReturn

from zhtop.model.base import UserError
from zhtop.model.detail import Detail, Watch
from zhtop.timeline.recording import Recording

_POLL_SECONDS = 0.35


class ReplayFeed:
    def __init__(self, recording: Recording, follow: bool) -> None:
        self._recording = recording
        self._follow = follow
        self.timeline = recording.timeline
        self._polled_at = 0.0
        self.label, self.growing = ("FOLLOWING", True) if follow or recording.streaming else ("END", False)

    def poll(self) -> bool:
        if not self.growing or time.monotonic() < self._polled_at + _POLL_SECONDS:
            return False
        self._polled_at = time.monotonic()
        ended = not (self._follow or self._recording.streaming)
        changed = self._recording.refresh()
        if ended:
            self.label = "ENDED"
            self.growing = False
        return changed or ended

    def ask(self, watch: Watch | None) -> Detail | None:
        return Detail(problem="not recorded")

    def recording(self) -> tuple[str, bool]:
        return "", False

    def problems(self) -> list[str]:
        return [self._recording.stream_problem] if self._recording.stream_problem else []

    def save(self) -> str:
        return "this is a recording already; zhtop export cuts a part out of it"

    def note_taker(self) -> NoReturn:
        raise UserError("a recording is not changed by its readers; add the note in the screen that is recording")

"""All that the screen knows of where its data comes from."""

from collections.abc import Callable
from typing import Protocol

from zhtop.model.detail import Detail, Watch
from zhtop.timeline.timeline import Timeline


class Feed(Protocol):
    timeline: Timeline
    label: str  # shown while the cursor is at the newest sample
    growing: bool

    def poll(self) -> bool:
        """Takes in what has arrived, and says whether anything has."""

    def ask(self, watch: Watch | None) -> Detail | None:
        """Says what is open. The answer may come with a later call."""

    def recording(self) -> tuple[str, bool]:
        """Where it is recording, and whether that is failing."""

    def problems(self) -> list[str]:
        """What is wrong with the feed itself."""

    def save(self) -> str:
        """Starts recording, history included. Returns what to tell the user."""

    def note_taker(self) -> Callable[[float, str], str]:
        """What adds a note at a time, and returns what to tell the user. Raises UserError if nothing can."""

"""Keeps a bug to the part that has it."""

import logging
from types import TracebackType


class Contained:
    """Logs what its block raises, with the traceback, and goes on after the block."""

    def __init__(self, part: str) -> None:
        self._part = part
        self.problem = ""

    def __enter__(self) -> Contained:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> bool:
        if not isinstance(error, Exception):
            return False
        # This may be recorded, and an exception's text can quote a log line or a container's config.
        self.problem = f"internal error: {type(error).__name__}"
        logging.getLogger("zhtop").error("%s failed", self._part, exc_info=error)
        return True

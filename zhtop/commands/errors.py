"""Where tracebacks go while the screen is up."""

import logging
from collections import deque


class ErrorLog(logging.Handler):
    """Keeps tracebacks for the screen to show, since printing them would wreck it."""

    def __init__(self) -> None:
        super().__init__()
        self.texts: deque[str] = deque(maxlen=20)
        logging.getLogger().addHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        self.texts.append(self.format(record))

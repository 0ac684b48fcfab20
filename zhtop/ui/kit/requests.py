"""What a pane returns when the user asks it for something. The controller carries it out."""

from collections.abc import Callable
from dataclasses import dataclass

from zhtop.model.events import Event


class Request:
    """By itself: the pane has dealt with it."""


DONE = Request()


@dataclass
class Say(Request):
    text: str


@dataclass
class Ask(Request):
    label: str
    accept: Callable[[str], None]
    as_typed: bool = False  # `accept` gets the text at each change, and none on Esc


@dataclass
class Perform(Request):
    """As if the key had been pressed."""

    key: str


@dataclass
class Show(Request):
    view: str  # its name in the table of views


@dataclass
class ShowFinding(Request):
    kind: str


@dataclass
class GoTo(Request):
    time: float


@dataclass
class ChooseCore(Request):
    cpu: int


@dataclass
class OpenCore(Request):
    cpu: int | None = None  # by default, the selected one


@dataclass
class OpenCoreAt(Request):
    cpu: int
    time: float


@dataclass
class OpenEvent(Request):
    event: Event

"""What a pane returns when the user asks it for something. The controller carries it out."""

from collections.abc import Callable

from msgspec import Struct

from zhtop.model.events import Event


class Request(Struct):
    """By itself: the pane has dealt with it."""


DONE = Request()


class Say(Request):
    text: str


class Ask(Request):
    label: str
    accept: Callable[[str], None]
    as_typed: bool = False  # `accept` gets the text at each change, and none on Esc


class Perform(Request):
    """As if the key had been pressed."""

    key: str


class Show(Request):
    view: str  # its name in the table of views


class ShowFinding(Request):
    kind: str


class GoTo(Request):
    time: float


class ChooseCore(Request):
    cpu: int


class OpenCore(Request):
    cpu: int | None = None  # by default, the selected one


class OpenCoreAt(Request):
    cpu: int
    time: float


class OpenEvent(Request):
    event: Event

"""The table of actions. The key bindings, the help and the command palette follow from it.

No key is one that tmux or screen takes.
"""

from collections.abc import Sequence
from typing import NamedTuple

from zhtop.diagnosis.cpu.heat import MODES
from zhtop.ui.views import VIEWS


class Action(NamedTuple):
    keys: str  # separated by spaces
    title: str
    name: str  # offered to the pane in focus, and then to the method of Actions with this name
    argument: int | str | None = None
    also: str = ""  # other words that find it in the command palette


class Line(NamedTuple):
    """Of the help."""

    group: str
    shown: str
    does: str
    actions: Sequence[Action]


def _line(group: str, shown: str, does: str, keys: str, name: str, also: str = "") -> Line:
    return Line(group, shown, does, [Action(keys, does, name, also=also)])


_VIEWS = [Action(row.key, f"view: {row.view.name}", "show", row.view.name) for row in VIEWS]
LINES = (
    _line("look", "w", "open the worst spike", "w", "worst"),
    _line("look", "Enter", "open the selected core, thread, unit, queue, event or finding", "enter", "open"),
    _line("look", "Esc", "go back", "escape backspace", "back"),
    Line("look", "arrows j k", "select; also PgUp, PgDn, g and G", [
        Action("up k", "move up", "up"),
        Action("down j", "move down", "down"),
        Action("left", "move left", "left"),
        Action("right", "move right", "right"),
        Action("pageup", "move up a page", "page_up"),
        Action("pagedown", "move down a page", "page_down"),
        Action("ctrl+u", "move up half a page", "half_page_up"),
        Action("ctrl+d", "move down half a page", "half_page_down"),
        Action("g home", "move to the first row", "first"),
        Action("G end", "move to the last row", "last"),
    ]),
    Line("look", "Tab", "next pane", [Action("tab", "next pane", "cycle", 1), Action("shift+tab", "previous pane", "cycle", -1)]),
    _line("look", "z", "maximise the pane", "z", "maximise", "maximize fullscreen"),
    Line("look", f"{VIEWS[0].key} … {VIEWS[-1].key}", ", ".join(row.view.name for row in VIEWS), _VIEWS),
    Line("look", "m M", f"heat: {', '.join(MODES)}", [Action("m", "next heat mode", "heat", 1), Action("M", "previous heat mode", "heat", -1)]),
    _line("look", "f", "follow: open whichever core spikes next", "f", "follow"),
    _line("look", "l", "the raw kernel log around the event or cursor", "l", "kernel_log", "dmesg"),
    Line("tables", "< > R", "sort by another column; reverse. P, K, U and N sort threads by CPU, kernel, user and id", [
        Action("<", "sort by the column to the left", "sort_left"),
        Action("> f6", "sort by the column to the right", "sort_right"),
        Action("R I", "reverse the order", "reverse"),
        Action("P", "sort threads by CPU", "sort_by_cpu"),
        Action("K", "sort threads by kernel time", "sort_by_kernel"),
        Action("U", "sort threads by user time", "sort_by_user"),
        Action("N", "sort threads by id; elsewhere, previous event", "sort_by_id"),
    ]),
    Line("tables", "/", "filter", [Action("/ f4", "filter the table", "filter", also="search find")]),
    _line("tables", "H", "owners: by pod or unit, container, process or thread", "H", "level"),
    _line("time", "Space", "pause; again to go on", "space", "pause"),
    Line("time", ", .", "step one column; also left and right outside the core grid", [Action(",", "step back", "step", -1), Action(".", "step forward", "step", 1)]),
    Line("time", "[ ]", "step ten columns", [Action("[", "step back ten columns", "step", -10), Action("]", "step forward ten columns", "step", 10)]),
    Line("time", "b n", "previous and next event", [Action("b", "previous event", "event", -1), Action("n", "next event", "event", 1)]),
    Line("time", "- + 0", "zoom out, in, and out to all there is", [
        Action("-", "zoom out", "zoom", 1),
        Action("+ =", "zoom in", "zoom", -1),
        Action("0", "zoom out to all there is", "zoom", 99),
    ]),
    _line("time", "t", "go to a time: 14:02, -5m or a timestamp", "t", "go_to", "time jump seek"),
    _line("time", "v", "select a span from here; drill-downs then cover just that", "v", "select"),
    Line("time", "{ }", "play slower and faster", [Action("{", "play slower", "speed", -1), Action("}", "play faster", "speed", 1)]),
    _line("time", "F", "go to the newest sample and stay there", "F", "newest"),
    _line("keep", "s", "save the history so far, and go on recording", "s", "save", "save record"),
    _line("keep", "a", "add a note at the cursor's time", "a", "note"),
    _line("keep", "y", "copy the finding or screen as text, also to a file", "y", "copy", "clipboard"),
    _line("keep", "p", "save a picture of the screen", "p", "picture", "screenshot"),
    _line("zhtop", ": Ctrl+P", "find any action by name", ": ctrl+p", "commands"),
    _line("zhtop", "T", "next theme", "T", "theme", "colours colors"),
    _line("zhtop", "x", "mouse off, so that text can be selected; again for on", "x", "mouse"),
    _line("zhtop", "E", "tracebacks of internal errors", "E", "errors"),
    Line("zhtop", "? h F1", "this help", [Action("? h f1", "help", "help")]),
    _line("zhtop", "q Ctrl+C", "quit", "q ctrl+c f10", "quit", "exit"),
)  # fmt: skip
ACTIONS = [action for line in LINES for action in line.actions]
ACTION_OF_KEY = {key: action for action in ACTIONS for key in action.keys.split()}
_LABELS = {"escape": "Esc", "pageup": "PgUp", "pagedown": "PgDn"}


def key_label(key: str) -> str:
    return _LABELS.get(key, key.title() if len(key) > 1 else key)

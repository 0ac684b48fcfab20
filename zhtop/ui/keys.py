"""Every key, for the controller and the help alike. None is one that tmux or screen takes."""

from typing import NamedTuple


class Key(NamedTuple):
    group: str
    shown: str
    does: str
    actions: dict[str, tuple[object, ...]]  # from a key's name to an Actions method and its arguments


def _same(keys: str, *action: object) -> dict[str, tuple[object, ...]]:
    return dict.fromkeys(keys.split(), action)


# Those with no actions belong to the pane in focus.
KEYS = (
    Key("look", "w", "open the worst spike", _same("w", "worst")),
    Key("look", "Enter", "open the selected core, thread, unit, queue, event or finding", {}),
    Key("look", "Esc", "go back", _same("escape backspace", "back")),
    Key("look", "arrows j k", "select; also PgUp, PgDn, g and G", {}),
    Key("look", "Tab", "next pane", _same("tab", "cycle", 1) | _same("shift+tab", "cycle", -1)),
    Key("look", "z", "maximise the pane", _same("z", "maximise")),
    Key("look", "1 … 8", "overview, memcgs, restarts, network, events, findings, owners, tasks", {key: ("show", key) for key in "12345678"}),
    Key("look", "m M", "heat: kernel, system, irq+softirq, user, steal, iowait, total, waiting", _same("m", "heat", 1) | _same("M", "heat", -1)),
    Key("look", "f", "follow: open whichever core spikes next", _same("f", "follow")),
    Key("look", "l", "the raw kernel log around the event or cursor", _same("l", "kernel_log")),
    Key("tables", "< > R", "sort by another column; reverse. P, K, U and N sort threads by CPU, kernel, user and id", {}),
    Key("tables", "/", "filter", {}),
    Key("tables", "H", "owners: by pod or unit, container, process or thread", {}),
    Key("time", "Space", "pause; again to go on", _same("space", "pause")),
    Key("time", ", .", "step one column; also left and right outside the core grid", _same(", left", "step", -1) | _same(". right", "step", 1)),
    Key("time", "[ ]", "step ten columns", _same("[", "step", -10) | _same("]", "step", 10)),
    Key("time", "b n", "previous and next event", _same("b N", "event", -1) | _same("n", "event", 1)),
    Key("time", "- + 0", "zoom out, in, and out to all there is", _same("-", "zoom", 1) | _same("+ =", "zoom", -1) | _same("0", "zoom", 99)),
    Key("time", "t", "go to a time: 14:02, -5m or a timestamp", _same("t", "go_to")),
    Key("time", "v", "select a span from here; drill-downs then cover just that", _same("v", "select")),
    Key("time", "{ }", "play slower and faster", _same("{", "speed", -1) | _same("}", "speed", 1)),
    Key("time", "F", "go to the newest sample and stay there", _same("F", "newest")),
    Key("keep", "s", "save the history so far, and go on recording", _same("s", "save")),
    Key("keep", "a", "add a note at the cursor's time", _same("a", "note")),
    Key("keep", "y", "copy the finding or screen as text, also to a file", _same("y", "copy")),
    Key("keep", "p", "save a picture of the screen", _same("p", "picture")),
    Key("zhtop", "T", "next theme", _same("T", "theme")),
    Key("zhtop", "x", "mouse off, so that text can be selected; again for on", _same("x", "mouse")),
    Key("zhtop", "E", "tracebacks of internal errors", _same("E", "errors")),
    Key("zhtop", "? h F1", "this help", _same("? h f1", "help")),
    Key("zhtop", "q Ctrl+C", "quit", _same("q ctrl+c f10", "quit")),
)  # fmt: skip
ACTIONS = {name: action for key in KEYS for name, action in key.actions.items()}

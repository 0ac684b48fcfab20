"""The table of actions, as Textual's bindings."""

from textual.binding import Binding, BindingType

from zhtop.ui.keys import ACTIONS


def bindings() -> list[BindingType]:
    """They call `action_perform`. With priority, each has run before the next key is looked at."""
    return [
        Binding("comma" if key == "," else key, f"perform({number})", action.title, priority=True)
        for number, action in enumerate(ACTIONS)
        for key in action.keys.split()
    ]

"""Textual's bindings, prompts, help and command palette, in a real pty."""

import re

import pytest

from tests.support import ZHTOP, Terminal, eventually
from zhtop.ui.keys import ACTIONS

LEFT, HOME, ESC = "\x1b[D", "\x1b[H", "\x1b"


def paused(incident, **options):
    return Terminal(*ZHTOP, "replay", incident, "--at", "14:01:24", **options)


def pasted(text):
    return f"\x1b[200~{text}\x1b[201~"


def test_a_prompt_takes_cursor_keys_and_a_paste_however_fast_they_come(incident):
    with paused(incident) as terminal:
        terminal.ready().send(f"t00:2x\x7f{LEFT}1{HOME}{pasted('14:')}\rm")
        terminal.shows("14:00:12", "system % now")
        terminal.send("t" + pasted("[b]one\ntwo\a"))
        terminal.shows("go to (14:02, -5m, +30s)  [b]one two")
        terminal.send("\x03")
        assert (terminal.exits(), terminal.restored) == (0, True)


def test_a_filter_works_as_it_is_typed_and_esc_takes_it_back(incident):
    with paused(incident) as terminal:
        terminal.ready().send("5/nothing")
        terminal.shows("no row matches 'nothing'", "filter  nothing")
        terminal.send(ESC)
        terminal.shows("foo.service restarted", "? help")


def test_the_help_scrolls_and_another_key_closes_it_and_acts(incident):
    with paused(incident, size=(80, 24)) as terminal:
        terminal.ready().send("?")
        terminal.shows("open the worst spike")
        terminal.send("G")
        terminal.shows("NIC queues", "repeats folded")
        terminal.send("2")
        terminal.shows("who makes cgroups")


def test_the_palette_lists_every_action_and_runs_the_one_that_is_typed(incident):
    with paused(incident, size=(120, 110)) as terminal:
        terminal.ready().send(":")
        terminal.shows(*(action.title for action in ACTIONS))
        terminal.send("network\r\x10time\r14:00:12\r:report\r")
        terminal.shows("the rest of the path", "14:00:12", "No matches")


def test_a_long_paste_shows_its_end_and_that_it_was_cut(incident):
    with paused(incident) as terminal:
        terminal.ready().send("t" + pasted("x" * 296 + "last, and more"))
        assert "and more" not in terminal.shows("xxxlast", "full at 300 characters")


@pytest.mark.parametrize(
    ("environment", "forbidden"),
    [
        ({"TERM": "linux"}, rb"[\x80-\xff]|[34]8;[25];"),
        ({"NO_COLOR": "1"}, rb"\x1b\[([0-9]+;)*([349][0-8]|10[0-7])[;m]"),
        ({}, rb"[34]8;2;"),
    ],
)
def test_dialogs_on_plain_terminals(incident, environment, forbidden):
    with paused(incident, size=(80, 24), **environment) as terminal:
        terminal.ready()
        for keys, shown in (("?", "maximise the pane"), (":", "move up a page"), ("t1", "go to (14:02")):
            terminal.send(keys)
            terminal.shows(shown)
            terminal.send(ESC)
            eventually(lambda shown=shown: shown not in terminal.read())
        assert not re.search(forbidden, terminal.output)


def test_the_screen_goes_on_behind_a_dialog_and_is_whole_after_it(incident):
    with paused(incident) as terminal:
        before = terminal.ready().shows("PAUSED").splitlines()[:-1]
        terminal.send("?")
        terminal.shows("maximise the pane")
        terminal.send("?")
        eventually(lambda: terminal.read().splitlines()[:-1] == before)
        terminal.send(" t")
        clock = re.search(r"\d\d:\d\d:\d\d", terminal.shows("PLAY", "go to (14:02"))[0]
        eventually(lambda: clock not in terminal.read().splitlines()[0])
        terminal.shows("go to (14:02")

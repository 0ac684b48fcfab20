"""The tables of views and actions, and what follows from them."""

import pytest

from tests.screens import press, replay, text
from zhtop.diagnosis.rules import FINDING_KINDS
from zhtop.ui.keys import ACTION_OF_KEY, ACTIONS
from zhtop.ui.views import VIEWS


def test_no_key_has_two_actions():
    assert len(ACTION_OF_KEY) == sum(len(action.keys.split()) for action in ACTIONS)


@pytest.mark.parametrize("row", VIEWS[1:], ids=lambda row: row.view.name)
def test_a_view_is_in_the_footer_and_its_key_opens_it(incident, row):
    ui = replay(incident, (220, 50))
    assert f"{row.key} {row.view.name}" in text(ui).splitlines()[-1]
    press(ui, row.key)
    assert type(ui.view) is row.view
    assert set(row.findings) <= FINDING_KINDS.keys()


def test_enter_on_a_finding_opens_the_view_of_its_kind(incident):
    ui = replay(incident)
    press(ui, "6 / crash_loop enter")
    assert ui.view.name == "restarts"


def test_what_is_fetched_follows_the_view_and_stops_with_it(incident):
    ui = replay(incident)
    asked = []
    ui.feed.ask = lambda watch: asked.append(watch and watch.kind)
    kinds = [press(ui, keys) and asked[-1] for keys in ("", "w", "enter", "8", "enter", "l", "1")]
    assert kinds == [None, "core", "task", None, "blocked", "kernel_log", None]


def test_an_action_that_the_pane_lacks_says_so(incident):
    assert "not in this pane" in text(replay(incident), "/")

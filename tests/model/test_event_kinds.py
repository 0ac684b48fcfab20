import pytest

from zhtop.model.event_kinds import EVENT_KINDS, describe_event, describe_repeats, graded
from zhtop.model.events import CRITICAL, INFO, WARNING, Event


@pytest.mark.parametrize("kind", EVENT_KINDS)
def test_every_kind_has_words_with_or_without_details(kind):
    for event in (Event(1, kind), Event(1, kind, "eth0", 3, 5, "why", 2.5, count=7, cpus=2)):
        words = describe_event(event)
        assert words.strip()
        assert not any(sign in words for sign in ("None", "{", "}"))


@pytest.mark.parametrize(
    ("event", "words"),
    [
        (Event(1, "nic_reset", "eth0"), "eth0 was reset"),
        (
            Event(1, "nic_reset", "eth0", 0, 0, "os_netdev_wd"),
            "eth0 was reset at queue 0 on cpu0: the Tx watchdog fired",
        ),
        (
            Event(1, "nic_stall", "eth0", None, 5, "odd", 2.5),
            "eth0 stalled at queue 5 on an unknown core for 2.5 s: odd",
        ),
        (Event(1, "restart", "foo.service", reason="status 1"), "foo.service restarted after status 1"),
        (Event(1, "note", "{cpu} {0}"), "note: {cpu} {0}"),
        (Event(1, "log_lost", count=1200), "kernel log records overwritten before zhtop read them: 1,200"),
        (Event(1, "from_a_later_zhtop", "sda"), "from_a_later_zhtop sda"),
    ],
)
def test_words(event, words):
    assert describe_event(event) == words


@pytest.mark.parametrize(
    ("kind", "given", "severity"),
    [("nic_reset", INFO, CRITICAL), ("restart", CRITICAL, INFO), ("spike", WARNING, WARNING), ("later", WARNING, INFO)],
)
def test_the_table_sets_the_severity_unless_each_event_has_its_own(kind, given, severity):
    assert graded(Event(1, kind, severity=given)) == Event(1, kind, severity=severity)


@pytest.mark.parametrize(
    ("event", "words"),
    [
        (Event(30, "restart"), ""),
        (Event(30, "restart", count=2, first=10), "2 times"),
        (Event(30, "restart", count=3, first=10), "3 times, every 10 s"),
        (Event(30, "restart", count=1200), "1,200 times"),
        (Event(30, "log_lost", count=3, first=10), ""),
    ],
)
def test_repeats_in_words(event, words):
    assert describe_repeats(event) == words

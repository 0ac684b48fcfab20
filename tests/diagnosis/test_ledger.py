"""Each mechanism of the ledger, on the shortest story that needs it."""

import pytest

from tests.scripted import START
from zhtop.diagnosis import cadence
from zhtop.diagnosis.memcgs.ledger import Ledger, fold, maker_name
from zhtop.model.memcgs import CgroupChange, Memcgs
from zhtop.model.profile import Owner


def owner(name):
    return name if isinstance(name, Owner) else Owner("container", name)


class Host:
    """Takes a reading after each thing that happens, at a time in seconds. 100 memcgs are dying at first."""

    def __init__(self):
        self.ledger, self.dying = Ledger(), 100
        self.read(0)

    def read(self, at, by=0, **fields):
        self.dying += by
        self.ledger = fold(self.ledger, Memcgs(START + at, 10, self.dying, "v1", **fields))
        return self

    def make(self, at, name, nested=False):
        return self.read(at, changes=(CgroupChange(START + at, owner(name), False, nested),))

    def remove(self, at, *names, by=None):
        changes = tuple(CgroupChange(START + at, owner(name), True) for name in names)
        return self.read(at, len(names) if by is None else by, changes=changes)

    def repeat(self, name, times, freed):
        """Removals that are far enough apart for each to be settled alone."""
        for _ in range(times):
            at = self.ledger.at - START + 1
            self.remove(at, name).read(at + 0.1, -freed).read(at + 8)
        return self

    def wait(self):
        return self.read(self.ledger.at - START + 10)

    def score(self, name):
        """Once all has settled: how many leaked, and how many were seen freed."""
        maker = self.wait().ledger.makers[name]
        return maker.leaked, maker.cleared

    def leaks(self, name):
        return self.wait().ledger.makers[name].leaks(self.dying)


def test_a_removal_leaks_only_once_it_has_lasted():
    host = Host().remove(1, "a").read(6)
    assert host.ledger.makers["a"].leaked == 0
    assert host.score("a") == (1, 0)


def test_a_slow_fall_clears_the_only_removal_that_can_explain_it():
    assert Host().remove(1, "a").read(4, -1).score("a") == (0, 1)


def test_one_fall_clears_one_removal():
    assert Host().remove(1, "a", "a", "a").read(1.1, -1).score("a") == (2, 1)


def test_a_fall_clears_no_removal_that_came_after_it():
    assert Host().read(1, -1).remove(1.5, "a").score("a") == (1, 0)


def test_a_fall_between_readings_keeps_its_place_among_the_changes():
    changes = tuple(CgroupChange(START + at, owner(name), True) for at, name in ((1, "a"), (1.5, "b")))
    host = Host().read(2, 1, changes=changes, levels=((START + 1.05, 101), (START + 1.2, 100)))
    assert (host.score("a"), host.score("b")) == ((0, 1), (1, 0))
    assert host.ledger.makers["b"].floor == 100


def test_a_count_that_lags_behind_the_removal_is_no_fall():
    assert Host().remove(1, "a", by=0).read(1.5, +1).score("a") == (1, 0)


def test_a_count_that_runs_ahead_of_the_removal_is_no_fall():
    assert Host().read(1, +1).remove(1.5, "a", by=0).score("a") == (1, 0)


@pytest.mark.parametrize(("first", "second"), [(-3, +1), (+1, -3)])
def test_jitter_cancels_no_more_than_its_size(first, second):
    assert Host().remove(1, *"aaaa").read(1.2, first).read(1.4, second).score("a") == (2, 2)


def test_a_rise_long_after_a_fall_does_not_cancel_it():
    assert Host().remove(1, "a").read(1.1, -1).read(3).read(4, +1).score("a") == (0, 1)


def test_a_fall_goes_to_the_removal_just_before_it():
    host = Host().remove(1, "old").remove(3, "new").read(3.2, -1)
    assert (host.score("old"), host.score("new")) == ((1, 0), (0, 1))


@pytest.mark.parametrize("fall_at", [1.3, 4])
def test_rivals_for_a_fall_get_neither_credit_nor_blame(fall_at):
    host = Host().remove(1, "a").remove(1.1, "b").read(fall_at, -1)
    assert (host.score("a"), host.score("b")) == ((0, 0), (0, 0))


def test_a_fall_goes_to_the_maker_that_is_known_to_free_its_own():
    host = Host().repeat("clean", 3, freed=True).remove(100, "clean").remove(100.1, "other").read(100.3, -1)
    assert (host.score("clean"), host.score("other")) == ((0, 4), (1, 0))


@pytest.mark.parametrize(
    ("freed", "leaked", "innocent"),
    [(2, 0, False), (3, 0, True), (4, 1, False), (5, 1, True), (50, 9, True), (50, 10, False)],
)
def test_innocence_takes_a_clean_past_and_no_streak(freed, leaked, innocent):
    host = Host().repeat("a", freed, freed=True).repeat("a", leaked, freed=False)
    assert host.ledger.makers["a"].innocent == innocent


def test_a_run_that_frees_what_its_last_run_left_takes_back_the_blame():
    assert Host().remove(1, "a").read(10).make(20, "a").read(20.2, -1).score("a") == (0, 1)


def test_a_fall_long_after_a_start_takes_back_nothing():
    assert Host().remove(1, "a").read(10).make(20, "a").read(22, -1).score("a") == (1, 0)


def test_a_run_that_starts_is_a_rival_for_a_fall():
    host = Host().remove(1, "a").make(3, "a").remove(3.1, "b").read(3.2, -1)
    assert (host.score("a"), host.score("b")) == ((0, 0), (0, 0))


def test_nobody_is_blamed_when_changes_were_missed():
    assert Host().remove(1, "a").read(2, missed=1).score("a") == (0, 0)


@pytest.mark.parametrize(("removals", "leaked"), [(400, 400), (401, 0)])
def test_nobody_is_blamed_in_a_flood(removals, leaked):
    assert Host().remove(1, *["a"] * removals).score("a") == (leaked, 0)


@pytest.mark.parametrize(
    ("freed", "leaked", "leaks"),
    [(0, 2, False), (0, 3, True), (6, 3, True), (7, 3, False), (70, 29, False), (70, 30, True)],
)
def test_the_cleaner_its_past_the_more_it_takes_to_name_a_leaker(freed, leaked, leaks):
    assert Host().repeat("a", freed, freed=True).repeat("a", leaked, freed=False).leaks("a") == leaks


@pytest.mark.parametrize("leaked", [5, 30])
def test_rises_that_the_count_has_not_kept_are_no_leak(leaked):
    assert not Host().repeat("a", leaked, freed=False).read(1000, -leaked).leaks("a")


def test_a_streak_begins_again_after_a_reclaim():
    host = Host().repeat("a", 20, freed=False).read(1000, -90).wait()
    assert not host.repeat("a", 29, freed=False).leaks("a")
    assert host.repeat("a", 1, freed=False).leaks("a")


def test_each_memcg_that_is_freed_shortens_the_streak():
    host = Host().repeat("a", 70, freed=True).repeat("a", 30, freed=False)
    assert not host.repeat("a", 1, freed=True).leaks("a")


def crowded(host):
    for number in range(32):
        host.repeat(f"busy{number}", 3, freed=True)
    return host


def test_a_crowd_of_makers_pushes_out_neither_a_leaker_nor_a_loop():
    host = crowded(Host().repeat("leaker", 1, freed=False))
    for number in range(40):
        host.make(2000 + number, f"new{number}")
    assert host.ledger.makers.keys() == {"leaker", *(f"busy{number}" for number in range(31))}


def test_a_leaker_that_comes_after_a_crowd_is_named():
    assert crowded(Host()).repeat("leaker", 3, freed=False).leaks("leaker")


def test_a_crowd_has_room_for_few_newcomers():
    assert len(crowded(Host()).remove(1000, *(f"new{number}" for number in range(50))).ledger.makers) == 40


def test_a_maker_is_forgotten_after_an_hour():
    assert list(Host().make(1, "a").make(100, "b").make(3650, "c").ledger.makers) == ["c", "b"]


def test_only_the_latest_starts_are_kept():
    host = Host()
    for second in range(1, 31):
        host.make(second, "a")
    assert host.ledger.makers["a"].starts == tuple(START + second for second in range(31 - cadence.KEPT, 31))


@pytest.mark.parametrize(("second", "recreated"), [("shop/web-x7k2p", 1), ("shop/web-b4n9q", 0)])
def test_only_the_same_pod_coming_back_is_a_loop(second, recreated):
    first = Owner("pod", "shop/web-x7k2p")
    (maker,) = Host().make(1, first).remove(2, first).make(3, Owner("pod", second)).ledger.makers.values()
    assert (maker.made, maker.recreated) == (2, recreated)


def test_starts_with_no_removal_between_them_are_no_loop():
    assert Host().make(1, "a").remove(2, "a").make(3, "a").make(4, "a").ledger.makers["a"].recreated == 1


def test_cgroups_inside_an_owner_are_a_maker_of_their_own():
    makers = Host().make(1, "a").make(2, "a", nested=True).ledger.makers.values()
    assert {maker.title for maker in makers} == {"container a", "cgroups inside a"}


@pytest.mark.parametrize(
    ("kind", "name", "shared"),
    [
        ("pod", "shop/web-7d9f8b6c5d-x7k2p", "shop/web-*"),
        ("pod", "ml/train-0", "ml/train-0"),
        ("container", "0123456789ab", "*"),
        ("unit", "sshd@12-10.service", "sshd@*.service"),
        ("unit", "run-r1f2e.scope", "run-*.scope"),
        ("cgroup", "jobs/4711", "jobs/*"),
    ],
)
def test_generated_names_share_a_maker(kind, name, shared):
    assert maker_name(Owner(kind, name)) == shared

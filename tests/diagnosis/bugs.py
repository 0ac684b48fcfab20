"""Puts a bug into a tracker."""

from msgspec.structs import replace

from zhtop.diagnosis import trackers


def swap(monkeypatch, tracker, **fields):
    table = tuple(replace(row, **fields) if row is tracker else row for row in trackers.TRACKERS)
    monkeypatch.setattr(trackers, "TRACKERS", table)


def fail(monkeypatch, tracker, when):
    """`when` takes the state and the sample."""

    def fold(state, sample, events):
        if when(state, sample):
            raise KeyError("a line from the host")
        return tracker.fold(state, sample, events)

    swap(monkeypatch, tracker, fold=fold)

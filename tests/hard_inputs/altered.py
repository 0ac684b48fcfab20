"""Runs zhtop with one thing in it changed, which a test machine cannot supply."""

import json
import pkgutil
import sys
import time
from functools import partialmethod
from pathlib import Path

from zhtop import cli
lazy from zhtop.sources.network import nics as source


def program(how, what):
    return (sys.executable, "-m", __name__, how, str(what))


def ena(path):
    """A stand-in for the ethtool ioctl, which answers from a file of counters by device."""

    class Ethtool:
        def driver(self, name):
            return "ena", "2.16.0g"

        def names(self, name):
            return list(self._stats)

        def values(self, name):
            self._stats = json.loads(Path(path).read_text())[name]
            return list(self._stats.values())

    source.PERIOD = 0.3
    from zhtop.collector.collector import Collector

    Collector.__init__ = partialmethod(Collector.__init__, ethtool=Ethtool())


def clock(path):
    """The wall clock is off by what the file says. The lab steps a real one."""
    real = time.time
    time.time = lambda: real() + float(Path(path).read_text())


def bug(name):
    """The named function raises, and quotes a secret as an exception can."""
    owner, _, attribute = name.rpartition(".")

    def fail(*_):
        raise ValueError("hunter" + "2")

    setattr(pkgutil.resolve_name(owner), attribute, fail)


if __name__ == "__main__":
    how, what = sys.argv.pop(1), sys.argv.pop(1)
    globals()[how](what)
    cli.main()

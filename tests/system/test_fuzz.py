"""The fuzzer runs on Python 3.14, so a module that it loads may not use 3.15's syntax, such as `lazy import`."""

import subprocess
from pathlib import Path

from tests.fuzz_targets import TARGETS

PROJECT = Path(__file__).parents[2]


def test_make_fuzz_runs_each_target():
    done = subprocess.run(["make", "fuzz", "ARGS=-runs=50 -seed=1"], cwd=PROJECT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-5000:]
    assert done.stderr.count("Done 50 runs") == len(TARGETS)

"""Coverage-guided fuzzing: python -m tests.fuzz recording|ring [libFuzzer options]. `make fuzz` sets it up."""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["zhtop"]):
    from tests import fuzz_targets

name = sys.argv.pop(1)
target, seeds = fuzz_targets.TARGETS[name]
with tempfile.TemporaryDirectory() as corpus:
    for number, seed in enumerate(seeds()):
        Path(corpus, str(number)).write_bytes(seed)
    atheris.Setup(
        [*sys.argv, f"-artifact_prefix=tests/fuzz_found/{name}-", "-rss_limit_mb=1024", "-timeout=10", corpus], target
    )
    atheris.Fuzz()

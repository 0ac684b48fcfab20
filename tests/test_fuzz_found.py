from pathlib import Path

import pytest

from tests.fuzz_targets import TARGETS


@pytest.mark.parametrize(
    "path", sorted((Path(__file__).parent / "fuzz_found").iterdir()), ids=lambda path: path.name[:26]
)
def test_what_once_broke_a_reader(path):
    target, _ = TARGETS[path.name.partition("-")[0]]
    target(path.read_bytes())  # raises, or fails its own assertions

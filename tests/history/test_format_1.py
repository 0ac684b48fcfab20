"""format-1.zht was written by the first release. Never rewrite it or its twin: every later zhtop must open it whole."""

import json
from compression import zstd
from pathlib import Path

import msgspec

from tests.screens import replay, text
from tests.support import json_lines
from zhtop.timeline.recording import Recording

RECORDING = Path(__file__).with_name("format-1.zht")


def named(value):
    if isinstance(value, msgspec.Struct):
        return {name: named(field) for name, field in msgspec.structs.asdict(value).items()}
    if isinstance(value, dict):
        return {str(key): named(item) for key, item in value.items()}
    return [named(item) for item in value] if isinstance(value, list | tuple) else value


def assert_kept(then, now):
    """Fields may have been added since, but none may have gone or changed."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_kept(value, now[key])
    elif isinstance(then, list):
        for old, new in zip(then, now, strict=True):
            assert_kept(old, new)
    else:
        assert then == now


def test_every_field_reads_back_by_name():
    recording = Recording(str(RECORDING))
    written = json.loads(zstd.decompress(RECORDING.with_suffix(".json.zst").read_bytes()))
    assert_kept(written, [named(moment.sample) for _, moment in recording.timeline.play()])
    assert recording.losses() == []


def test_it_is_diagnosed_and_shown():
    assert "ecs-agent leaked" in json_lines(RECORDING)[99]["story"]["summary"]
    ui = replay(RECORDING)
    assert all(text(ui, key) for key in "12345678")
    assert "mem_cgroup_nr_lru_pages" in text(ui, "w")

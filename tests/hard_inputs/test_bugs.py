"""A bug is planted in one part. It must be shown, its traceback must be at hand, and the rest must go on."""

import subprocess

import pytest

from tests.hard_inputs import altered
from tests.support import Terminal, json_lines, zhtop

PARTS = (
    "zhtop.sources.memcgs.source.MemcgSource.read",
    "zhtop.sources.host.vitals.VitalsSource.read",
    "zhtop.diagnosis.cpu.starvation.fold",
    "zhtop.diagnosis.story.tell",
    "zhtop.history.writer.FileWriter.write",
)
SCREEN_PARTS = (
    "zhtop.ui.memcgs.panes.MemcgSummary.draw",
    "zhtop.ui.log.panes.EventTable.inputs",
    "zhtop.ui.compose.draw_header",
    "zhtop.ui.compose.draw_footer",
)


@pytest.mark.parametrize("part", PARTS + SCREEN_PARTS)
def test_on_the_screen(tree, tmp_path, part):
    options = ("--root", tree.run_cores(range(2), hot=1), "-d", "0.2", "--record", tmp_path / "a.zht")
    with Terminal(*altered.program("bug", part), *options, size=(160, 45)) as terminal:
        terminal.ready().shows("1 internal error; E shows the traceback", "hottest cpu1 100%")
        terminal.send("E")
        terminal.shows("Traceback", "ValueError: hunter2")
        terminal.send("ypq")
        terminal.exits()
        assert terminal.output.rpartition(b"\x1b[?1049l")[2].count(b"Traceback") == 1
    assert not [path for path in (tmp_path / "state/zhtop").iterdir() if "hunter2" in path.read_text()]
    assert "hunter2" not in zhtop("json", tmp_path / "a.zht").stdout


@pytest.mark.parametrize("part", ["zhtop.ui.cpu.default_core.hottest", "zhtop.collector.collector.Collector.start"])
def test_with_nothing_to_draw_the_traceback_is_the_screen(tree, part):
    with Terminal(*altered.program("bug", part), "--root", tree) as terminal:
        terminal.ready().shows("internal error: ValueError; q quits", "Traceback")
        terminal.send("q")
        assert terminal.exits() == 0


@pytest.mark.parametrize("part", PARTS[:-1])
def test_the_recorder_prints_it_once_and_goes_on(tree, tmp_path, part):
    options = ("record", tmp_path / "a.zht", "--root", tree.run_cores(range(2), hot=1).path, "-d0.1", "--duration=2")
    done = subprocess.run((*altered.program("bug", part), *options), capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("Traceback")) == (0, 1)
    assert sum(line["interval"] for line in json_lines(tmp_path / "a.zht")) > 1.5


def test_a_crash_of_check_is_unknown_and_no_warning(incident):
    done = subprocess.run(
        (*altered.program("bug", "zhtop.export.review.Review.add"), "check", incident), capture_output=True
    )
    assert (done.returncode, b"Traceback" in done.stderr) == (3, True)

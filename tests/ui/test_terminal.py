"""The app in a real pty."""

import base64
import re
import shlex
import signal

import pytest

from tests.support import LAST_CPU, ZHTOP, Terminal, eventually, json_lines, put, stop, zhtop

AT_THE_SPIKE = ("--at", "14:01:24")


def test_see_the_core_press_enter_and_read_the_function(hog):
    with Terminal(*ZHTOP) as terminal:
        terminal.ready().shows(f"hottest cpu{LAST_CPU}", "memcgs", "restarts", "dd kept")
        terminal.send("\r")
        terminal.shows("kernel stacks", str(hog.pid), "vfs_read")
        terminal.send("\r")
        terminal.shows("if=/dev/urandom")
        terminal.send("q")
        assert (terminal.exits(), terminal.restored) == (0, True)


@pytest.mark.parametrize("how", ["\x03", signal.SIGTERM, signal.SIGHUP])
def test_every_way_out_restores_the_terminal_and_closes_the_recording(tmp_path, how):
    with Terminal(*ZHTOP, "--record", tmp_path / "a.zht") as terminal:
        terminal.ready().shows("REC")
        terminal.send(how) if isinstance(how, str) else terminal.process.send_signal(how)
        assert (terminal.exits(), terminal.restored) == (0, True)
    assert zhtop("json", tmp_path / "a.zht").stderr == ""


def test_a_crash_restores_the_terminal(incident):
    crash = "import zhtop.ui.app as a, zhtop.cli as c; a.Zhtop._after_input = lambda _: 1 // 0; c.main()"
    with Terminal(ZHTOP[0], "-c", crash, "replay", incident) as terminal:
        terminal.ready().send("m")
        assert (terminal.exits(), terminal.restored) == (1, True)
        assert b"ZeroDivisionError" in terminal.output


def test_ctrl_z_and_fg(incident):
    with Terminal("bash", "--norc", "-i", PS1="ready> ") as terminal:
        terminal.shows("ready>")
        terminal.send(shlex.join((*ZHTOP, "replay", incident, *AT_THE_SPIKE)) + "\n")
        terminal.ready().send("\x1a")
        terminal.shows("Stopped")
        assert terminal.output.rfind(b"\x1b[?1049l") > terminal.output.rfind(b"\x1b[?1049h")
        terminal.screen.reset()
        terminal.send("fg\n")
        terminal.shows("hottest cpu39", "eth0 (ena)")
        terminal.send("w")
        terminal.shows("kernel stacks")
        terminal.send("q")


@pytest.mark.parametrize("signals", [(signal.SIGSTOP, signal.SIGCONT), (signal.SIGCONT,)])
def test_after_being_continued_it_takes_keys_quits_and_restores_the_terminal(signals):
    with Terminal(*ZHTOP) as terminal:
        terminal.ready()
        for _ in range(2):
            terminal.output = b""
            for number in signals:
                stop(terminal.process) if number == signal.SIGSTOP else terminal.process.send_signal(number)
            eventually(lambda: terminal.read() and b"\x1b[?1049h" in terminal.output)
            terminal.send("?")
            terminal.shows("open the worst spike")
            terminal.send("?")
            eventually(lambda: "open the worst spike" not in terminal.read())
        terminal.send("q")
        assert (terminal.exits(), terminal.restored) == (0, True)


def test_a_lost_terminal_ends_it_with_the_recording_closed(tmp_path):
    with Terminal("sh", "-c", 'trap "" HUP; exec "$@"', "-", *ZHTOP, "--record", tmp_path / "a.zht") as terminal:
        terminal.ready().shows("REC")
        terminal.hang_up()
        assert terminal.exits() in (0, 1)
    assert zhtop("json", tmp_path / "a.zht").stderr == ""


def test_a_stalled_terminal_loses_no_sample_and_sigterm_still_works(tmp_path):
    path = tmp_path / "a.zht"
    with Terminal(*ZHTOP, "-d", "0.1", "--record", path, size=(200, 50), COLORTERM="truecolor") as terminal:
        terminal.ready()
        for _ in range(60):  # each is a whole repaint, and nobody reads them
            size = path.stat().st_size
            terminal.send("T")
            eventually(lambda size=size: path.stat().st_size > size)
        eventually(lambda: sum(line["interval"] for line in json_lines(path)) > 6)
        terminal.process.terminate()
        eventually(lambda: terminal.process.poll() is not None)
    lines = json_lines(path)
    assert sum(line["interval"] for line in lines) > 6
    assert max(line["interval"] for line in lines) < 2


@pytest.mark.parametrize(
    ("environment", "forbidden"),
    [
        ({"LC_ALL": "C"}, rb"[\x80-\xff]"),
        ({"LANG": "en_US.ISO-8859-1"}, rb"[\x80-\xff]"),
        ({"TERM": "linux"}, rb"[\x80-\xff]|[34]8;[25];"),
        ({"TERM": "screen"}, rb"[34]8;[25];"),
        ({"NO_COLOR": "1"}, rb"\x1b\[([0-9]+;)*([349][0-8]|10[0-7])[;m]"),
        ({}, rb"[34]8;2;"),
    ],
)
def test_plain_terminals(incident, environment, forbidden):
    with Terminal(*ZHTOP, "replay", incident, *AT_THE_SPIKE, size=(80, 24), **environment) as terminal:
        terminal.ready().shows("hottest cpu39 100%")
        terminal.send(b"\xe9\xff")
        eventually(terminal.has_taken_input)
        terminal.send("w")
        terminal.shows("mem_cgroup_nr_lru_pages", "kernel stacks")
        assert not re.search(forbidden, terminal.output)


def test_tiny_terminals_and_back(incident):
    with Terminal(*ZHTOP, "replay", incident, *AT_THE_SPIKE, size=(200, 50)) as terminal:
        before = terminal.ready().shows("threads on cpu39")
        for size in ((70, 40), (40, 10), (1, 1), (200, 50)):
            terminal.resize(*size)
            terminal.screen.reset()
            terminal.shows(*["cpu39 100%", "68,4"] if size[0] > 1 else ["…"])
        eventually(lambda: terminal.read() == before)


def test_the_mouse_and_the_clipboard(incident):
    with Terminal(*ZHTOP, "replay", incident, *AT_THE_SPIKE) as terminal:
        footer = terminal.ready().shows("6 findings").splitlines()[-1]
        terminal.send(f"\x1b[<0;{footer.index('6 findings') + 1};40M")
        terminal.shows("evidence and next steps")
        terminal.send("yx")
        copied = eventually(lambda: terminal.read() and re.search(rb"\x1b\]52;c;([^\a]+)\a", terminal.output))
        assert b"ecs-agent leaked" in base64.b64decode(copied[1])
        terminal.shows("mouse off")
        eventually(lambda: terminal.read() and terminal.output.rfind(b"?1000l") > terminal.output.rfind(b"?1000h"))


def test_saving_keeps_the_history_and_the_note(tmp_path):
    with Terminal(*ZHTOP, "-d", "0.2") as terminal:
        terminal.ready().send("abefore saving\r")
        terminal.shows("note: before saving")
        terminal.send("s")
        terminal.shows("REC")
        terminal.send("q")
        terminal.exits()
    (path,) = (tmp_path / "state/zhtop").iterdir()
    assert "before saving" in [event.get("text") for line in json_lines(path) for event in line["events"]]


def test_a_stream_gives_a_live_screen_with_a_keyboard():
    program = shlex.join(ZHTOP)
    with Terminal("sh", "-c", f"{program} record - 2>/dev/null | {program} replay -") as terminal:
        clock = re.search(r"\d\d:\d\d:\d\d", terminal.ready().shows("FOLLOWING"))[0]
        eventually(lambda: clock not in terminal.read().splitlines()[0])
        terminal.send("?")
        terminal.shows("open the worst spike")
        terminal.send("q")
        assert terminal.exits() == 0


def test_a_broken_config_is_shown_and_zhtop_starts(incident, tmp_path):
    put(tmp_path, {"config/zhtop/config.toml": 'theme = "nope"\nintervall = 2'})
    with Terminal(*ZHTOP, "replay", incident, size=(200, 50)) as terminal:
        terminal.shows("did you mean interval?", "there is no theme nope", "kernel % now")


def test_a_session_captured_with_script_plays_back(needs, incident, tmp_path):
    needs("script")
    with Terminal(
        "script", "-qfc", shlex.join((*ZHTOP, "replay", incident, *AT_THE_SPIKE)), tmp_path / "typescript"
    ) as terminal:
        terminal.ready().send("w")
        terminal.shows("kernel stacks", "opened cpu39")
        with Terminal("sh", "-c", f"cat {tmp_path}/typescript; sleep 30") as playback:
            playback.shows("kernel stacks", "mem_cgroup_nr_lru_pages", "threads on cpu39")
        terminal.send("q")
        terminal.exits()


def test_keys_are_read_when_the_low_descriptors_are_taken(incident):
    take_them = 'ulimit -n 2048; for n in {3..1100}; do eval "exec $n</dev/null"; done; exec "$@"'
    with Terminal("bash", "-c", take_them, "-", *ZHTOP, "replay", incident) as terminal:
        terminal.ready().send("2")
        terminal.shows("opened memcgs")

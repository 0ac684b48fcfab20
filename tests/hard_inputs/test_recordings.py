import bz2
import gzip
import json
import lzma
import subprocess
from pathlib import Path

import pytest
from msgspec.structs import replace

from tests import scripted
from tests.hard_inputs import altered
from tests.support import ZHTOP, Terminal, json_lines, put, zhtop
from zhtop.history.index import Entry, marker_bytes

READERS = ("json", "check", "report", "export --format=folded", "export --format=zht", "compare {}")
DAMAGE = {
    "cut": lambda data, at: data[:at],
    "NULs": lambda data, at: data[:at] + bytes(4096) + data[at + 4096 :],
    "a flipped byte": lambda data, at: data[:at] + bytes([data[at] ^ 0x40]) + data[at + 1 :],
}


def read_with(command, path):
    done = zhtop(*command.format(path).split(), path, text=False)
    return done.returncode, done.stdout, done.stderr.decode()


@pytest.mark.parametrize("damage", DAMAGE)
def test_every_reader_plays_what_is_intact_and_states_the_loss(incident, tmp_path, damage):
    data, path = Path(incident).read_bytes(), tmp_path / "damaged.zht"
    path.write_bytes(DAMAGE[damage](data, len(data) * 9 // 10))
    assert len(json_lines(path)) >= (88 if damage == "cut" else 92)
    for command in READERS:
        status, output, said = read_with(command, path)
        assert (status, bool(output), "damaged near" in said) == (2 * (command == "check"), True, True), command
    with Terminal(*ZHTOP, "replay", path, "--at=14:01:24") as terminal:
        terminal.shows("hottest cpu39 100%", "the recording is damaged near")


def test_every_reader_names_a_newer_format(tmp_path):
    (path := tmp_path / "newer.zht").write_bytes(marker_bytes(Entry(1, 0), [], version=7) + bytes(99))
    for command in (*READERS, "replay"):
        status, output, said = read_with(command, path)
        assert (status, "has format 7" in said) == (2 + (command == "check"), True), command
        assert output.startswith(b"ZHTOP UNKNOWN - the recording has format 7") if command == "check" else not output


def test_the_clock_steps_back(tree, watch):
    tree.run_cores(range(2), hot=None).put({"offset": "0"})
    watching = watch(tree, program=altered.program("clock", tree.path / "offset"))
    tree.put({"offset": "-600"})
    line = watching.line(lambda line: line["events"])
    assert [(event["kind"], round(event["seconds"])) for event in line["events"]] == [("clock_step", 600)]
    watching.screen.shows("the clock stepped back by 10 min")
    watching.quit()
    lines = json_lines(watching.recording)
    step = next(number for number, line in enumerate(lines) if line["events"])
    assert lines[step]["time"] < lines[0]["time"], "played in the order taken, not by the wall clock"
    assert all(0 < line["interval"] < 60 for line in lines)


def test_the_screen_and_the_metrics_leave_a_target_alone(tmp_path):
    put(tmp_path, {"file": "precious"})
    (tmp_path / "link").symlink_to("file")
    for name in ("file", "link"):
        with Terminal(*ZHTOP, "--record", tmp_path / name) as terminal:
            terminal.shows("never overwrites")
        assert "is not zhtop's" in zhtop("record", tmp_path / "new", "--metrics-file", tmp_path / name).stderr
    assert sorted((path.name, path.read_text()) for path in tmp_path.iterdir()) == [
        ("file", "precious"),
        ("link", "precious"),
    ]


def test_new_files_are_private_whatever_the_umask(incident, tmp_path):
    for command in (
        "record {}/a --duration=0.1",
        "record {}/d/ --duration=0.1",
        "report {1} -o {0}/b",
        "export {1} --format=zht -o {0}/c",
    ):
        zhtop(*command.replace("{}", "{0}").format(tmp_path, incident).split(), umask=0)
    assert sorted(path.stat().st_mode & 0o777 for path in tmp_path.rglob("*")) == [0o600] * 4 + [0o700]


def test_no_terminal_on_standard_input_leaves_no_recording(tmp_path):
    with Terminal("sh", "-c", 'exec "$@" < /dev/null', "-", *ZHTOP, "--record", tmp_path / "a.zht") as terminal:
        terminal.shows("the screen needs a terminal")
        assert (terminal.exits(), list(tmp_path.iterdir())) == (2, [])


def test_with_its_streams_closed_no_message_lands_in_the_recording(tree, tmp_path):
    tree.run_cores(range(4), hot=1)
    options = ("record", tmp_path / "a.zht", "--root", tree.path, "--duration=1", "-d", "0.2")
    assert subprocess.run(("sh", "-c", 'exec "$@" <&- >&- 2>&-', "-", *ZHTOP, *options)).returncode == 0
    assert b"core_spike" not in (tmp_path / "a.zht").read_bytes()
    done = zhtop("check", tmp_path / "a.zht")
    assert ("core_spike" in done.stdout, done.stderr) == (True, "")


@pytest.mark.parametrize("option", [(), ("--json",)])
def test_check_keeps_its_status_when_nobody_reads(incident, spawn, option):
    check = spawn(*ZHTOP, "check", incident, *option, stdout=subprocess.PIPE)
    check.stdout.close()
    assert check.wait() == 2


def test_damage_is_placed_at_its_own_time(incident, tmp_path):
    data, path = Path(incident).read_bytes(), tmp_path / "damaged.zht"
    whole = [line["time"][11:19] for line in json_lines(incident)]
    for damage in DAMAGE.values():
        path.write_bytes(damage(data, len(data) * 9 // 10))
        done = zhtop("json", path)
        seconds = [json.loads(line)["time"][11:19] for line in done.stdout.splitlines()]
        last_good = [second for second, wanted in zip(seconds, whole) if second == wanted][-1]
        assert f"damaged near 2027-01-02 {last_good}" in done.stderr


@pytest.mark.parametrize("packer", [gzip, lzma, bz2])
def test_a_packed_recording_is_not_taken_for_a_damaged_one(incident, tmp_path, packer):
    (path := tmp_path / "packed").write_bytes(packer.compress(Path(incident).read_bytes()))
    assert "unpack it first" in zhtop("report", path).stderr


def of_host(name, seconds):
    return (replace(sample, host=replace(sample.host, name=name)) for sample in map(scripted.quiet, seconds))


@pytest.mark.parametrize(
    ("names", "later", "refused"),
    [
        (("sick.zht", "well.zht"), 500, True),
        (("zhtop-20270102T140000Z.zht", "zhtop-20270102T140001Z.zht"), 1, True),
        (("zhtop-20270102T140000Z.zht", "zhtop-20270102T140205Z.zht"), 125, True),
        (("zhtop-20270102T140000Z.zht", "zhtop-20270102T140820Z.zht"), 500, False),
        (("zhtop-20270102T140000Z.zht", "clip-20270102T140820Z.zht"), 500, False),
    ],
)
def test_two_hosts_are_not_merged_but_one_may_be_renamed(tmp_path, names, later, refused):
    scripted.write(tmp_path / names[0], of_host("gpu-17", range(130)))
    scripted.write(tmp_path / names[1], of_host("gpu-18", range(later, later + 5)))
    done = zhtop("report", tmp_path)
    assert (done.returncode, "gpu-17" in done.stderr, "gpu-18" in done.stderr) == (2 * refused, True, True)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("later", "refused"), [(0, True), (200, True), (495, True), (500, False)])
def test_two_hosts_joined_in_one_file_are_refused_where_their_times_overlap(tmp_path, order, later, refused):
    parts = tmp_path / "a", tmp_path / "b"
    scripted.write(parts[0], of_host("gpu-17", range(500)))
    scripted.write(parts[1], of_host("gpu-18", range(later, later + 130)))
    (joined := tmp_path / "both.zht").write_bytes(b"".join(part.read_bytes() for part in parts[::order]))
    done = zhtop("report", joined)
    assert (done.returncode, "gpu-17" in done.stderr, "gpu-18" in done.stderr) == (2 * refused, True, True)


def test_a_report_is_not_written_under_the_name_of_another_format(incident, tmp_path):
    done = zhtop("report", incident, "-o", path := tmp_path / "report.PDF")
    assert (done.returncode, "Markdown or HTML" in done.stderr, path.exists()) == (2, True, False)
    assert zhtop("report", incident, "-o", path, "--format=markdown").returncode == 0


def test_a_time_just_past_the_end_is_not_yesterdays(incident):
    assert "kubelet" in zhtop("export", incident, "--format=folded", "--from=14:01", "--to=14:05").stdout
    assert zhtop("check", incident, "--since=14:05").stdout == "ZHTOP UNKNOWN - there is no sample to check\n"
    assert zhtop("check", incident, "--since=16:00").returncode == 2


def test_check_keeps_its_status_when_its_output_is_on_a_full_disk(incident):
    with open("/dev/full", "w") as full:
        done = zhtop("check", incident, stdout=full, stderr=subprocess.PIPE, capture_output=False)
    assert (done.returncode, done.stderr) == (2, "zhtop: cannot print the result: No space left on device\n")

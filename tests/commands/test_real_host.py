"""This machine's own /proc and perf events, with processes that the tests start."""

import json
import signal
import subprocess
import sys
import time

from tests.support import HOG, LAST_CPU, PINNED, ZHTOP, eventually, json_lines, zhtop


def core(line):
    return next(core for core in line["cpus"] if core["id"] == LAST_CPU)


def test_the_hot_core_its_thread_and_its_function(needs, spawn):
    needs("root")
    hog = spawn(*HOG)
    line = json_lines("--count", "2")[-1]
    top = core(line)["tasks"][0]
    assert core(line)["system"] > 50
    assert (top["tid"], top["comm"], top["estimated"]) == (hog.pid, "dd", False)
    assert "chacha" in top["kernel"] or "random" in top["kernel"] or "crng" in top["kernel"]


def test_a_hog_of_300_ms_is_named_after_it_has_gone(needs, spawn):
    needs("root")
    watcher = spawn(*ZHTOP, "json", "--interval=3", "--count=2", stdout=subprocess.PIPE)
    watcher.stdout.readline()
    subprocess.run(("timeout", "0.3", *HOG))
    assert "dd" in [task["comm"] for task in core(json.loads(watcher.stdout.readline()))["tasks"]]


def test_where_perf_is_refused_tasks_are_estimated(needs, spawn):
    needs("root", "setpriv")
    hog = spawn(*HOG)
    command = ["setpriv", "--bounding-set=-all", "--inh-caps=-all", *ZHTOP, "json", "--count=4"]
    line = json.loads(subprocess.run(command, capture_output=True).stdout.splitlines()[-1])
    assert "CAP_PERFMON" in line["unavailable"]["sampling"]
    assert {"tid": hog.pid, "estimated": True, "kernel": None}.items() <= core(line)["tasks"][0].items()


def test_the_rings_of_1024_cores_fit_in_1024_descriptors(needs):
    needs("root", "prlimit")
    script = f"""
import time
from zhtop.sources.cpu.sampling.ring import PerfEvents
events = PerfEvents()
rings = [(events.samples({LAST_CPU}, 1), events.sideband({LAST_CPU})) for _ in range(1024)]
end = time.monotonic() + 2.5
while time.monotonic() < end:
    pass
print(sum(bool(samples.drain()) for samples, _ in rings))
"""
    done = subprocess.run(["prlimit", "--nofile=1024", *PINNED, sys.executable, "-c", script], capture_output=True)
    assert done.stdout == b"1024\n", done.stderr


def test_being_stopped_is_a_gap_and_loses_no_spike(needs, spawn, tmp_path):
    needs("root")
    recorder = spawn(*ZHTOP, "record", tmp_path / "a.zht", "--duration=7s", stdout=subprocess.DEVNULL)
    eventually(lambda: (tmp_path / "a.zht").exists() and (tmp_path / "a.zht").stat().st_size)
    recorder.send_signal(signal.SIGSTOP)
    subprocess.run(("timeout", "1", *HOG))
    time.sleep(3)
    recorder.send_signal(signal.SIGCONT)
    assert recorder.wait() == 0
    events = [(event["kind"], event.get("comm")) for line in json_lines(tmp_path / "a.zht") for event in line["events"]]
    assert {("held_up", None), ("spike", "dd")} <= set(events)


def test_kill_9_leaves_all_but_the_last_moment(spawn, tmp_path):
    recorder = spawn(*ZHTOP, "record", tmp_path / "a.zht", "-d", "0.2")
    eventually(lambda: len(zhtop("json", tmp_path / "a.zht").stdout.splitlines()) > 5)
    size = (tmp_path / "a.zht").stat().st_size
    recorder.kill()
    recorder.wait()
    done = zhtop("json", tmp_path / "a.zht")
    assert (done.returncode, "not closed" in done.stderr, "damaged" in done.stderr) == (0, True, False)
    assert (tmp_path / "a.zht").stat().st_size >= size


def test_findings_are_announced_but_never_into_the_recording(needs, spawn, tmp_path):
    needs("root")
    spawn(*HOG)
    done = zhtop("record", "-", "--duration=3s", text=False)
    opened = [line for line in map(json.loads, done.stderr.splitlines()) if line["finding"]["culprit"] == "dd"]
    assert (opened[0]["event"], opened[0]["finding"]["kind"]) == ("opened", "core_spike")
    assert "vfs_read" in opened[0]["finding"]["stack"] or "ksys_read" in opened[0]["finding"]["stack"]
    (tmp_path / "a.zht").write_bytes(done.stdout)
    assert zhtop("json", tmp_path / "a.zht").stderr == ""


def test_it_ends_quietly_when_its_reader_does():
    for command in ("json", "record -"):
        script = f"'{sys.executable}' -m zhtop {command} -d 0.1 --disable sampling,estimates | head -c 1 > /dev/null"
        done = subprocess.run(script, shell=True, capture_output=True, timeout=60)
        assert b"Traceback" not in done.stderr

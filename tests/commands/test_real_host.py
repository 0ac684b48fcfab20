"""This machine's own /proc and perf events, with processes that the tests start."""

import json
import signal
import subprocess
import sys
import time

from tests.support import AHEAD, HOG, LAST_CPU, ZHTOP, eventually, json_lines, stop, zhtop


def core(line):
    return next(core for core in line["cpus"] if core["id"] == LAST_CPU)


def live_lines(spawn, interval, program=ZHTOP):
    """Each line as it comes, for half a minute at most."""
    watcher = spawn(*program, "json", "-d", interval, "-n", round(30 / interval), stdout=subprocess.PIPE)
    return map(json.loads, watcher.stdout)


def first_sampled(lines):
    """There are no tasks until the kernel's symbols have loaded."""
    return next(line for line in lines if core(line)["tasks"] is not None)


def hold_core(seconds):
    subprocess.run((*AHEAD, "timeout", str(seconds), *HOG))


def test_the_hot_core_its_thread_and_its_function(hog, spawn):
    line = first_sampled(live_lines(spawn, 0.5))
    top = core(line)["tasks"][0]
    assert core(line)["system"] > 50
    assert (top["tid"], top["comm"], top["estimated"]) == (hog.pid, "dd", False)
    assert "chacha" in top["kernel"] or "random" in top["kernel"] or "crng" in top["kernel"]


def test_a_hog_of_300_ms_is_named_after_it_has_gone(own_core, spawn):
    first_sampled(lines := live_lines(spawn, 2))
    hold_core(0.3)
    assert "dd" in [task["comm"] for task in core(next(lines))["tasks"]]


def test_where_perf_is_refused_tasks_are_estimated(hog, spawn):
    lines = live_lines(spawn, 0.5, ("setpriv", "--bounding-set=-all", "--inh-caps=-all", *ZHTOP))
    # The search of /proc has a budget, and may take several samples to reach the hog.
    line = next(line for line in lines if hog.pid in [task["tid"] for task in core(line)["tasks"] or ()])
    assert "CAP_PERFMON" in line["unavailable"]["sampling"]
    assert {"tid": hog.pid, "estimated": True, "kernel": None}.items() <= core(line)["tasks"][0].items()


def test_the_rings_of_1024_cores_fit_in_1024_descriptors(needs, own_core):
    needs("prlimit")
    script = f"""
import time
from zhtop.sources.cpu.sampling.ring import PerfEvents
events = PerfEvents()
rings = [(events.samples({LAST_CPU}, 1), events.sideband({LAST_CPU})) for _ in range(1024)]
silent, deadline = [samples for samples, _ in rings], time.monotonic() + 30
while silent and time.monotonic() < deadline:
    silent = [samples for samples in silent if not samples.drain()]
print(len(rings) - len(silent))
"""
    done = subprocess.run(["prlimit", "--nofile=1024", *AHEAD, sys.executable, "-c", script], capture_output=True)
    assert done.stdout == b"1024\n", done.stderr


def test_being_stopped_is_a_gap_and_loses_no_spike(own_core, spawn, tmp_path):
    def events():
        return {(event["kind"], event.get("comm")) for line in json_lines(path) for event in line["events"]}

    recorder = spawn(*ZHTOP, "record", path := tmp_path / "a.zht", "-d", "0.2", stdout=subprocess.DEVNULL)
    eventually(lambda: path.exists() and path.stat().st_size)
    stop(recorder)
    hold_core(1)
    time.sleep(3)  # waits for nothing: this is the length of the gap
    recorder.send_signal(signal.SIGCONT)
    eventually(lambda: {("held_up", None), ("spike", "dd")} <= events())
    recorder.terminate()
    assert recorder.wait() == 0


def test_kill_9_leaves_all_but_the_last_moment(spawn, tmp_path):
    recorder = spawn(*ZHTOP, "record", tmp_path / "a.zht", "-d", "0.2")
    eventually(lambda: len(zhtop("json", tmp_path / "a.zht").stdout.splitlines()) > 5)
    size = (tmp_path / "a.zht").stat().st_size
    recorder.kill()
    recorder.wait()
    done = zhtop("json", tmp_path / "a.zht")
    assert (done.returncode, "not closed" in done.stderr, "damaged" in done.stderr) == (0, True, False)
    assert (tmp_path / "a.zht").stat().st_size >= size


def test_findings_are_announced_but_never_into_the_recording(hog, spawn, tmp_path):
    with open(tmp_path / "a.zht", "wb") as file:
        recorder = spawn(*ZHTOP, "record", "-", "--duration=30s", "-d", "0.5", stdout=file, stderr=subprocess.PIPE)
    opened = next(line for line in map(json.loads, recorder.stderr) if line["finding"]["culprit"] == "dd")
    recorder.terminate()
    assert recorder.wait() == 0
    assert (opened["event"], opened["finding"]["kind"]) == ("opened", "core_spike")
    assert "vfs_read" in opened["finding"]["stack"] or "ksys_read" in opened["finding"]["stack"]
    assert zhtop("json", tmp_path / "a.zht").stderr == ""


def test_it_ends_quietly_when_its_reader_does():
    for command in ("json", "record -"):
        script = f"'{sys.executable}' -m zhtop {command} -d 0.1 --disable sampling,estimates | head -c 1 > /dev/null"
        done = subprocess.run(script, shell=True, capture_output=True, timeout=60)
        assert b"Traceback" not in done.stderr

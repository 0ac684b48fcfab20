"""zhtop record"""

import os
import sys
import threading
from argparse import Namespace
from queue import Full, Queue

from zhtop.collector.slot import Slot
from zhtop.commands.common import json_line, live_samples, make_collector
from zhtop.diagnosis.digest import Moment
from zhtop.diagnosis.verdict import Verdict, diagnose
from zhtop.export import jsonl
from zhtop.history.journal import Journal
from zhtop.history.recorder import Recorder
from zhtop.model.events import CRITICAL
from zhtop.model.findings import Finding
from zhtop.model.text import clean
from zhtop.model.times import iso
from zhtop.settings import Settings

_BACKLOG_SECONDS = 600  # kept in memory, for clips and for a disk that is full for a while
_METRICS_SECONDS = 5


class _Printer:
    """Prints from its own thread: a log pipe that nobody reads must not stop the recording."""

    def __init__(self) -> None:
        self._lines: Queue[tuple[int, bytes] | None] = Queue(1000)
        self._thread = threading.Thread(target=self._run, name="printer", daemon=True)
        self._thread.start()

    def put(self, item: tuple[int, bytes] | None) -> None:
        try:
            self._lines.put_nowait(item)
        except Full:
            return  # the recording has all that these lines would have said

    def warn(self, message: str) -> None:
        self.put((2, f"zhtop: {clean(message)}\n".encode()))

    def _run(self) -> None:
        while item := self._lines.get():
            try:
                os.write(*item)
            except OSError:  # the reader is gone, which is no reason to stop recording
                continue

    def close(self) -> None:
        self.put(None)
        self._thread.join(0.5)


class _Announcer:
    """Says when a finding opens, changes severity or closes. The node's disk may not outlive the incident."""

    def __init__(self, printer: _Printer, fd: int) -> None:
        self._printer, self._fd = printer, fd
        self._open: dict[tuple[str, str], Finding] = {}

    def update(self, moment: Moment, verdict: Verdict) -> bool:
        """Says whether something critical has just happened."""
        before, self._open = self._open, {finding.key: finding for finding in verdict.findings}
        changes = [("closed", finding) for key, finding in before.items() if key not in self._open]
        for key, finding in self._open.items():
            if key not in before:
                changes.append(("opened", finding))
            elif (before[key].severity, before[key].culprit) != (finding.severity, finding.culprit):
                changes.append(("changed", finding))
        sample = moment.sample
        for change, finding in changes:
            line = {"time": iso(sample.time, sample), "host": sample.host.name, "event": change}
            self._printer.put((self._fd, json_line({**line, "finding": jsonl.finding(finding, sample)})))
        reset = any(mark.kind == "nic_reset" and not mark.backlog for mark in moment.marks)
        return reset or any(change != "closed" and finding.severity == CRITICAL for change, finding in changes)


def run(options: Namespace, config: Settings) -> int:
    metrics = None
    if options.metrics_file:
        from zhtop.export.metrics import Metrics

        metrics = Metrics(options.metrics_file)
    recorder = Recorder(options.path, options.max_size)
    collector = make_collector(options, config, recorder.directory.last_time() if recorder.directory else 0)
    journal, printer = Journal(_BACKLOG_SECONDS), _Printer()
    announcer = _Announcer(printer, sys.stderr.fileno() if options.path == "-" else sys.stdout.fileno())
    exporter = Slot("metrics", metrics.write, _METRICS_SECONDS, blocks=True) if metrics else None
    said = {options.path: "", options.metrics_file: ""}
    try:
        for sample in live_samples(collector, options.duration):
            moment = journal.append(sample)
            verdict = diagnose(moment, config.thresholds)
            if announcer.update(moment, verdict) and recorder.directory:
                recorder.directory.clip_at = sample.time
            recorder.wake(journal)
            problems = {options.path: recorder.problem}
            if metrics and exporter:
                metrics.note(moment, verdict, recording=not recorder.problem)
                exporter.poll(0.2 if exporter.value is None else 0)
                problems[options.metrics_file] = exporter.problem.replace("cannot read", "cannot write")
            for path, problem in problems.items():
                if bool(problem) != bool(said[path]):
                    printer.warn(f"{path}: {problem or 'writing again'}")
                said[path] = problem
            if recorder.reader_gone:
                break
    finally:
        journal.seal()
        if not (complete := recorder.close(journal)):
            printer.warn(f"{options.path}: the end of the recording could not be written")
        printer.close()
    return 0 if complete else 1

"""zhtop record"""

from argparse import Namespace
from collections.abc import Callable

from zhtop.collector.slot import WAITING, Slot
from zhtop.commands.errors import errors
from zhtop.commands.moments import live_samples, make_collector
from zhtop.commands.output import Printer, json_line
from zhtop.diagnosis.tracker import Moment
from zhtop.diagnosis.verdict import Verdict, diagnose
from zhtop.export import jsonl
from zhtop.history.recorder import BACKLOG_SECONDS, Recorder
from zhtop.model.events import CRITICAL
from zhtop.model.faults import Contained
from zhtop.model.findings import Finding
from zhtop.model.times import iso
from zhtop.settings import Settings
from zhtop.timeline.journal import DiagnosingJournal
lazy from zhtop.export.metrics import Metrics

_METRICS_SECONDS = 5


class _Announcer:
    """Says when a finding opens, changes severity or closes. The node's disk may not outlive the incident."""

    def __init__(self, printer: Printer, fd: int) -> None:
        self._printer = printer
        self._fd = fd
        self._open: dict[tuple[str, str], Finding] = {}

    def update(self, moment: Moment, verdict: Verdict) -> bool:
        """Says whether something critical has just happened."""
        before = self._open
        self._open = {finding.key: finding for finding in verdict.findings}
        changes = [("closed", finding) for key, finding in before.items() if key not in self._open]
        for key, finding in self._open.items():
            if key not in before:
                changes.append(("opened", finding))
            elif (before[key].severity, before[key].culprit) != (finding.severity, finding.culprit):
                changes.append(("changed", finding))
        sample = moment.sample
        for change, finding in changes:
            line = {"time": iso(sample.time, sample), "host": sample.host.name, "event": change}
            self._printer.put(self._fd, json_line({**line, "finding": jsonl.finding(finding, lambda _: sample)}))
        reset = any(mark.kind == "nic_reset" and not mark.backlog for mark in moment.marks)
        return reset or any(change != "closed" and finding.severity == CRITICAL for change, finding in changes)


class _Status:
    """Says when writing to a path fails, and when it works again."""

    def __init__(self, printer: Printer, path: str) -> None:
        self._printer = printer
        self._path = path
        self._failing = False
        self._loss = ""

    def update(self, problem: str, loss: str = "") -> None:
        if bool(problem) != self._failing:
            self._printer.warn(f"{self._path}: {problem or 'writing again'}")
        if loss != self._loss:
            self._printer.warn(f"{self._path}: {loss}")
        self._failing = bool(problem)
        self._loss = loss


def _exporter(path: str, printer: Printer) -> Callable[[Moment, Verdict, bool], None]:
    metrics = Metrics(path)
    status = _Status(printer, path)
    slot = Slot("metrics", metrics.write, _METRICS_SECONDS, blocks=True)

    def export(moment: Moment, verdict: Verdict, recording: bool) -> None:
        metrics.note(moment, verdict, recording)
        slot.poll(0.2 if slot.value is None else 0)
        status.update("" if slot.problem == WAITING else slot.problem.replace("cannot read", "cannot write"))

    return export


def run(options: Namespace, config: Settings) -> int:
    journal = DiagnosingJournal(BACKLOG_SECONDS)
    printer = Printer()
    errors.show_with(printer.say)
    export = _exporter(options.metrics_file, printer) if options.metrics_file else None
    recorder = Recorder(options.path, options.max_size)
    status = _Status(printer, options.path)
    announcer = _Announcer(printer, 2 if options.path == "-" else 1)
    try:
        collector = make_collector(options, config, recorder.last_time())
        for sample in live_samples(collector, options.duration):
            with Contained("recording a sample"):
                moment = journal.append(sample)
                recorder.wake(journal)
                verdict = diagnose(moment, config.thresholds)
                if announcer.update(moment, verdict):
                    recorder.clip(sample.time)
                if export:
                    export(moment, verdict, not recorder.problem)
            status.update(recorder.problem, recorder.loss)
            if recorder.reader_gone:
                break
    finally:
        journal.seal()
        if not (complete := recorder.close(journal)):
            printer.warn(f"{options.path}: the end of the recording could not be written")
        errors.show_with(None)
        printer.close()
    return 0 if complete else 1

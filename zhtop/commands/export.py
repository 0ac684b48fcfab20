"""zhtop export"""

from argparse import Namespace
from collections.abc import Iterable

from zhtop.commands.moments import played, time_option
from zhtop.commands.output import write_lines
from zhtop.diagnosis.tracker import Knowledge, Moment
from zhtop.export.folded import folded
from zhtop.files import open_binary_output
from zhtop.history.writer import FileWriter
from zhtop.model.base import UserError
from zhtop.settings import Settings
from zhtop.timeline.journal import DiagnosingJournal
from zhtop.timeline.recording import Recording


def _write_recording(path: str, moments: Iterable[tuple[Knowledge, Moment]]) -> None:
    writer = FileWriter(open_binary_output(path))
    journal = DiagnosingJournal(0)
    last = None
    for before, moment in moments:
        if before != last:  # at the start and after a reboot; so the part opens with all that was known by then
            journal.seal()
            writer.write(journal.blocks)
            journal = DiagnosingJournal(0, before)
        journal.append(moment.sample)
        writer.write(journal.blocks)
        last = moment.known
    journal.seal()
    writer.write(journal.blocks)
    writer.close()


def run(options: Namespace, config: Settings) -> int:
    if options.cpu and options.format == "zht":
        raise UserError("--cpu is for --format folded; a recording always keeps every core")
    recording = Recording(options.file)
    timeline = recording.timeline
    last = recording.require_samples()
    start = time_option("from", options.start, timeline.time_of) or float("-inf")
    end = time_option("to", options.end, timeline.time_of) or float("inf")
    if next(timeline.between(start, end), None) is None:
        raise UserError(f"no sample is in that range; it runs from {timeline.extent()}")
    if options.cpu and last.cpus and max(options.cpu) >= len(last.cpus.user):
        raise UserError(f"--cpu: the recording has cpu0 to cpu{len(last.cpus.user) - 1}")
    moments = played(recording, start, end)
    if options.format == "zht":
        _write_recording(options.output, moments)
    else:
        write_lines(options.output, folded((moment.sample for _, moment in moments), options.cpu))
    return 0

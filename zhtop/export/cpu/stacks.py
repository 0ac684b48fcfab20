"""Which kernel stacks a report shows."""

from zhtop.diagnosis.cpu.usage import Usage
from zhtop.export.postmortem import Postmortem
from zhtop.model.event_kinds import describe_event


def telling_usage(report: Postmortem) -> tuple[Usage, str]:
    """What ran on the worst spike's core while it lasted, or else on the whole host at the end. And a caption."""
    last = report.last
    if worst := report.timeline.worst_spike():
        usage = Usage(worst.cpu)
        span = worst.time, worst.time + (worst.seconds or 0) + last.planned
        caption = f"While {describe_event(worst)}."
    else:
        usage = Usage()
        span = last.time - 60, last.time
        caption = "On all cores, in the last minute."
    for moment in report.timeline.between(*span):
        usage.add(moment.sample)
    return usage, caption

"""zhtop json"""

from argparse import Namespace
from collections.abc import Callable, Iterator
from itertools import islice

from zhtop.commands.moments import live_moments, open_instead_of_host, played
from zhtop.commands.output import print_json
from zhtop.diagnosis.tracker import Moment
from zhtop.diagnosis.verdict import diagnose
from zhtop.export import jsonl
from zhtop.export.values import Json
from zhtop.settings import Settings
lazy from zhtop.collector.slot import Slot
lazy from zhtop.sources.root import Root
lazy from zhtop.sources.tasks.blocked import BLOCKED_BUDGET, blocked_tasks


def _blocked(root: str) -> Callable[[Json], Json]:
    """Gives what to add to each line. The walk has its own thread, since a read of /proc/PID can hang."""
    slot = Slot("blocked", lambda: blocked_tasks(Root(root)), blocks=True)

    def read(line: Json) -> Json:
        if (found := slot.fresh(2 * BLOCKED_BUDGET)) is None:
            return {"blocked": None, "unavailable": line["unavailable"] | {"blocked": slot.problem}}
        waiting, unread = found
        return {"blocked": {"waiting": {where: dict(n) for where, n in waiting.items()}, "unread_processes": unread}}

    return read


def run(options: Namespace, config: Settings) -> int:
    moments: Iterator[Moment]
    if options.file:
        moments = (moment for _, moment in played(open_instead_of_host(options)))
    else:
        moments = live_moments(options, config)
    blocked = _blocked(options.root or "/") if options.blocked else None
    for moment in islice(moments, options.count):
        line = jsonl.line(moment, diagnose(moment, config.thresholds))
        print_json(line | (blocked(line) if blocked else {"blocked": None}))
    return 0

"""zhtop json"""

from argparse import Namespace
from itertools import islice

from zhtop.commands.common import live_moments, open_instead_of_host, played, print_json
from zhtop.diagnosis.verdict import diagnose
from zhtop.export import jsonl
from zhtop.settings import Settings


def _blocked(root: str) -> jsonl.Json:
    from zhtop.sources.details import blocked_tasks
    from zhtop.sources.root import Root

    waiting, unread = blocked_tasks(Root(root))
    return {"waiting": {where: dict(names) for where, names in waiting.items()}, "unread_processes": unread}


def run(options: Namespace, config: Settings) -> int:
    if options.file:
        moments = (moment for _, moment in played(open_instead_of_host(options)))
    else:
        moments = (moment for moment in live_moments(options, config))
    for moment in islice(moments, options.count):
        line = jsonl.line(moment, diagnose(moment, config.thresholds))
        print_json(line | {"blocked": _blocked(options.root or "/") if options.blocked else None})
    return 0

"""zhtop json"""

from argparse import Namespace
from itertools import islice

from zhtop.commands.common import live_moments, open_instead_of_host, played, print_json
from zhtop.diagnosis.verdict import diagnose
from zhtop.export import jsonl
from zhtop.settings import Settings


def run(options: Namespace, config: Settings) -> int:
    if options.file:
        moments = (moment for _, moment in played(open_instead_of_host(options)))
    else:
        moments = (moment for moment in live_moments(options, config))
    for moment in islice(moments, options.count):
        print_json(jsonl.line(moment, diagnose(moment, config.thresholds)))
    return 0

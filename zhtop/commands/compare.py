"""zhtop compare"""

from argparse import Namespace

from zhtop.commands.moments import played
from zhtop.commands.output import write_lines
from zhtop.export.compare import Side, differences
from zhtop.model.text import cells, duration
from zhtop.settings import Settings
from zhtop.timeline.recording import Recording


def run(options: Namespace, config: Settings) -> int:
    recordings = (Recording(options.a), Recording(options.b))
    reviews = []
    titles = []
    for letter, recording in zip("AB", recordings):
        review = Side(config.thresholds)
        for _, moment in played(recording):
            review.add(moment)
        assert review.first and review.last
        length = duration(review.last.sample.time - review.first.sample.start)
        reviews.append(review)
        titles.append(f"{letter}: {review.last.sample.host.name}, {length}")
    rows = [list(map(cells, row)) for row in (("", *titles), *differences(*reviews))]
    widths = [max(map(len, column)) for column in zip(*rows)]
    lines = [
        "  ".join("".join(text) + " " * (width - len(text)) for text, width in zip(row, widths)).rstrip()
        for row in rows
    ]
    write_lines("-", lines if len(lines) > 1 else [*lines, "no difference"])
    return 0

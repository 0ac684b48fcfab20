"""What the sections of a Markdown report are made of."""

import re
from collections.abc import Iterable, Iterator, Sequence

from zhtop.model.text import clean


def text(words: str) -> str:
    """Stays text in any renderer: no markup, link, mention or HTML."""
    return re.sub(
        r"[\\`*\[\]<>|&#~!@$]|(?<!\w)_|_(?!\w)|(?<=\w):(?=//)|(?<=www)\.", lambda m: f"&#{ord(m[0])};", clean(words)
    )


def code(lines: Iterable[str]) -> Iterator[str]:
    """Indented, since a fence could be closed from inside."""
    yield ""
    yield from (f"    {clean(line)}" for line in lines)
    yield ""


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    yield from ("", f"| {' | '.join(header)} |", "|" + " --- |" * len(header))
    yield from (f"| {' | '.join(map(text, row))} |" for row in rows)
    yield ""

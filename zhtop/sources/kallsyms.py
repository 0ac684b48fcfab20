"""/proc/kallsyms: from kernel addresses to function names."""

import re
from array import array
from bisect import bisect_right
from itertools import accumulate

from zhtop.model.text import decode
from zhtop.sources.root import Root

UNKNOWN_FUNCTION = "[unknown]"
_FUNCTION = re.compile(rb"^[0-9a-f]{16} [tTwW] (?!__pfx_|\$)[^\s.;]+", re.MULTILINE)
_NAME_AT = 19
_LONGEST_FUNCTION = 1 << 17


class Symbols:
    """Sorted lines in one buffer: 100,000 symbols cost 4 MB and no object each."""

    def __init__(self, raw: bytes) -> None:
        lines = sorted(_FUNCTION.findall(raw))
        self.hidden = not lines or lines[-1].startswith(b"0" * 16)
        self._text = b"".join(lines)
        self._starts = array("I", accumulate(map(len, lines), initial=0))

    def name(self, address: int) -> str:
        text, starts = self._text, self._starts
        index = bisect_right(starts, b"%016x" % address, hi=len(starts) - 1, key=lambda at: text[at : at + 16])
        if not index:
            return UNKNOWN_FUNCTION
        line = text[starts[index - 1] : starts[index]]
        return decode(line[_NAME_AT:]) if address - int(line[:16], 16) < _LONGEST_FUNCTION else UNKNOWN_FUNCTION


NO_SYMBOLS = Symbols(b"")


class SymbolSource:
    def __init__(self, root: Root) -> None:
        self._root = root
        self._modules: list[bytes] = []
        self._symbols: Symbols | None = None
        self.problem = ""

    def read(self) -> Symbols:
        modules = [line.partition(b" ")[0] for line in self._root.optional("/proc/modules").split(b"\n")]
        if self._symbols is None or modules != self._modules:
            self._modules, self._symbols = modules, Symbols(self._root.optional("/proc/kallsyms"))
            hidden = "kernel functions have no names: /proc/kallsyms needs CAP_SYSLOG and kernel.kptr_restrict below 2"
            self.problem = hidden if self._symbols.hidden else ""
        return self._symbols

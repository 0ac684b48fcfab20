"""/proc/kallsyms: from kernel addresses to function names."""

import re
from bisect import bisect_right
from compression import zstd

from zhtop.model.text import decode
from zhtop.sources.root import Root

UNKNOWN_FUNCTION = "[unknown]"
_FUNCTION = re.compile(rb"([0-9a-f]{16}) [tTwW] (?!__pfx_|\$)([^\s.;]+)")
_LONGEST_FUNCTION = 1 << 17
_MOST_LABELS = 16
_PAGE_BYTES = 4096
_OVERLAP_BYTES = 512


def _function_before(lines: bytes, address: int) -> tuple[int, bytes]:
    """A binary search in the text itself, which is sorted by address."""

    def line_at(offset: int) -> int:
        return lines.rfind(b"\n", 0, offset) + 1

    def address_at(offset: int) -> bytes:
        return lines[line_at(offset) : line_at(offset) + 16]

    end = bisect_right(range(len(lines)), b"%016x" % address, key=address_at)
    best = None
    for _ in range(_MOST_LABELS):
        # Of several names for one address, the kernel lists the best first.
        if end <= 0 or (best and address_at(end - 1) != best[1]):
            break
        end = line_at(end - 1)
        best = _FUNCTION.match(lines, end) or best
    return (int(best[1], 16), best[2]) if best else (0, b"")


class _Table:
    """Sorted lines, kept in small compressed pages: as text they would be a tenth of the recorder's memory."""

    def __init__(self, lines: bytes) -> None:
        self._firsts: list[bytes] = []
        self._pages: list[bytes] = []
        compressor = zstd.ZstdCompressor(level=1)
        start = 0
        while start < len(lines):
            end = lines.find(b"\n", start + _PAGE_BYTES) + 1 or len(lines)
            # The function that holds a page's first addresses may be named just before it.
            earlier = lines.rfind(b"\n", 0, max(start - _OVERLAP_BYTES, 0)) + 1
            self._firsts.append(lines[start : start + 16])
            self._pages.append(compressor.compress(lines[earlier:end], compressor.FLUSH_FRAME))
            start = end

    def function_before(self, address: int) -> tuple[int, bytes]:
        page = bisect_right(self._firsts, b"%016x" % address)
        return _function_before(zstd.decompress(self._pages[page - 1]), address) if page else (0, b"")


class Symbols:
    """Searches the file's text. Parsing its 100,000 lines would cost more than all the lookups of a run."""

    def __init__(self, raw: bytes) -> None:
        # The kernel's own symbols are in order. Those of modules follow, each with a tab, and are not.
        split = raw.rfind(b"\n", 0, raw.find(b"\t")) + 1 if b"\t" in raw else len(raw)
        modules = sorted(raw[split:].splitlines(), key=lambda line: line[:16])
        self.hidden = not (raw.startswith(b"f") or b"\nf" in raw)  # without the right to see them, addresses are 0
        self._tables = () if self.hidden else (_Table(raw[:split]), _Table(b"\n".join(modules)))

    def name(self, address: int) -> str:
        start, name = max((table.function_before(address) for table in self._tables), default=(0, b""))
        return decode(name) if name and address - start < _LONGEST_FUNCTION else UNKNOWN_FUNCTION


NO_SYMBOLS = Symbols(b"")


class SymbolSource:
    def __init__(self, root: Root) -> None:
        self._root = root
        self._read_under: list[bytes] = []
        self._symbols: Symbols | None = None
        self.problem = ""

    def read(self) -> Symbols:
        modules = [line.partition(b" ")[0] for line in self._root.optional("/proc/modules").split(b"\n")]
        conditions = [*modules, self._root.optional("/proc/sys/kernel/kptr_restrict")]
        if self._symbols is None or conditions != self._read_under:
            self._symbols = Symbols(self._root.optional("/proc/kallsyms"))
            self._read_under = conditions
            hidden = "kernel functions have no names: /proc/kallsyms needs CAP_SYSLOG and kernel.kptr_restrict below 2"
            self.problem = hidden if self._symbols.hidden else ""
        return self._symbols

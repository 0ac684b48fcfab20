"""The table of sources. The collector, --disable, "not examined" and the metrics follow from it."""

from typing import NamedTuple


class Source(NamedTuple):
    name: str  # in --disable and in Sample.unavailable
    covers: str  # what cannot be examined without it
    reader: str  # the module in zhtop.collector, and the class there that reads and closes it
    fills: str  # the field of Sample
    period: float = 0  # seconds between readings; 0 is every sample
    blocks: bool = False  # the read can hang, so it gets a thread
    repeats: bool = True  # its last reading stands until the next; otherwise each describes one interval


_TABLE = (
    # The first sets the Sample's time. A reader may use the readings above it.
    Source("cpus", "CPU time", "cpu.TickReader", "cpus", repeats=False),
    Source("softirqs", "softirqs", "cpu.SoftirqReader", "softirqs", repeats=False),
    Source("sampling", "tasks and stacks", "cpu.SamplingReader", "profile", repeats=False),
    Source("estimates", "estimated tasks", "cpu.EstimateReader", "profile", blocks=True, repeats=False),
    Source("symbols", "function names", "cpu.SymbolReader", "", period=5, blocks=True),
    Source("waits", "starvation", "cpu.WaitReader", "waits", blocks=True, repeats=False),
    Source("interrupts", "interrupts", "network.InterruptReader", "interrupts"),
    Source("memcg", "memcgs", "memcgs.MemcgReader", "memcg", blocks=True),
    Source("units", "units", "loops.UnitReader", "units", period=1, blocks=True),
    Source("nics", "NICs", "network.NicReader", "nics", period=5, blocks=True),
    Source("kmsg", "kernel log", "log.KmsgReader", "", blocks=True, repeats=False),
    Source("vitals", "memory pressure", "host.VitalsReader", "vitals", period=1),
    Source("network", "conntrack and TCP", "network.PathReader", "network", period=5, blocks=True),
    Source("census", "defunct processes", "tasks.CensusReader", "census", period=5, blocks=True),
    Source("limits", "cgroup limits", "limits.LimitReader", "limits", period=5, blocks=True),
)
SOURCES = {source.name: source for source in _TABLE}

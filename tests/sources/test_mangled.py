"""Real kernel files, mangled at random, through every source. A source may refuse them but must not break."""

import tempfile
from pathlib import Path

from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.support import put
from zhtop.collector.collector import Collector
from zhtop.commands.output import json_line
from zhtop.diagnosis.verdict import diagnose
from zhtop.export import jsonl
from zhtop.history.reader import BlockReader
from zhtop.model.findings import Thresholds
from zhtop.sources.cpu.kallsyms import Symbols
from zhtop.sources.owners import Owners, naming_path, parse_membership
from zhtop.sources.root import Root
from zhtop.timeline.journal import DiagnosingJournal

CAPTURES = Path(__file__).parents[1] / "captures"
V1, V2 = CAPTURES / "6.1-v1-4", CAPTURES / "6.12-v2-8"
FILES = {str(path.relative_to(V1)): path.read_bytes() for path in (V1 / "proc").rglob("*") if path.is_file()}
FILES |= {
    "dev/kmsg": (V1 / "cmd/kmsg-real-tx-timeout.txt").read_bytes(),
    "sys/fs/cgroup/memory/release_agent": b"\n",
    "sys/fs/cgroup/unified/cgroup.stat": (V2 / "sys/fs/cgroup/cgroup.stat").read_bytes(),
    "sys/devices/system/node/node0/cpulist": b"0-3\n",
    "sys/class/net/eth0/device/uevent": b"DRIVER=virtio_net\n",
    "proc/net/snmp": b"Tcp: OutSegs RetransSegs\nTcp: 5 1\n",
    "proc/sys/kernel/pid_max": b"32768\n",
    "sys/class/net/eth0/ifindex": b"2\n",
    "sys/class/infiniband/efa_0/ports/1/hw_counters/rx_drops": b"4\n",
    "proc/sys/net/netfilter/nf_conntrack_max": b"100\n",
    "proc/sys/net/netfilter/nf_conntrack_count": b"99\n",
    "etc/os-release": b'PRETTY_NAME="Debian"\n',
}
JUNK = st.sampled_from(
    [
        b"",
        b"-",
        b"-1",
        b"9" * 30,
        b"9" * 12,
        b"9" * 5000,
        b" ",
        b"\n",
        b"\xff",
        b"\0",
        b")",
        b":",
        b"nan",
        b"\x1b[2J",
        b"\r\n",
    ]
) | st.binary(max_size=4)
EDITS = st.lists(
    st.tuples(st.sampled_from(sorted(FILES)), st.integers(0, 3000), st.integers(0, 12), JUNK), min_size=5, max_size=60
)


def mangled(edits):
    files = dict(FILES)
    for name, at, length, junk in edits:
        at %= len(files[name]) + 1
        files[name] = files[name][:at] + junk + files[name][at + length :]
    return files


@settings(max_examples=60)
@example([], [("proc/softirqs", 78, 0, b"-1")])
@example([], [("proc/softirqs", 78, 0, b"9" * 30)])
@given(EDITS, EDITS)
def test_mangled_files(first, second):
    with tempfile.TemporaryDirectory() as directory:
        collector, journal = Collector(Root(str(put(Path(directory), mangled(first)))), 0.1), DiagnosingJournal(60)
        collector.start()
        for edits in (first, second, []):
            put(Path(directory), mangled(edits))
            moment = journal.append(collector.tick(0, 0.3))
            assert not [reason for reason in moment.sample.unavailable.values() if "internal" in reason]
            assert json_line(jsonl.line(moment, diagnose(moment, Thresholds()))).decode()[:-1].isprintable()
            assert "internal_error" not in str(jsonl.line(moment, diagnose(moment, Thresholds())))
        collector.close()
        assert len(list(BlockReader(journal.blocks[0]).samples())) == 3, "what was collected must read back"


@given(st.binary(max_size=200), st.integers(0, 2**64 - 1))
def test_any_bytes_as_symbols_or_cgroups(raw, address):
    assert Symbols(b"ffffffff81000000 T " + raw).name(address).isprintable()
    assert Owners(Root("/nonexistent")).of(naming_path(parse_membership(b"0::/" + raw))).label.isprintable()

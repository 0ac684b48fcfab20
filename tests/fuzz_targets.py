"""What the fuzzer calls. Each input that it found a fault with is in fuzz_found/, and is run as a test."""

import itertools
import tempfile

import msgspec

from tests import rings, screens, scripted
from zhtop.commands.output import json_line
from zhtop.diagnosis.verdict import diagnose
from zhtop.export import jsonl, markdown, page, postmortem
from zhtop.history import frames, index
from zhtop.model.base import UserError
from zhtop.model.findings import Thresholds
from zhtop.sources.cpu.sampling import sideband
from zhtop.sources.cpu.sampling.decoder import CoreDecoder
from zhtop.sources.cpu.sampling.stacks import Chains
from zhtop.timeline.journal import DiagnosingJournal
from zhtop.timeline.recording import Recording

SEPARATOR = b"\xc1\xc1"  # never valid in msgpack
KERNEL = rings.Kernel([*scripted.WALK.split(";"), "handle_softirqs", "net_rx_action", "_raw_spin_unlock_irq"])


def recording(data):
    """Checksums would stop nearly every mutation at the door, so odd inputs are framed after they are mutated."""
    if data[:1] == b"\1":
        records = data[1:].split(SEPARATOR)
        data = index.marker_bytes(index.Entry(scripted.START + 85, 0), []) + b"".join(map(scripted.framed, records))
    with tempfile.NamedTemporaryFile(dir="/dev/shm") as file:
        file.write(data)
        file.flush()
        try:
            opened = Recording(file.name)
            played = list(opened.timeline.play())
            for _, moment in played:
                verdict = diagnose(moment, Thresholds())
                assert "internal_error" not in [item.kind for item in verdict.findings]
                assert json_line(jsonl.line(moment, verdict)).decode()[:-1].isprintable()
            report = postmortem.gather(opened, played, Thresholds())
            assert all("".join(form.render(report)).replace("\n", "").isprintable() for form in (markdown, page))
            opened.losses()
            if len(data) % 4 == 0:  # drawing is slow
                ui = screens.replay(file.name, (160, 40))
                assert all(
                    screens.text(ui, key).replace("\n", "").isprintable() for key in ("", "w", "2", "4", "7", "8")
                )
        except UserError:
            return


def recording_seeds():
    samples = list(itertools.islice(scripted.incident(2, 90, 1), 88))
    journal = DiagnosingJournal(60, list(scripted.moments(samples[:84]))[-1].known)
    for sample in samples[84:]:
        journal.append(sample)
    journal.seal()
    block = journal.blocks[0].read()
    yield index.marker_bytes(index.Entry(samples[84].time, 0), []) + block
    yield b"\1" + SEPARATOR.join(msgspec.msgpack.encode(frame[:2]) for frame in frames.read_frames(block))


def ring(data):
    for cgroup_ids in (True, False):
        decoder = CoreDecoder(49, cgroup_ids)
        decoder.feed(data, Chains(KERNEL.symbols), {})
        counted = sum(decoder.user.values()) + sum(sum(stacks.values()) for stacks in decoder.kernel.values())
        assert counted <= decoder.samples <= len(data) // 32
    assert all(getattr(news, "comm", "").isprintable() for news in sideband.parse(data))


def ring_seeds():
    stacks = (scripted.WALK, "vfs_read;handle_softirqs;net_rx_action", "vfs_read;_raw_spin_unlock_irq")
    yield b"".join(
        rings.sample(7, 7, n * n * rings.PERIOD, KERNEL.chain(stacks[n % 3])) for n in range(12)
    ) + rings.sample(7, 7, 0)
    yield rings.fork(8, 7, 1) + rings.rename(8, b"x", 2) + rings.lost(3)


TARGETS = {"recording": (recording, recording_seeds), "ring": (ring, ring_seeds)}

"""Runs of zhtop with few samples to a block, so that many blocks cost little."""

from msgspec.structs import replace

from tests.scripted import AGENT, START, churned, held, quiet
from zhtop import cli
from zhtop.files import create
from zhtop.history.writer import FileWriter
from zhtop.model.events import Event
from zhtop.timeline.timeline import Timeline

PER_BLOCK, STEP = 3, 40


def troubled(blocks, first_block=0):
    """Each sample adds to what every tracker knows, so a state that missed one differs."""
    samples = []
    for number in range(first_block * PER_BLOCK, (first_block + blocks) * PER_BLOCK):
        second, dying = number * STEP, 3000 + number
        events = Event(START + second, "restart", "foo.service"), Event(START + second, "nic_reset", "eth0")
        sample = held(churned(quiet(second, 1, dying=dying, events=events), AGENT, dying), 0, second - 0.8, 0.5)
        samples.append(replace(sample, interval=float(STEP), planned=float(STEP)))
    return samples


def timeline_of(blocks):
    return Timeline(lambda: blocks)


def played(blocks):
    return [moment for _, moment in timeline_of(blocks).play()]


def jumped_to(blocks):
    """Each moment as a replay that has just been opened finds it."""
    return [timeline_of(blocks).at(moment.sample.time) for moment in played(blocks)]


def saved(path, blocks):
    writer = FileWriter(create(str(path)))
    for block in blocks:
        block.sealed = True
    writer.write(blocks)
    writer.close()
    return str(path)


def command(capfd, name, *arguments):
    """The status and the output."""
    status = cli.run(name, list(map(str, arguments)))
    return status, capfd.readouterr().out

"""Makes zhtop/demo.zht: records the incident in the lab guest, then widens that recording to 96 cores."""

import random
import sys
import time
from pathlib import Path

from msgspec.structs import replace

from tests.lab.machine import boot
from tests.lab.stage import HOT, STARVED_RESET, Stage
from tests.scripted import write
from zhtop.commands.demo import PATH
from zhtop.model.cpu import CpuTicks, Irq
from zhtop.model.network import Counter, Queue
from zhtop.timeline.recording import Recording

CORES, DEMO_HOT, QUEUES, HOT_QUEUE, DYING = 96, 39, 32, 5, 68_400
STAGED = (
    "Recorded on a 4-core QEMU guest with Linux 6.1, in which a container really leaked beside 68,400 real dying "
    "memcgs. A test module restored the old memory.numa_stat walk, timed to last 1.5 to 6.6 s, and printed the ENA "
    "lines. Then it was widened: the guest's cpu1 became cpu39, cpu0 and cpu3 stayed, and all other cores repeat "
    "seconds of the guest's cpu2. The host's name and type, its load and the ENA's queues and counters are made up."
)


def record(path):
    machine = boot("6.1", "v1", memory=4096)
    try:
        guest = Stage(machine)
        guest.leak(DYING)
        guest.old_walk(1500)
        for worker in range(2):
            guest.start(f"train-{worker}", "train spin 3", 2)
        guest.start("train-2", "train spin 3", HOT)
        guest.traffic()
        guest.recreate("ecs", "ecs-agent", pause=5, leaks=True)
        with guest.recording() as recorded:
            guest.crash_loop("log-shipper", pause=12, leaks=False)
            for pause, stall_ms in ((14, 1500), (20, 2200), (20, 1800), (20, 6600)):
                time.sleep(pause)
                guest.old_walk(stall_ms)
                guest.kubelet(f"{guest.cgroup}/memory.numa_stat", 0, times=1)
                time.sleep(stall_ms / 1000)
            guest.kernel_says(*STARVED_RESET)
            time.sleep(24)
        path.write_bytes(recorded.path.read_bytes())
    finally:
        machine.close()


def moved(cpu):
    return DEMO_HOT if cpu == HOT else cpu


def renamed(thread, cpu):
    return thread.replace(f"/{cpu}", f"/{moved(cpu)}")


def queue_cpu(queue):
    return DEMO_HOT if queue == HOT_QUEUE else 4 + 3 * queue if queue < 30 else queue + 20


def widen_cores(sample, origins):
    """`origins` gives each wide core the sample and the guest's core that it repeats."""
    ticks = [[column[cpu] for column in origin.cpus.columns()] for origin, cpu in origins]
    runs = {}
    for wide, (origin, cpu) in enumerate(origins):
        shift = 0 if origin is sample and cpu != 2 else 1000 + 8 * wide
        copies = [run for run in origin.profile.runs.get(cpu, ()) if not shift or run.task.comm == "train"]
        tasks = (replace(run.task, tid=run.task.tid + shift, comm=renamed(run.task.comm, cpu)) for run in copies)
        runs[wide] = [replace(run, task=task) for run, task in zip(copies, tasks)]
    profile = replace(
        sample.profile,
        samples=[origin.profile.samples_on(cpu) for origin, cpu in origins],
        runs=runs,
        bursts=tuple(replace(burst, cpu=moved(burst.cpu)) for burst in sample.profile.bursts if burst.cpu != 2),
    )
    counts = {kind: [origin.softirqs.on(cpu, kind) for origin, cpu in origins] for kind in ("NET_RX", "TIMER")}
    waits = [
        replace(wait, cpu=moved(wait.cpu), thread=renamed(wait.thread, wait.cpu))
        for wait in (sample.waits.waits if sample.waits else ())
        if wait.cpu != 2
    ]
    fired = [Irq(str(140 + HOT_QUEUE), f"eth0-Tx-Rx-{HOT_QUEUE}", DEMO_HOT, [counts["NET_RX"][DEMO_HOT]])]
    fired += [Irq(irq.line, irq.name, DEMO_HOT, [irq.on(HOT)]) for irq in sample.interrupts.fired if irq.line.isalpha()]
    return replace(
        sample,
        cpus=CpuTicks(*map(list, zip(*ticks))),
        profile=profile,
        softirqs=replace(sample.softirqs, counts=counts),
        interrupts=replace(sample.interrupts, fired=fired),
        waits=sample.waits and replace(sample.waits, waits=waits),
    )


def stage_ena(sample, resets):
    nic = sample.nics.devices[0]
    rng, queues = random.Random(nic.at), []
    for number in range(QUEUES):
        rx, tx = (round(rng.uniform(6000, 10000) * nic.seconds) for _ in range(2))
        hit = resets * (number == HOT_QUEUE)
        queues.append(
            Queue(number, 140 + number, queue_cpu(number), rx, tx, rx * 8200, tx * 7900, 0, 0, hit, 129 * hit)
        )
    nic = replace(
        nic,
        driver="ena",
        version="2.11.0g",
        queues=tuple(queues),
        rx_bytes=sum(queue.rx_bytes for queue in queues),
        tx_bytes=sum(queue.tx_bytes for queue in queues),
        total_resets=resets,
        reset_reasons={"suspected_poll_starvation": resets} if resets else {},
        allowances={name: Counter(0, 0) for name in ("bw_in", "bw_out", "pps", "conntrack", "linklocal")},
    )
    return replace(sample.nics, devices=(nic,))


def widen(samples):
    rng, resets = random.Random(0), 0
    nodes = ((0, tuple(range(48))), (1, tuple(range(48, 96))))
    for sample in samples:
        kept = {0: 0, 3: 3, DEMO_HOT: HOT}
        origins = [(sample, kept[cpu]) if cpu in kept else (rng.choice(samples), 2) for cpu in range(CORES)]
        events = tuple(
            replace(event, cpu=DEMO_HOT, queue=HOT_QUEUE) if event.kind.startswith("nic_") else event
            for event in sample.events
        )
        resets += sum(event.kind == "nic_reset" for event in events)
        host = replace(sample.host, name="gpu-17", instance_type="p4d.24xlarge", nodes=nodes, staged=STAGED)
        yield replace(
            widen_cores(sample, origins),
            host=replace(host, booted=samples[0].time - 4 * 86400),
            events=events,
            nics=stage_ena(sample, resets),
            vitals=replace(sample.vitals, load=tuple(load + 90 for load in sample.vitals.load)),
        )


def main():
    raw = Path(sys.argv[1] if len(sys.argv) > 1 else "build/demo-guest.zht")
    if not raw.exists():
        raw.parent.mkdir(exist_ok=True)
        record(raw)
    samples = [moment.sample for _, moment in Recording(str(raw)).timeline.play()]
    Path(PATH).unlink(missing_ok=True)
    write(PATH, widen(samples[6:]))  # by then every source has its rates
    Path(PATH).chmod(0o644)


if __name__ == "__main__":
    main()

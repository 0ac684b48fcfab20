"""Made-up hosts, as Samples. They stand in for what cannot exist on a test machine: many cores, days, an ENA."""

import random
from compression import zstd

from msgspec.structs import replace

from zhtop.diagnosis.tracker import Knowledge
from zhtop.diagnosis.trackers import step
from zhtop.diagnosis.verdict import diagnose
from zhtop.files import create
from zhtop.history.writer import FileWriter
from zhtop.model.cpu import CpuTicks, Interrupts, Irq, Softirqs, Wait, Waits
from zhtop.model.events import Event
from zhtop.model.findings import Thresholds
from zhtop.model.host import Host, Pressure, Vitals
from zhtop.model.loops import Unit, Units
from zhtop.model.memcgs import CgroupChange, Memcgs
from zhtop.model.network import Counter, NetPath, Nic, Nics, Queue
from zhtop.model.profile import Burst, Owner, Profile, Run, Task
from zhtop.model.sample import Sample
from zhtop.model.tasks import Census, GroupLimits, Limits, Parent
from zhtop.timeline.journal import DiagnosingJournal

START, HZ = 1_798_898_400.25, 49  # 2027-01-02 14:00:00 UTC
READ = "entry_SYSCALL_64_after_hwframe;do_syscall_64;ksys_read;vfs_read"
WALK = f"{READ};seq_read_iter;memcg_numa_stat_show;mem_cgroup_nr_lru_pages;_find_next_bit"
FAULT = "asm_exc_page_fault;exc_page_fault;do_user_addr_fault;handle_mm_fault;do_anonymous_page;clear_page_erms"
KUBELET = Task(812, 850, "kubelet", Owner("unit", "kubelet.service"), "", "normal", 900)
AGENT = Owner("container", "ecs-agent")
TRAINER = Owner("pod", "ml/train-0", "worker")
STARVED = "suspected_poll_starvation"


def quiet(second, cores=4, kernel=2, dying=40, seed=0, **fields):
    """One second of a healthy host that trains a model."""
    rng, now, half = random.Random(second * 1000 + seed), START + second, cores // 2 if cores >= 4 else cores
    system = [min(max(kernel + rng.randint(-2, 2), 0), 100) for _ in range(cores)]
    user = [(100 - ticks) * rng.randint(55, 70) // 100 for ticks in system]
    idle = [100 - a - b for a, b in zip(system, user)]
    zeros = [0] * cores
    runs = {}
    for cpu in range(cores):
        hits = round(system[cpu] * HZ / 100)
        task = Task(4000, 4001 + cpu, "pt_worker", TRAINER, "python", "normal", 5000)
        runs[cpu] = [Run(task, user[cpu] * HZ // 100, {FAULT: hits} if hits else {})]
    queues = tuple(
        Queue(n, 100 + n, (n * 7 + 4) % cores, 40000, 38000, 50_000_000, 9_000_000, 0, 0, 0, 0) for n in range(8)
    )
    read_at = START + second // 5 * 5
    nic = Nic("eth0", "ena", True, "2.11.0g", read_at, 5, queues, 400_000_000, 72_000_000, Counter(0, 0), 0)
    nodes = tuple((node, tuple(range(node * half, (node + 1) * half))) for node in range(cores // half))
    sample = Sample(
        now,
        1.0,
        host=Host(
            "gpu-17", "5.4.0", "Ubuntu 20.04", "p4d.24xlarge", START - 8 * 86400, nodes, services=("kubelet.service",)
        ),
        cpus=CpuTicks(user, system, zeros, zeros, zeros, zeros, idle),
        profile=Profile(1.0, HZ, [HZ] * cores, runs),
        softirqs=Softirqs(now, 1.0, {"NET_RX": [300] * cores, "TIMER": [60] * cores}),
        interrupts=Interrupts(now, 1.0, [Irq(str(q.irq), f"eth0-Tx-Rx-{q.id}", q.cpu, [290]) for q in queues]),
        waits=Waits(now, []),
        memcg=Memcgs(now, 240, dying, "v1"),
        units=Units((), 31),
        nics=Nics((replace(nic, allowances={"bw_in": Counter(12, 0), "conntrack": Counter(0, 0)}),), 200),
        vitals=Vitals((58.2, 57.0, 55.1), 9812, 4194304, 1 << 30, 600 << 20, 14 << 20, {"cpu": Pressure(1.2, 0.0)}),
        network=NetPath(read_at, 5, Counter(0, 0), Counter(4, 0), (), Counter(9000, 900), Counter(3, 0), 900, 262144),
        census=Census(START, 1200, 3, (Parent(77, "runner", 3),)),
        limits=Limits(read_at, 5, (GroupLimits(TRAINER, 100, 50, 2, 700, 4096),)),
    )
    return replace(sample, **fields)


def held(sample, cpu, began, seconds, task=KUBELET, stack=WALK, starves=False):
    """The sample with a task in the kernel on one core, from `began` for `seconds` after the start."""
    start, end = START + began, START + began + seconds
    inside = min(end, sample.time) - max(start, sample.start)
    if inside <= 0:
        return sample
    ticks, profile, lasted = sample.cpus, sample.profile, min(end, sample.time) - start
    columns = [list(column) for column in ticks.columns()]
    for column in columns:
        column[cpu] = round(column[cpu] * (1 - inside))
    columns[1][cpu] += round(100 * inside)
    others = [replace(run, user=round(run.user * (1 - inside)), stacks={}) for run in profile.runs[cpu] if inside < 1]
    runs = profile.runs | {cpu: [Run(task, 0, {stack: round(inside * HZ)}), *others]}
    hits, ongoing = round(lasted * HZ), end > sample.time
    burst = Burst(cpu, task, start, round(lasted, 3), hits, 0, {stack: hits}, ongoing)
    bursts = (*profile.bursts, burst) if lasted >= 0.14 else profile.bursts
    sample = replace(sample, cpus=CpuTicks(*columns), profile=replace(profile, runs=runs, bursts=bursts))
    if not starves:
        return sample
    if ongoing:
        wait = Wait(cpu, f"ksoftirqd/{cpu}", 1.0, 0, 0, stuck=max(round(lasted - 0.5, 3), 0))
        counts = {
            kind: [n * (at != cpu or inside < 1) for at, n in enumerate(row)]
            for kind, row in sample.softirqs.counts.items()
        }
        sample = replace(sample, softirqs=replace(sample.softirqs, counts=counts))
    else:
        wait = Wait(cpu, f"ksoftirqd/{cpu}", 1.0, seconds, 3, was_stuck=max(seconds - 1.5, 0))
    return replace(sample, waits=Waits(sample.time, [wait]))


def churned(sample, owner, dying, freed_after=None, at=0.5):
    """The sample with one cgroup made and removed in it. `dying` is the count before."""
    time, memcg = sample.start + at, sample.memcg
    changes = (*memcg.changes, CgroupChange(time - 0.05, owner, False), CgroupChange(time, owner, True))
    levels = (*memcg.levels, (time, dying + 1), *([(time + freed_after, dying)] if freed_after else []))
    return replace(sample, memcg=replace(memcg, dying=levels[-1][1], changes=changes, levels=levels))


def incident(cores=96, seconds=100, hot=39):
    """A container leaks every 5 s; kubelet walks the memcgs at 20, 50 and 80 s; the last walk resets the NIC."""
    for second in range(1, seconds + 1):
        dying = 68_400 + (second - 1) // 5
        sample = quiet(second, cores, dying=dying)
        if second % 5 == 0:
            sample = churned(sample, AGENT, dying)
        for began, length in ((20.3, 2.1), (50.3, 2.4), (80.3, 6.6)):
            sample = held(sample, hot, began, length, starves=length > 5)
        if second == 87:
            logged = (Event(START + 86.9, kind, "eth0", hot, 5, STARVED, 6.596) for kind in ("nic_stall", "nic_reset"))
            sample = replace(sample, events=tuple(logged))
        restarts = 400 + second // 10
        if second % 10 == 0:
            sample = replace(sample, events=(Event(sample.time, "restart", "foo.service", reason="status 1"),))
        unit = Unit("foo.service", "activating", "auto-restart", restarts, "exit-code", "status 1")
        yield replace(sample, units=Units((unit,), 31))


def moments(samples):
    known = Knowledge()
    for sample in samples:
        moment = step(known, sample)
        known = moment.known
        yield moment


def verdict(samples, **options):
    *_, last = moments(samples)
    return diagnose(last, Thresholds(), **options)


def framed(payload):
    """One frame of a recording, with whatever is given inside."""
    return zstd.compress(payload, options={zstd.CompressionParameter.checksum_flag: True})


def write(path, samples, close=True):
    journal, writer = DiagnosingJournal(120), FileWriter(create(str(path)))
    for sample in samples:
        journal.append(sample)
        writer.write(journal.blocks)
    if close:
        journal.seal()
    writer.write(journal.blocks)
    writer.close()
    return str(path)

"""From raw call chains to named stacks, with interrupt work told apart from the task that it interrupted."""

import sys
from typing import NamedTuple

from zhtop.model.profile import NO_SYMBOLS, Stack
from zhtop.sources.cpu.kallsyms import Symbols

_FIRST_MARKER = 2**64 - 4095
_REMEMBERED = 8192
_SOFTIRQ_ENTRIES = frozenset({"__do_softirq", "handle_softirqs", "__softirqentry_text_start"})
_SOFTIRQS = {
    "net_rx_action": "NET_RX",
    "net_tx_action": "NET_TX",
    "run_timer_softirq": "TIMER",
    "blk_done_softirq": "BLOCK",
    "irq_poll_softirq": "IRQ_POLL",
    "tasklet_action": "TASKLET",
    "tasklet_action_common": "TASKLET",
    "tasklet_hi_action": "HI",
    "run_rebalance_domains": "SCHED",
    "sched_balance_softirq": "SCHED",
    "hrtimer_run_softirq": "HRTIMER",
    "rcu_core": "RCU",
    "rcu_core_si": "RCU",
    "rcu_process_callbacks": "RCU",
}
_HARDIRQ_ENTRIES = frozenset({"handle_irq_event", "hrtimer_interrupt", "handle_percpu_devid_irq"})
_INTERRUPT_ENTRIES = _SOFTIRQ_ENTRIES | _HARDIRQ_ENTRIES | _SOFTIRQS.keys()


class Chain(NamedTuple):
    stack: Stack
    interrupt: str  # such as "[softirq NET_RX]"; empty for the task's own work
    unmasks: bool  # the leaf turns interrupts back on, so missing samples belong here


def classify(frames: list[str]) -> Chain:
    if not frames:
        return Chain(NO_SYMBOLS, "", False)
    unmasks = "unlock_irq" in frames[-1] or "rstat_flush" in frames[-1]  # kernels without preemption inline the unlock
    interrupt = ""
    if not _INTERRUPT_ENTRIES.isdisjoint(frames) and "run_ksoftirqd" not in frames:
        frames = frames[next(index for index, name in enumerate(frames) if name in _INTERRUPT_ENTRIES) :]
        kind = next((_SOFTIRQS[name] for name in frames if name in _SOFTIRQS), "")
        interrupt = "[irq]" if frames[0] in _HARDIRQ_ENTRIES else f"[softirq {kind}]" if kind else "[softirq]"
    return Chain(";".join(frames), interrupt, unmasks)


class _Names(dict[int, str]):
    def __init__(self, symbols: Symbols) -> None:
        self._symbols = symbols

    def __missing__(self, address: int) -> str:
        if len(self) >= 3 * _REMEMBERED:
            self.clear()
        name = self[address] = sys.intern(self._symbols.name(address))  # the kernel has only so many
        return name


class Chains(dict[bytes, Chain]):
    """Resolves each distinct chain once. No address leaves this class."""

    def __init__(self, symbols: Symbols) -> None:
        self.symbols = symbols
        self._names = _Names(symbols)
        self._shared: dict[Chain, Chain] = {}  # many raw chains have one stack

    def __missing__(self, raw: bytes) -> Chain:
        if len(self) >= _REMEMBERED:
            self.clear()
            self._shared.clear()
        addresses = [] if self.symbols.hidden else [at for at in memoryview(raw).cast("Q") if at < _FIRST_MARKER]
        names = self._names
        # A return address can be one past the end of its function.
        frames = [names[address - 1] for address in addresses[:0:-1]] + [names[leaf] for leaf in addresses[:1]]
        chain = classify(frames)
        chain = self[raw] = self._shared.setdefault(chain, chain)
        return chain

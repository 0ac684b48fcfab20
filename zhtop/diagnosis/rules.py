"""The table of findings. Their rank, check --only and the metrics follow from it. docs/findings.md lists each rule."""

from collections.abc import Callable, Iterable, Iterator

from zhtop.diagnosis.case import Case
from zhtop.diagnosis.cpu.rules import core_spike, starvation
from zhtop.diagnosis.host.rules import pressure
from zhtop.diagnosis.log.rules import kernel_stall
from zhtop.diagnosis.loops.rules import crash_loop
from zhtop.diagnosis.memcgs.rules import memcg_leak
from zhtop.diagnosis.network.rules import conntrack, nic_allowance, nic_reset, nic_stall
from zhtop.diagnosis.tasks.rules import pid_exhaustion
from zhtop.model.events import WARNING
from zhtop.model.findings import Finding

type Rule = Callable[[Case], Iterable[Finding]]


def failed_trackers(case: Case) -> Iterator[Finding]:
    for name, failure in case.known.failures.items():
        summary = f"zhtop's {name} tracker failed, so its findings may be missing: {failure.problem}"
        yield Finding("internal_error", f"{name} tracker", WARNING, summary, failure.time, failure.time)


# Each kind with its rules. Of two findings that are as grave, the kind above comes first.
FINDING_KINDS: dict[str, tuple[Rule, ...]] = {
    "memcg_leak": (memcg_leak,),
    "core_spike": (core_spike,),
    "starvation": (starvation,),
    "nic_reset": (nic_reset,),
    "nic_stall": (nic_stall,),
    "crash_loop": (crash_loop,),
    "kernel_stall": (kernel_stall,),
    "pressure": (conntrack, pressure),
    "pid_exhaustion": (pid_exhaustion,),
    "nic_allowance": (nic_allowance,),
    "internal_error": (failed_trackers,),
}

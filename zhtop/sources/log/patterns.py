"""The kernel log lines that zhtop understands.

Named groups: `q` a queue, `cpu` a core, `who` a subject, `why` a reason; `us`, `ms` or `s` how long it had lasted;
`napi` whether NAPI was scheduled but not run. Nothing else of a line is kept.
"""

from typing import NamedTuple

STARVED = "suspected_poll_starvation"

# Older kernels first name the process that they chose, and then the one that they killed, which may be its child.
OOM_VICTIM = "oom_victim"


class Form(NamedTuple):
    kind: str
    reason: str
    pattern: str


# "stall" is an event and also explains a reset that follows; "cause" only explains one.
# The watchdog's own "CPU:" ran the timer and is not the starved core, so it is not captured.
NIC_FORMS = (
    Form("stall", "os_netdev_wd", r"TX q (?P<q>\d+) is paused for too long \(threshold \d+\)\. Time ?since last napi (?P<us>\d+) usec\. napi scheduled: (?P<napi>\d)"),
    Form("stall", "os_netdev_wd", r"TX q (?P<q>\d+) is paused for too long \(threshold \d+\)\. usecs since napi (?P<us>\d+)\. napi scheduled: (?P<napi>\d)\. napi CPU: (?P<cpu>\d+)?"),
    Form("cause", STARVED, r"napi handler hasn't been called for a long time but is scheduled"),
    Form("stall", "os_netdev_wd", r"Transmit time out"),
    Form("stall", "os_netdev_wd", r"NETDEV WATCHDOG: (?:CPU: \d+|(?P<who>\S+) \(\S*\)): transmit queue (?P<q>\d+) timed out(?: (?P<ms>\d+) ms)?"),
    Form("stall", "os_netdev_wd", r"TX timeout on queue: (?P<q>\d+), .* (?P<us>\d+) usecs ago"),
    Form("stall", "os_netdev_wd", r"TX timeout on queue: (?P<q>\d+), .* usecs since last trans: (?P<us>\d+)"),
    Form("stall", "missing_tx_cmpl", r"Found a Tx that wasn't completed on time, qid (?P<q>\d+), index \d+\.(?: (?P<us>\d+) usecs have passed)?"),
    Form("stall", "missing_tx_cmpl", r"TX hasn't completed, qid (?P<q>\d+), index \d+\. (?P<us>\d+) usecs from last napi execution, napi scheduled: (?P<napi>\d)"),
    Form("stall", "missing_tx_cmpl", r"TX hasn't completed, qid (?P<q>\d+), index \d+\. \d+ msecs since last interrupt, (?P<ms>\d+) msecs since last napi execution, napi scheduled: (?P<napi>\d)"),
    Form("stall", "missing_tx_cmpl", r"\[1/2\] \d+ new missed TX completions, qid: (?P<q>\d+), \d+ msecs since interrupt, (?P<ms>\d+) msecs since napi, napi scheduled: (?P<napi>\d)"),
    Form("cause", "", r"\[2/2\] qid: (?P<q>\d+), highest TX completion pending time .* napi CPU: (?P<cpu>\d+)"),
    Form("cause", "", r"\[2/2\] qid: (?P<cpu>\d+), napi CPU: (?P<q>\d+)"),  # the driver swaps these two
    Form("cause", "missing_tx_cmpl", r"The number of lost tx completions is above the threshold"),
    Form("cause", "missing_tx_cmpl", r"Lost TX completions are above the threshold(?:.*, (?P<ms>\d+) msecs since last napi execution\.(?: qid (?P<q>\d+))?)?"),
    Form("cause", "missing_tx_cmpl", r"\[1/2\] Lost TX completions are above threshold.*, (?P<ms>\d+) msecs since napi, qid: (?P<q>\d+)"),
    Form("cause", "wd_expired", r"Keep alive watchdog timeout"),
    Form("cause", "missing_intr", r"Potential MSIX issue on [RT]x side Queue = (?P<q>\d+)"),
    Form("cause", "admin_to", r"ENA admin queue is not in running state|The ena device didn't send a completion for the admin cmd"),
    Form("cause", "missing_admin_interrupt", r"The ena device sent a completion but the driver didn't receive a MSI-X interrupt"),
    Form("cause", "device_request_reset", r"The device has detected an unhealthy state, reset is requested"),
    Form("cause", "bad_req_id", r"Invalid req_id \d+ in qid (?P<q>\d+)"),
    Form("begin", "", r"Trigger reset is on"),
    Form("end", "", r"Device reset completed"),
    Form("failed", "", r"Re(?:set|store) attempt failed\."),
)  # fmt: skip

HOST_FORMS = (
    Form("soft_lockup", "", r"(?:NMI )?(?:watchdog: )?BUG: soft lockup - CPU#(?P<cpu>\d+) stuck for (?P<s>\d+)s! \[(?P<who>.{0,64}):\d+\]"),
    Form("hard_lockup", "", r"(?:NMI )?(?:watchdog: )?(?:CPU\d+: )?Watchdog detected hard LOCKUP on cpu (?P<cpu>\d+)"),
    Form("rcu_stall", "", r"(?:rcu: )?INFO: rcu_\w+ (?:self-)?detected (?:expedited )?stall(?:s? on CPU|, but suppressed)"),
    Form("hung_task", "", r"INFO: task (?P<who>.{0,64}):\d+ blocked (?:in I/O wait )?for more than (?P<s>\d+) seconds"),
    Form("oom_kill", "cgroup limit", r"Memory cgroup out of memory: Kill(?:ed)? process \d+ \((?P<who>.{0,64})\) (?:total-vm|score)"),
    Form("oom_kill", "host memory", r"Out of memory(?: \(\w+\))?: Kill(?:ed)? process \d+ \((?P<who>.{0,64})\) (?:total-vm|score)"),
    Form(OOM_VICTIM, "", r"Killed process \d+ \((?P<who>.{0,64})\) total-vm"),
    Form("gpu_xid", "", r"NVRM: Xid \((?:PCI:)?(?P<who>[0-9a-fA-F:.]+)[^)]*\): (?P<why>\d+)"),
    Form("nvme_timeout", "", r"nvme (?P<who>nvme\d+): I/O .*QID \d+ timeout(?:, (?P<why>aborting|reset controller|disable controller|completion polled))?"),
    Form("conntrack_full", "", r"nf_conntrack: (?:nf_conntrack: )?table full"),
    Form("pid_limit", "", r"cgroup: fork rejected by pids controller in (?P<who>/\S*)"),
)  # fmt: skip

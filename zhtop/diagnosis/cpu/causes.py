"""What a kernel stack means. The telling frame is rarely the leaf, so causes match on the whole stack."""

import re
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from zhtop.model.profile import NO_SYMBOLS, Stack


class Cause(NamedTuple):
    name: str
    doing: str
    frames: str  # a pattern for any one function name in the stack
    tells: tuple[str, ...] = ()  # functions that name the cause better than their callees
    yields: bool = True


MEMCG_WALK = "memcg_walk"
STATS_FLUSH = "stats_flush"
LOCK = "lock"
# Causes whose cost grows with the number of dying memcgs.
MEMCG_CAUSES = (MEMCG_WALK, STATS_FLUSH, "memcg_iteration")

# The first match wins.
CAUSES = (
    Cause(
        MEMCG_WALK,
        "walking every memcg, dying ones included",
        r"(?<!count_shadow_nodes;)mem_cgroup_(node_)?nr_lru_pages|memcg_sum_events|accumulate_memcg_tree"
        r"|tree_stat|tree_events|memcg_(numa_)?stat_show(;(cpumask_next|_*find_next_bit))*(?=;$)"
        r"|(memcg_numa_stat_show|memcg_stat_show|memory_stat_show|mem_cgroup_usage);mem_cgroup_iter",
        ("mem_cgroup_nr_lru_pages", "memcg_numa_stat_show", "memcg_stat_show"),
        yields=False,
    ),
    Cause(
        LOCK,
        "waiting for a lock that another task holds",
        r"\w*queued_(spin|read|write)_lock_slowpath|osq_lock|(mutex|rwsem)_(spin_on_owner|optimistic_spin)",
    ),
    Cause(
        STATS_FLUSH,
        "flushing memcg statistics",
        r"(cgroup|css)_rstat_flush\w*|_*mem_cgroup_flush_stats\w*|do_flush_stats|mem(ory|cg1?)_stat_(format|show)",
    ),
    Cause("compaction", "compacting memory", r"compact_zone|try_to_compact_pages|kcompactd"),
    Cause("reclaim", "reclaiming memory", r"shrink_(node|lruvec|slab)\w*|try_to_free_\w*pages|balance_pgdat"),
    Cause("memcg_iteration", "iterating over memcgs", r"mem_cgroup_iter|lru_gen_seq_\w+"),
    Cause("writeback", "writing back dirty pages", r"wb_writeback|do_writepages|balance_dirty_pages\w*"),
    Cause(
        "page_faults", "handling page faults", r"_*handle_mm_fault|do_user_addr_fault|_*do_page_fault|exc_page_fault"
    ),
    Cause("unmapping", "unmapping memory", r"unmap_vmas|exit_mmap"),
    Cause(
        "timers",
        "running timers",
        r"run_timer_softirq|_*run_timers|__hrtimer_run_queues|estimation_timer|ip_vs_estimation_kthread",
    ),
    Cause("yielding", "spinning in sched_yield", r"\w*sched_yield"),
)
BY_NAME = {cause.name: cause for cause in CAUSES}

# Helpers that everything calls, and entry code: their caller says what is going on.
_GENERIC = re.compile(
    r"\[.*|_*raw_(spin|read|write)_.*|.*queued_\w+_slowpath|osq_lock|.*_spin_on_owner|_*find_(next|first)_\w*bit"
    r"|_*(pi_|arch_)?(mem(cpy|set|move|cmp)\w*|(clear|copy)_(page|user)\w*|copy_(to|from)_\w+|str(len|cmp))"
    r"|rep_(movs|stos)_\w+"
    r"|_*rcu_(read_\w+|all_qs)|_*cond_resched|preempt_count_\w+|cpumask_next\w*|css_next_\w+|.*_(return_)?thunk\w*"
    r"|srso_\w+|_*(mutex_|down_|up_)(un)?(lock|read|write)|asm_\w+|entry_\w+|error_entry|(irqentry|syscall)_(exit|enter)\w*"
    r"|native_\w+|pv_native_\w+|kvm_wait|__pv_\w+|__fentry__|ftrace_\w+|klp_\w+"
)
_ENTRY_CODE = re.compile(
    r"\A((entry_\w+|do_syscall_64|x64_sys_call|asm_\w+|ret_from_fork\w*|(do_)?el0\w*|invoke_syscall);)*"
)
_MAJORITY = 0.5
_WORTH_NAMING = 0.1


@lru_cache(maxsize=1)
def _patterns() -> list[tuple[Cause, re.Pattern[str]]]:
    return [(cause, re.compile(f";(?:{cause.frames});")) for cause in CAUSES]


@lru_cache(maxsize=4096)
def cause_of_stack(stack: Stack) -> Cause | None:
    framed = f";{stack};"
    return next((cause for cause, pattern in _patterns() if pattern.search(framed)), None)


@lru_cache(maxsize=8192)
def telling_frame(stack: Stack) -> str:
    frames = stack.split(";")
    if "mem_cgroup_" in stack and (cause := cause_of_stack(stack)):
        for name in cause.tells:
            if name in frames:
                return name
    return next((name for name in reversed(frames) if not _GENERIC.fullmatch(name)), frames[-1])


def past_entry(stack: Stack) -> Stack:
    """Without the entry code that every stack begins with."""
    return _ENTRY_CODE.sub("", stack, count=1)


def top_functions(stacks: Mapping[Stack, int]) -> list[tuple[str, int]]:
    counts: Counter[str] = Counter()
    for stack, count in stacks.items():
        counts[telling_frame(stack)] += count
    return counts.most_common()


def top_function(stacks: Mapping[Stack, int]) -> str:
    """Empty where there are no stacks, or their functions have no names."""
    functions = top_functions(stacks)
    if not functions or functions[0][0] == NO_SYMBOLS:
        return ""
    counts = dict(functions)
    total = sum(stacks.values())
    tells = next((cause.tells for cause in CAUSES if functions[0][0] in cause.tells), ())
    return next((name for name in tells if counts.get(name, 0) >= _WORTH_NAMING * total), functions[0][0])


def cause_of(stacks: Mapping[Stack, int]) -> Cause | None:
    counts: Counter[Cause | None] = Counter()
    for stack, count in stacks.items():
        counts[cause_of_stack(stack)] += count
    return next((cause for cause, count in counts.most_common(1) if count >= _MAJORITY * counts.total()), None)

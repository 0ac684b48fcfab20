"""Prometheus metrics for node_exporter's textfile collector. No label names a core, task or unit."""

import os
import tempfile
from collections import deque
from collections.abc import Iterator

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from zhtop import __version__
from zhtop.diagnosis.digest import Moment
from zhtop.diagnosis.verdict import Verdict
from zhtop.model.base import UserError
from zhtop.model.events import SEVERITIES
from zhtop.model.findings import KINDS
from zhtop.model.sample import SOURCES
from zhtop.model.text import clean

WINDOW = 300.0  # a stall stays visible for several scrapes


def _is_ours(path: str) -> bool:
    if os.path.islink(path) or not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return b"# HELP zhtop_".startswith(file.read(13))


class Peak:
    """The largest value of the last few minutes."""

    def __init__(self) -> None:
        self._candidates: deque[tuple[float, float]] = deque()

    def note(self, time: float, value: float) -> float:
        while self._candidates and self._candidates[-1][1] <= value:
            self._candidates.pop()
        self._candidates.append((time, value))
        while self._candidates[0][0] < time - WINDOW:
            self._candidates.popleft()
        return self._candidates[0][1]


class Metrics(Collector):
    def __init__(self, path: str) -> None:
        if not os.access(os.path.dirname(path) or ".", os.W_OK):
            raise UserError(f"--metrics-file: cannot write in the directory of {path}")
        if os.path.lexists(path) and not _is_ours(path):
            raise UserError(f"--metrics-file: {path} exists and is not zhtop's; choose another name")
        self._path = path
        self._stall, self._wait = Peak(), Peak()
        self._latest: tuple[Moment, Verdict, float, float, bool] | None = None
        self._registry = CollectorRegistry()
        self._registry.register(self)

    def note(self, moment: Moment, verdict: Verdict, recording: bool) -> None:
        time = moment.sample.time
        stall = max((mark.seconds or 0 for mark in moment.marks if mark.kind == "spike"), default=0)
        wait = max((wait.longest for wait in moment.sample.waits.waits), default=0) if moment.sample.waits else 0
        self._latest = moment, verdict, self._stall.note(time, stall), self._wait.note(time, wait), recording

    def write(self) -> bool:
        """Atomic. prometheus_client's own writer follows a link at its temporary name, which root must not."""
        fd, temporary = tempfile.mkstemp(".tmp", ".zhtop-", os.path.dirname(self._path) or ".")
        try:
            with open(fd, "wb") as file:
                os.fchmod(fd, 0o644)  # node_exporter runs as another user
                file.write(generate_latest(self._registry))
            os.replace(temporary, self._path)
        except OSError:
            os.unlink(temporary)
            raise
        return True

    def collect(self) -> Iterator[Metric]:
        if self._latest is None:
            return
        moment, verdict, stall, wait, recording = self._latest
        sample, digest, host = moment.sample, moment.digest, moment.sample.host
        log_known = "kmsg" not in sample.unavailable or sample.nics is not None
        # What is not known has no series, so that it is never taken for zero.
        gauges = (
            ("memcg_live", "Live memory cgroups.", sample.memcg and sample.memcg.live),
            ("memcg_dying", "Removed memory cgroups that the kernel still holds.", sample.memcg and sample.memcg.dying),
            ("longest_stall_seconds", "Longest kernel spike of the last 5 minutes.", sample.cpus and stall),
            (
                "longest_wait_seconds",
                "Longest wait of a core's kernel threads in the last 5 minutes.",
                sample.waits and wait,
            ),
            ("last_sample_timestamp_seconds", "When the latest sample was taken.", sample.time + sample.skew),
            ("recording", "Whether the recording is being written.", recording),
        )
        counters = (
            ("spikes", "Kernel spikes.", sample.cpus and digest.spikes.total),
            ("unit_restarts", "Automatic restarts of systemd units.", sample.units and digest.totals.get("restart", 0)),
            ("cgroup_removals", "Cgroups that were removed.", sample.memcg and digest.ledger.removals),
            (
                "nic_resets",
                "NIC resets, with those in the log at start.",
                digest.totals.get("nic_reset", 0) if log_known else None,
            ),
        )
        for family, rows in ((GaugeMetricFamily, gauges), (CounterMetricFamily, counters)):
            yield from (
                family(f"zhtop_{name}", text, value) for name, text, value in rows if isinstance(value, int | float)
            )

        findings = GaugeMetricFamily("zhtop_findings", "Open findings.", labels=("kind", "severity"))
        for kind in KINDS:
            for severity, name in enumerate(SEVERITIES):
                findings.add_metric(
                    (kind, name), sum((f.kind, f.severity) == (kind, severity) for f in verdict.findings)
                )
        sources = GaugeMetricFamily("zhtop_source_up", "Whether a source answers in full.", labels=("source",))
        for source in SOURCES:
            sources.add_metric((source,), source not in sample.unavailable)
        info = GaugeMetricFamily(
            "zhtop_host_info", "What the host is.", labels=("version", "kernel", "image", "instance_type")
        )
        info.add_metric([clean(value) for value in (__version__, host.kernel, host.image, host.instance_type)], 1)
        yield from (findings, sources, info)

"""Prometheus metrics for node_exporter's textfile collector. No label names a core, task or unit."""

import os
import tempfile
from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from zhtop import __version__
from zhtop.diagnosis.rules import FINDING_KINDS
from zhtop.diagnosis.tracker import Moment
from zhtop.diagnosis.verdict import Verdict
from zhtop.export.cpu.figures import longest_stall, longest_wait, spike_count
from zhtop.export.loops import restart_count
from zhtop.export.memcgs import dying_count, live_count, removal_count
from zhtop.export.network import reset_count
from zhtop.model.base import UserError
from zhtop.model.events import SEVERITIES
from zhtop.model.sample import Sample
from zhtop.model.sources import SOURCES
from zhtop.model.text import clean

WINDOW = 300.0  # a stall stays visible for several scrapes


class Measure(NamedTuple):
    name: str
    help: str
    value: Callable[[Moment], float | None]  # what is not known has no series, so that it is never taken for zero
    family: type[GaugeMetricFamily | CounterMetricFamily] = GaugeMetricFamily
    peak: bool = False  # the largest of the last few minutes


MEASURES = (
    Measure("memcg_live", "Live memory cgroups.", live_count),
    Measure("memcg_dying", "Removed memory cgroups that the kernel still holds.", dying_count),
    Measure("longest_stall_seconds", "Longest kernel spike of the last 5 minutes.", longest_stall, peak=True),
    Measure("longest_wait_seconds", "Longest wait of a core's kernel threads in the last 5 minutes.", longest_wait, peak=True),
    Measure("last_sample_timestamp_seconds", "When the latest sample was taken.", lambda moment: moment.sample.time + moment.sample.skew),
    Measure("spikes", "Kernel spikes.", spike_count, CounterMetricFamily),
    Measure("unit_restarts", "Automatic restarts of systemd units.", restart_count, CounterMetricFamily),
    Measure("cgroup_removals", "Cgroups that were removed.", removal_count, CounterMetricFamily),
    Measure("nic_resets", "NIC resets, with those in the log at start.", reset_count, CounterMetricFamily),
)  # fmt: skip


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
        self._peaks = {measure.name: Peak() for measure in MEASURES if measure.peak}
        self._latest: tuple[Sample, Verdict, dict[str, float], bool] | None = None
        self._registry = CollectorRegistry()
        self._registry.register(self)

    def note(self, moment: Moment, verdict: Verdict, recording: bool) -> None:
        values = {}
        for measure in MEASURES:
            if (value := measure.value(moment)) is not None:
                peak = self._peaks.get(measure.name)
                values[measure.name] = peak.note(moment.sample.time, value) if peak else value
        self._latest = moment.sample, verdict, values, recording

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
        sample, verdict, values, recording = self._latest
        for measure in MEASURES:
            if measure.name in values:
                yield measure.family(f"zhtop_{measure.name}", measure.help, values[measure.name])
        yield GaugeMetricFamily("zhtop_recording", "Whether the recording is being written.", recording)

        findings = GaugeMetricFamily("zhtop_findings", "Open findings.", labels=("kind", "severity"))
        for kind in FINDING_KINDS:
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
        host = sample.host
        info.add_metric([clean(value) for value in (__version__, host.kernel, host.image, host.instance_type)], 1)
        yield from (findings, sources, info)

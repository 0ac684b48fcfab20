"""The JSON forms. docs/json.md lists the keys, which are kept from release to release."""

from collections.abc import Callable

from msgspec.structs import asdict

from zhtop.diagnosis.tracker import Moment
from zhtop.diagnosis.verdict import Verdict, forgotten
from zhtop.export.cpu.figures import cpus_json, owners_json
from zhtop.export.host import host_json
from zhtop.export.loops import containers_json, units_json
from zhtop.export.memcgs import memcg_json
from zhtop.export.network import network_json, nics_json
from zhtop.export.tasks import defunct_json
from zhtop.export.values import Json
from zhtop.model.event_kinds import describe_event, kind_of
from zhtop.model.events import SEVERITIES, Event
from zhtop.model.findings import Finding, Story
from zhtop.model.sample import Sample
from zhtop.model.times import iso

# The subjects' keys, in the order of a line. Each is null where its source gave nothing.
JSON_KEYS: dict[str, Callable[[Moment], object]] = {
    "host": host_json,
    "cpus": cpus_json,
    "memcg": memcg_json,
    "units": units_json,
    "containers": containers_json,
    "nics": nics_json,
    "network": network_json,
    "owners": owners_json,
    "defunct": defunct_json,
}


def event(item: Event, sample: Sample) -> Json:
    kind = kind_of(item)
    return {
        "kind": item.kind,
        "time": iso(item.time, sample),
        "severity": SEVERITIES[item.level],
        "summary": describe_event(item),
        kind.subject_key: item.subject or None,
        "cpu": item.cpu,
        "queue": item.queue,
        kind.reason_key: item.reason or None,
        "seconds": item.seconds,
        "count": item.count,
        "before_start": item.backlog,
    }


def finding(item: Finding, clock_at: Callable[[float], Sample]) -> Json:
    return {
        "kind": item.kind,
        "severity": SEVERITIES[item.severity],
        "summary": item.summary,
        "subject": item.subject,
        "culprit": item.culprit or None,
        "cpu": item.cpu,
        "time": iso(item.time, clock_at(item.time)),
        "last_seen": iso(item.last, clock_at(item.last)),
        "evidence": item.evidence,
        "commands": item.commands,
        "stack": item.stack.split(";") if item.stack else None,
    }


def story(item: Story | None) -> Json | None:
    if item is None:
        return None
    links = [asdict(link) for link in item.links]
    return {"severity": SEVERITIES[item.severity], "summary": item.summary, "links": links, "remedy": item.remedy}


def line(moment: Moment, verdict: Verdict) -> Json:
    sample = moment.sample
    return {
        "time": iso(sample.time, sample),
        "interval": sample.interval,
        **{key: value(moment) for key, value in JSON_KEYS.items()},
        "events": [event(item, sample) for item in moment.events],
        "findings": [finding(item, lambda _: sample) for item in verdict.findings],
        "story": story(verdict.story),
        "unavailable": sample.unavailable | forgotten(moment),
    }

"""The JSON, metrics and part of the report of memory cgroups."""

from zhtop.diagnosis import cadence
from zhtop.diagnosis.memcgs import trend
from zhtop.diagnosis.memcgs.rules import lifetime_rate
from zhtop.diagnosis.memcgs.tracker import MEMCGS
from zhtop.diagnosis.tracker import Moment
from zhtop.export import html_parts
from zhtop.export.postmortem import Postmortem
from zhtop.export.values import Json, rounded
from zhtop.model.text import number


def memcg_json(moment: Moment) -> Json:
    sample = moment.sample
    state = moment.state(MEMCGS)
    memcg = sample.memcg
    grown = trend.growth(state.trend)
    makers = [
        {
            "name": maker.name,
            "kind": maker.owner.kind,
            "nested": maker.nested,
            "created": maker.made,
            "removed": maker.removed,
            "per_minute": rounded(cadence.per_minute(maker.starts, sample.time)),
            "left_dying": maker.leaked,
        }
        for maker in state.ledger.makers.values()
    ]
    return {
        "live": memcg and memcg.live,
        "dying": memcg and memcg.dying,
        "method": memcg and memcg.method,
        "estimate": (memcg and memcg.estimate) or None,
        "dying_per_minute": rounded(grown.dying_rate, 60) if memcg and grown else None,
        "live_per_minute": rounded(grown.live_rate, 60) if memcg and grown else None,
        "lifetime_per_minute": rounded(lifetime_rate(sample), 60),
        "percpu_kib": sample.vitals and sample.vitals.percpu_kib,
        "parents": memcg and [{"path": path, "dying": count} for path, count in memcg.parents],
        "makers": memcg and makers,
        "changes_missed": memcg and memcg.missed,
    }


def live_count(moment: Moment) -> int | None:
    return moment.sample.memcg.live if moment.sample.memcg else None


def dying_count(moment: Moment) -> int | None:
    return moment.sample.memcg.dying if moment.sample.memcg else None


def removal_count(moment: Moment) -> int | None:
    return moment.state(MEMCGS).ledger.removals if moment.sample.memcg else None


def dying_fact(report: Postmortem) -> str:
    return " to ".join(number(sample.memcg.dying if sample.memcg else None) for sample in (report.first, report.last))


def memcg_plots(report: Postmortem) -> str:
    return html_parts.plot(report, "Dying memcgs", "dying") + "\n" + html_parts.plot(report, "Live memcgs", "live", 50)

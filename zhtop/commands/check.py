"""zhtop check, which follows the conventions of monitoring plugins."""

from argparse import Namespace
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from zhtop.commands.moments import live_moments, open_instead_of_host, played, time_option
from zhtop.commands.output import print_json, warn, write_lines
from zhtop.export import jsonl, plain
from zhtop.export.review import Review
from zhtop.export.values import Json
from zhtop.model.base import UserError
from zhtop.model.sample import Sample
from zhtop.model.sources import SOURCES
from zhtop.model.text import clean, duration, listed, plural
from zhtop.model.times import iso, parse_time
from zhtop.settings import Settings

_STATUSES = ("OK", "WARNING", "CRITICAL", "UNKNOWN")
_UNKNOWN = 3
_DEFAULT_DURATION = 30


def _review(options: Namespace, config: Settings) -> Review:
    review = None
    if options.file:
        recording = open_instead_of_host(options)
        since = time_option("since", options.since, recording.timeline.time_of)
        review = Review(config.thresholds, since, options.only)
        for _, moment in played(recording, since or float("-inf")):
            review.add(moment)
    else:
        for moment in live_moments(options, config, options.duration or _DEFAULT_DURATION):
            if review is None:
                since = time_option(
                    "since", options.since, partial(parse_time, origin=moment.sample.time, last=moment.sample)
                )
                review = Review(config.thresholds, since, options.only)
            review.add(moment)
    if review is None or review.last is None:
        raise UserError("there is no sample to check")
    return review


def _performance(review: Review, last: Sample, config: Settings) -> str:
    limits, spike = config.thresholds, review.longest_spike
    stall = (spike.seconds if spike else 0) if "cpus" in review.read else None
    wait = review.longest_wait if "waits" in review.read else None
    return " ".join(
        (
            f"dying_memcgs={last.memcg.dying if last.memcg else 'U'};{limits.dying_warning};{limits.dying_critical};0",
            f"live_memcgs={last.memcg.live if last.memcg else 'U'};;;0",
            f"longest_stall={'U' if stall is None else f'{stall}s'};;;0",
            f"longest_wait={'U' if wait is None else f'{wait}s'};{limits.wait_warning};{limits.wait_critical};0",
        )
    )


def _details(review: Review) -> Iterator[str]:
    findings, story = review.verdict()
    if story:
        yield from ("", "Cause first:", *(f"    {line}" for line in plain.link_lines(story)))
    for finding in findings:
        yield from ("", *plain.finding_lines(finding))
    if review.unexamined:
        yield from ("", "Not examined:", *(f"    {what}: {why}" for what, why in review.unexamined.items()))


def _outcome(review: Review, disabled: Collection[str], watched: float) -> tuple[int, str]:
    """The status, and its reason in one line."""
    findings, story = review.verdict()
    if status := max((finding.severity for finding in findings), default=0):
        return status, story.summary if story and story.severity >= status else findings[0].summary
    for name in ("cpus", "memcg"):
        if name not in review.read and name not in disabled:
            what = SOURCES[name].covers
            return _UNKNOWN, f"cannot read {what}: {review.unexamined.get(what, 'no reading')}"
    noted = f"nothing above info ({plural(len(findings), 'finding')})" if findings else "no findings"
    return 0, f"{noted} in {duration(watched)}"


@contextmanager
def _whoever_reads() -> Iterator[None]:
    """The status counts even if the result cannot be printed."""
    try:
        yield
    except BrokenPipeError:
        pass
    except OSError as error:
        with suppress(OSError):  # standard error may be on the same full disk
            warn(f"cannot print the result: {error.strerror}")


def _print_json(status: int, summary: str, more: Json) -> None:
    with _whoever_reads():
        print_json({"status": _STATUSES[status].lower(), "exit_code": status, "summary": summary, **more})


def _print_text(status: int, summary: str, figures: str = "", details: Iterable[str] = ()) -> None:
    # In a plugin's output a bar starts the performance data, so none may come from the host.
    headline, *rest = (clean(line).replace("|", r"\x7c") for line in (summary, *details))
    with _whoever_reads():
        write_lines("-", (listed(f"ZHTOP {_STATUSES[status]} - {headline}", figures, separator=" | "), *rest))


def report_failure(reason: str, as_json: bool) -> int:
    if as_json:
        _print_json(_UNKNOWN, reason, dict.fromkeys(("host", "time", "seconds", "story", "findings", "not_examined")))
    else:
        _print_text(_UNKNOWN, reason)
    return _UNKNOWN


def _json_details(review: Review, last: Sample, watched: float) -> Json:
    findings, story = review.verdict()
    return {
        "host": last.host.name,
        "time": iso(last.time, last),
        "seconds": round(watched, 3),
        "story": jsonl.story(story),
        "findings": [jsonl.finding(finding, review.clock_at) for finding in findings],
        "not_examined": review.unexamined,
    }


def run(options: Namespace, config: Settings) -> int:
    review = _review(options, config)
    assert review.first and review.last
    last = review.last.sample
    watched = last.time - review.first.sample.start
    status, summary = _outcome(review, options.disable, watched)
    if options.json:
        _print_json(status, summary, _json_details(review, last, watched))
    else:
        _print_text(status, summary, _performance(review, last, config), _details(review))
    return status

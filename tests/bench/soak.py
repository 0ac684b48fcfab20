"""Whether memory stays flat: an hour of the busy host, and a week of a small one on which everything keeps changing."""

from tests.bench.generated import case


def report():
    yield "\n| Run | Growth in MB at each eighth | Descriptors at the end |\n| --- | --- | --- |"
    changing = {"cores": 2, "queues": 2, "cgroups": 20, "interrupts": 4, "ever_new": True}
    runs = (
        ("busy host, live screen, 80 minutes", "live", 4800, {}),
        ("busy host, recorder, 80 minutes", "record", 4800, {}),
        ("new tasks, stacks and cgroups each second, recorder, a week", "record", 7 * 86400, changing),
        ("the same, live screen, 12 hours", "live", 12 * 3600, changing),
    )
    for title, mode, seconds, shape in runs:
        result = case(mode, seconds, **shape)
        yield f"| {title} | {', '.join(map(str, result['grown_mb']))} | {result['descriptors']} |"

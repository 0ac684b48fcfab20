"""The limits on the owners that ran most."""

from collections import Counter

from zhtop.collector.cpu import EstimateReader, SamplingReader
from zhtop.collector.reader import Context, Reader
from zhtop.model.profile import Owner
from zhtop.model.tasks import Limits
from zhtop.sources.tasks.limits import LimitSource

_OWNERS = 16


class LimitReader(Reader[Limits]):
    primed = False

    def set_up(self, context: Context) -> None:
        self._source = LimitSource(context.root, context.clock)
        self._sampling = context.reader(SamplingReader)
        self._estimates = context.reader(EstimateReader)
        self._busiest: list[Owner] = []  # emptied when their limits are read

    def read(self) -> Limits:
        owners = self._busiest
        self._busiest = []
        found = ((owner, self._sampling.membership(owner) or self._estimates.membership(owner)) for owner in owners)
        return self._source.read({owner: membership for owner, membership in found if membership})

    def take(self, patience: float) -> Limits | None:
        profile = self.context.sample.profile
        if profile and not self._busiest:
            load: Counter[Owner] = Counter()
            for runs in profile.runs.values():
                for run in runs:
                    load[run.task.owner] += run.samples
            self._busiest = [owner for owner, _ in load.most_common(_OWNERS)]
        return self.poll()

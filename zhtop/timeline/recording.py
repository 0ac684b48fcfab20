"""A recording with its timeline."""

from zhtop.history.reader import stored_summary
from zhtop.history.recording_files import RecordingFiles
from zhtop.model.base import UserError
from zhtop.model.sample import Sample
from zhtop.model.times import stamp
from zhtop.timeline.timeline import Timeline


class Recording(RecordingFiles):
    def __init__(self, path: str, wait: bool = False) -> None:
        """With `wait`, a recording that has no sample yet is no error."""
        super().__init__(path, wait)
        self.timeline = Timeline(lambda: self.blocks)
        if not wait:
            self.require_samples()
            if self.timeline.latest() is None:  # skimming does not notice a profile that makes no sense
                raise self._no_sample()

    def require_samples(self) -> Sample:
        """Returns the last, which may lack its packed readings."""
        self.require_blocks()
        if (last := self.timeline.last_sample()) is None:
            raise self._no_sample()
        return last

    def _no_sample(self) -> UserError:
        return UserError(f"{self.name} is damaged or cut short, and has no whole sample")

    def losses(self) -> list[str]:
        """What was found to be missing in the parts that have been read."""
        last = self.timeline.last_sample()
        if last is None:
            return []
        losses = self.timeline.losses()
        found = [f"damaged near {stamp(at, last)}: {loss}" for at, loss in losses]
        end_is_damaged = losses and losses[-1][0] >= self.blocks[-1].start
        if not end_is_damaged and stored_summary(self.blocks[-1]) is None:
            found.append(f"not closed: it ends at {stamp(last.time, last)}, cut short or still growing")
        return found + super().losses()

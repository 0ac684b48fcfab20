"""Which core served a queue when something happened to it."""

from collections import deque
from collections.abc import Iterable

from msgspec.structs import replace

from zhtop.model.events import Event
from zhtop.model.network import Nics


class QueueMap:
    def __init__(self) -> None:
        self._readings: deque[tuple[float, Nics]] = deque(maxlen=8)

    def note(self, now: float, nics: Nics | None) -> None:
        if nics and (not self._readings or self._readings[-1][1] is not nics):
            self._readings.append((now, nics))

    def locate(self, events: Iterable[Event]) -> tuple[Event, ...]:
        return tuple(self._locate(event) if event.kind.startswith("nic_") else event for event in events)

    def _locate(self, event: Event) -> Event:
        """A reset moves the IRQs, so only a map from before it counts. Before zhtop started there is none."""
        if event.backlog or event.cpu is not None:
            return event
        for at, nics in reversed(self._readings):
            if at <= event.time + 0.05:
                queues = (queue for nic in nics.devices if nic.name == event.subject for queue in nic.queues)
                queue = next((queue for queue in queues if queue.id == event.queue), None)
                return replace(event, cpu=queue.cpu if queue.tx_cpu is None else queue.tx_cpu) if queue else event
        return event

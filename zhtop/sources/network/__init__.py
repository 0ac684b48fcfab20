"""Network devices: their queues, the cores that serve them, and their counters."""

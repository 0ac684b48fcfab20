"""The places that format 1 gave to a few names. They never change: all else is stored under its name."""

SAMPLE_PLACES = (
    "time", "interval", "planned", "skew", "host", "unavailable", "events", "cpus", "profile", "softirqs",
    "interrupts", "waits", "memcg", "units", "nics", "vitals", "network", "census", "limits",
)  # fmt: skip
_REPEATED = ("host", "unavailable", "interrupts", "memcg", "units", "nics", "vitals", "network", "census", "limits")
REPEAT_BITS = {name: 1 << SAMPLE_PLACES.index(name) for name in _REPEATED}
PACKED_PLACE = "profile"

GRID_PLACE = "heat"
GRID_ROWS = 8
NUMBER_PLACES = ("live", "dying")

# A digest is one array for all states. Each state is made of these of its items, and has version 1.
DIGEST_VERSION = 1
DIGEST_PLACES = {"run": (0,), "cpu": (1, 2, 8), "memcgs": (3, 4), "loops": (5,), "network": (6, 7), "log": (9, 10)}

"""The bounded timeline and the recording format."""

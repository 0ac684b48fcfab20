"""Trackers fold Samples into bounded states, and rules read findings out of those. No I/O."""

"""Processes and the limits on them."""

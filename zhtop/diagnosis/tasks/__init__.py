"""Limits on the number of tasks."""

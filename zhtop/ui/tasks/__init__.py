"""Defunct and blocked tasks, and PID limits."""

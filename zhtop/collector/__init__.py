"""Runs the sources on a clock and yields Samples."""

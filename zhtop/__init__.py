"""A top for Linux incidents."""

__version__ = "0.2.0"

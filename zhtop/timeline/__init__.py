"""Joins history and the diagnosis: any second, with all that was known by then."""

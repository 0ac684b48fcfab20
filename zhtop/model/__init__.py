"""Frozen, typed records of what was observed and concluded. No I/O."""

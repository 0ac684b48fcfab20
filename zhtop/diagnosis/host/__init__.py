"""The host's memory."""

"""Units and containers that keep restarting."""

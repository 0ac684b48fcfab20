"""Units and containers that restart."""

"""The cores: their ticks, interrupts and waits, and what ran on them."""

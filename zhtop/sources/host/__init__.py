"""What the host is, and its load and memory."""

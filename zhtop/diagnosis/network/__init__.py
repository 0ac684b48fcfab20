"""NIC stalls, resets and allowances."""

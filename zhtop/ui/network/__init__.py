"""NICs, and the path above them."""

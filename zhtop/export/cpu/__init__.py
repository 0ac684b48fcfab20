"""Cores, and who ran on them."""

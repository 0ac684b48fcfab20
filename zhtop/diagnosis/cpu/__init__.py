"""Spikes, and who was kept waiting by them."""

"""Cores, and the threads and owners that ran on them."""

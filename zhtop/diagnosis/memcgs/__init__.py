"""Dying memory cgroups, and who leaks them."""

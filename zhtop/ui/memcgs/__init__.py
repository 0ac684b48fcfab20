"""Memory cgroups."""

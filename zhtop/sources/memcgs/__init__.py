"""cgroupfs. Nothing here reads memory.stat or memory.numa_stat: on a sick host that read is the outage."""

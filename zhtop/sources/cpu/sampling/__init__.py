"""What ran on each core: perf_event_open sampling, or an estimate from /proc where that is refused."""

"""systemd's units, over the system bus."""

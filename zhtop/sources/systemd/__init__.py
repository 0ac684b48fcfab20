"""systemd, over the system bus."""

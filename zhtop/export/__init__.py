"""Output for other programs and for documents."""

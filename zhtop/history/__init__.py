"""Stores readings, tracker states and summary series by name, in memory and on disk. It knows no subject."""

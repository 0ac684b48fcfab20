"""Folds Samples into a Digest, and reads findings out of that. No I/O."""

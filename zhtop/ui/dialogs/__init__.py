"""Textual's modal screens, which open over the canvas."""

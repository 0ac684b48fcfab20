"""One module per kernel interface: a thin read and a pure parser."""

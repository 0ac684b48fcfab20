"""One module per kernel interface, under its subject: a thin read and a pure parser."""

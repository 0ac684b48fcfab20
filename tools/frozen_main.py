"""The single executable's entry point."""

import os

from zhtop.cli import main

# The bundle's libraries are for zhtop alone, not for the tmux or journalctl that it starts.
os.environ.pop("LD_LIBRARY_PATH", None)
if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
    os.environ["LD_LIBRARY_PATH"] = original
main()

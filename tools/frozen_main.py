"""The single executable's entry point."""

import os

from zhtop.cli import main

# The bundle's libraries are for zhtop alone, not for the tmux or journalctl that it starts.
for name in ("LD_LIBRARY_PATH", "LD_LIBRARY_PATH_ORIG"):
    os.environ.pop(name, None)
main()

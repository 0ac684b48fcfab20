#!/bin/bash
# dependencies.sh PYTHON: prints zhtop's dependencies as a requirements file, for installing them without zhtop.
exec "$1" -I -c '
import sys, tomllib
print(*tomllib.load(sys.stdin.buffer)["project"]["dependencies"], sep="\n")
' < "$(dirname "$0")/../pyproject.toml"

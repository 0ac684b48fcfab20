#!/bin/bash
# find-python.sh COMMAND...: prints the first of these that is at least the Python of .python-version.
# Each match on PATH is tried, since pyenv's shim comes first and fails when pyenv lacks that version.
needed=$(< "$(dirname "$0")/../.python-version")
while read -r python; do
    if "$python" -c "import sys; sys.exit(sys.version_info < (${needed/./, }))" &> /dev/null; then
        echo "$python"
        exit
    fi
done < <(type -aP "$@")
exit 1

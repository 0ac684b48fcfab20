#!/bin/bash
# conda-env.sh DIR ARGUMENT...: installs packages from conda-forge in DIR, unless an earlier run finished doing so.
set -euo pipefail
prefix=$(realpath -m "$1")
shift
[ "$(cat "$prefix/installed" 2> /dev/null)" != "$*" ] || exit 0
command -v micromamba > /dev/null || { echo "this needs micromamba on PATH, to install from conda-forge" >&2; exit 2; }
rm -rf "$prefix"
micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@"
echo "$*" > "$prefix/installed"

#!/bin/sh
# The head of zhtop's single executable. A tar archive of the program follows it.
# It is unpacked once per user and build, so later starts are as quick as an installed zhtop's.
fail() {
    echo "zhtop: $1. Point TMPDIR at a directory with @MEGABYTES@ MB free that allows programs to run, as in: TMPDIR=/var/tmp $0" >&2
    exit 3
}
base=${TMPDIR:-/tmp}
home=$base/zhtop-@BUILD@-$(id -u)
# In a shared directory someone else may have made that name first.
trusted() { [ -d "$home" ] && [ ! -L "$home" ] && [ -O "$home" ]; }
# Cleaners of /tmp remove the files that have not been read for some days.
whole() { [ "$(find "$home" -type f | wc -l)" -eq @FILES@ ]; }
if ! { trusted && whole; }; then
    fresh=$(mktemp -d "$home.XXXXXX" 2> /dev/null) || fail "cannot write to $base"
    if ! tail -c +@OFFSET@ "$0" | tar -xzmof - -C "$fresh" 2> /dev/null; then
        rm -rf "$fresh"
        command -v tar > /dev/null && command -v gzip > /dev/null || { echo "zhtop: needs tar and gzip to unpack itself" >&2; exit 3; }
        fail "$base is full, or this file is cut short"
    fi
    trusted && ! whole && rm -rf "$home"
    mv -T "$fresh" "$home" 2> /dev/null || { trusted && rm -rf "$fresh"; } || home=$fresh
fi
if ! "$home/probe" 2> /dev/null; then
    rm -rf "$home"
    fail "$base is mounted noexec"
fi
# -I ignores PYTHONPATH and the current directory. -B adds no file, which would upset the count above.
ZHTOP_EXECUTABLE=$0 exec "$home/libexec/zhtop" -IBm zhtop "$@"

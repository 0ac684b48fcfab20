#!/bin/bash
# Builds dist/zhtop, which needs no Python on the host and only glibc 2.17. conda-forge's Python is built for that glibc.
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
env=$project/build/executable-env work=$project/build/executable
command -v micromamba > /dev/null || { echo "building the executable needs micromamba" >&2; exit 2; }
[ -d "$env" ] || micromamba create --quiet --yes --prefix "$env" --channel conda-forge python=3.12 libstdcxx pip
rm -rf "$work"
mkdir -p "$work" "$project/dist"
"$env/bin/pip" install --quiet pyinstaller
"$env/bin/pip" wheel --quiet --no-deps --wheel-dir "$work" "$project"
"$env/bin/pip" install --quiet --only-binary=:all: --platform "manylinux2014_$(uname -m)" --target "$work/site" "$work"/*.whl

cd "$work"
# readline is GPL, and nothing here uses it.
LD_LIBRARY_PATH=$env/lib PYTHONPATH=$work/site "$env/bin/pyinstaller" --log-level=WARN --name=zhtop --paths="$work/site" \
    --collect-submodules=zhtop --collect-data=zhtop --collect-submodules=textual --collect-data=plotext \
    --collect-submodules=rich._unicode_data --copy-metadata=textual \
    --add-binary="$work/site/plotext/_kernel/cpp/kernel.so:plotext/_kernel/cpp" \
    --exclude-module={readline,tkinter,sqlite3,setuptools,pip} "$project/tools/frozen_main.py"
find dist/zhtop -name 'libstdc++*' -type f -exec strip --strip-unneeded {} + -o -name 'libpython*' -exec strip --strip-unneeded {} +
printf '#!/bin/sh\n' | install /dev/stdin dist/zhtop/probe
tar -czf payload.tgz --owner=0 --group=0 -C dist/zhtop .

fill() {
    sed "s/@BUILD@/$(sha256sum payload.tgz | cut -c1-12)/; s/@FILES@/$(find dist/zhtop -type f | wc -l)/
         s/@MEGABYTES@/$(du -sm dist/zhtop | cut -f1)/; s/@OFFSET@/$(printf %-6d "$1")/" "$project/tools/launcher.sh"
}
{ fill $(($(fill 0 | wc -c) + 1)); cat payload.tgz; } > "$project/dist/zhtop"
chmod +x "$project/dist/zhtop"
ls -lh "$project/dist/zhtop"

#!/bin/bash
# build-bundle.sh DIR: makes DIR, with a Python, zhtop's dependencies, and zhtop installed from its wheel.
# It runs from any place on glibc 2.17, as: DIR/libexec/zhtop -IBm zhtop
# All but zhtop itself is cached in build/bundle, until this script or the list of dependencies changes.
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd) out=$1
version=$(< "$project/.python-version")
cache=$project/build/bundle
conda=$cache/conda base=$cache/base
python=$conda/bin/python$version stdlib=lib/python$version

UNUSED_PACKAGES=(config-\* curses dbm ensurepip idlelib profiling pydoc_data site-packages test tkinter turtle\* venv)
# readline would bring a GPL library. sqlite3 stays, since pyroute2 imports it.
UNUSED_EXTENSIONS=(readline _ctypes_test _curses\* _remote_debugging _test\* _tkinter _xx\* xx\*)

pip() { "$python" -I -m pip --quiet --disable-pip-version-check "$@"; }
install_wheels() {
    pip install --root-user-action=ignore --no-compile --only-binary=:all: --platform "manylinux2014_$(uname -m)" "$@"
}
# Unpacking changes the files' times, so the bytecode must not depend on them.
compile() { "$python" -I -m compileall -q -j0 --invalidation-mode=unchecked-hash -s "$1" "$1/$2"; }

# Whatever the programs link to that conda-forge provides. The rest is glibc's.
copy_libraries() {
    find "$base" -type f -name '*.so' -print0 | LD_LIBRARY_PATH=$conda/lib xargs -0 ldd "$python" |
        awk '$2 == "=>" {print $1}' | sort -u | while read -r name; do
        [ ! -e "$conda/lib/$name" ] || cp -L "$conda/lib/$name" "$base/lib/"
    done
}

build_base() {
    rm -rf "$base"
    mkdir -p "$base"/{lib,libexec}
    # The interpreter's file name is what ps and top show. It finds lib/ by its RPATH, which children do not inherit.
    cp "$python" "$base/libexec/zhtop"
    cp -r "$conda/$stdlib" "$base/lib/"
    for name in "${UNUSED_PACKAGES[@]}" __pycache__; do
        find "$base/$stdlib" -name "$name" -prune -exec rm -r {} +
    done
    for name in "${UNUSED_EXTENSIONS[@]}"; do
        find "$base/$stdlib/lib-dynload" -name "$name.*" -delete
    done
    install_wheels --target "$base/$stdlib/site-packages" --requirement <(echo "$dependencies")
    rm -rf "$base/$stdlib/site-packages/bin"
    copy_libraries
    strip --strip-unneeded "$base/libexec/zhtop" "$base"/lib/*.so* "$base/$stdlib"/lib-dynload/*.so
    compile "$base" "$stdlib"
}

mkdir -p "$cache"
exec 9> "$cache/lock"
flock 9
# OpenSSL reads its configuration from below the prefix, so that must be a place where only root can write.
"$project/tools/conda-env.sh" "$conda" --relocate-prefix /usr/lib/zhtop "python=$version" libstdcxx pip
dependencies=$("$project/tools/dependencies.sh" "$python")
recipe=$(cat "$0" - <<< "$version $dependencies" | sha256sum)
if [ "$(cat "$cache/recipe" 2> /dev/null)" != "$recipe" ]; then
    rm -f "$cache/recipe"
    build_base
    echo "$recipe" > "$cache/recipe"
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
pip wheel --no-deps --wheel-dir "$work" "$project"
install_wheels --no-deps --target "$work/site" "$work"/*.whl
rm -r "$work/site/bin" "$work"/site/*.dist-info/direct_url.json # both name the builder's directories
compile "$work" site
mkdir "$out"
cp -r "$base/." "$out"
cp -r "$work/site/." "$out/$stdlib/site-packages"

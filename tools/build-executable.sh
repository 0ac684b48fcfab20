#!/bin/bash
# build-executable.sh [FILE]: writes the single file, by default dist/zhtop: launcher.sh with the bundle appended.
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
out=${1:-$project/dist/zhtop}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
bundle=$work/bundle payload=$work/payload.tgz

"$project/tools/build-bundle.sh" "$bundle"
printf '#!/bin/sh\n' | install /dev/stdin "$bundle/probe"
# With no entry for the top directory, the one that the launcher makes stays private.
(cd "$bundle" && tar -czf "$payload" --owner=0 --group=0 --mode=go-w -- *)

launcher() {
    sed "s/@BUILD@/$(sha256sum "$payload" | cut -c1-12)/; s/@FILES@/$(find "$bundle" -type f | wc -l)/
         s/@MEGABYTES@/$(du -sm "$bundle" | cut -f1)/; s/@OFFSET@/$(printf %-6d "$1")/" "$project/tools/launcher.sh"
}
launcher $(($(launcher 0 | wc -c) + 1)) | cat - "$payload" | install -D /dev/stdin "$out"
ls -lh "$out"

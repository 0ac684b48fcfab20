#!/bin/bash
# debian-packages.sh JOB...: installs what those jobs need, unless it is there.
set -euo pipefail
declare -A needs=(
    [test]="make tmux dbus-daemon iproute2 ethtool util-linux bsdutils ncurses-term"
    [lab]="qemu-system-x86 mmdebstrap e2fsprogs xz-utils gcc libc6-dev make libelf1 binutils"
    [system]="prometheus prometheus-node-exporter chromium strace busybox-static binutils tmux git"
    [bench]="atop linux-perf procps gcc libc6-dev"
    [screenshots]="librsvg2-bin fonts-dejavu-core"
)
missing=()
for job in "$@"; do
    for package in ${needs[$job]}; do
        dpkg-query -W -f '${Status}' "$package" 2> /dev/null | grep -q 'ok installed' || missing+=("$package")
    done
done
# The lab also downloads its kernels, so it needs fresh lists either way.
if [ ${#missing[@]} -gt 0 ] || [ "$1" = lab ]; then
    apt-get update -qq
fi
if [ ${#missing[@]} -gt 0 ]; then
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" > /dev/null
fi

#!/bin/bash
# build-image.sh DIR: builds the guest's root disk, two kernels and the test modules from Debian 12's packages.
set -euo pipefail
lab=$(cd "$(dirname "$0")" && pwd) out=$1
work=$(mktemp -d)
root=$work/root
trap 'rm -rf --one-file-system "$work"' EXIT

package_behind() { apt-cache depends "$1" | awk '/Depends: linux-image/ {print $2; exit}'; }
unpack() { (mkdir -p "$1" && cd "$1" && shift && apt-get -qq -o APT::Sandbox::User=root download "$@" &&
    for deb in *.deb; do dpkg-deb -x "$deb" .; done); }
module_files() { chroot "$root" modprobe -S "$version" -a --show-depends "$@" | awk '$1 == "insmod" && !seen[$2]++ {print $2}'; }

# Kernels are unpacked, not installed, and keep only the modules that the guest loads.
add_kernel() {
    local name=$1 version=${2#linux-image-} initrd=$work/initrd-$1 order=10
    local boot=(virtio_pci virtio_blk crc32c_generic ext4 9pnet_virtio 9p) later=(virtio_net veth autofs4)
    unpack "$work/$name" "$2"
    cp "$work/$name/boot/vmlinuz-$version" "$out/vmlinuz-$name"
    mkdir -p "$root/usr/lib/modules" "$initrd"/{bin,modules,dev,new}
    mv "$(find "$work/$name" -type d -path "*/modules/$version" -print -quit)" "$root/usr/lib/modules/"
    chroot "$root" depmod "$version"
    for file in $(module_files "${boot[@]}"); do
        xz -dcf "$root/usr${file#/usr}" > "$initrd/modules/$order.ko"
        order=$((order + 1))
    done
    module_files "${boot[@]}" "${later[@]}" | sed "s#.*/modules/$version/##" > "$work/keep"
    (cd "$root/usr/lib/modules/$version" && find kernel -type f | grep -vxFf "$work/keep" | xargs rm)
    chroot "$root" depmod "$version"
    cp "$root/usr/bin/busybox" "$initrd/bin/"
    install "$lab/guest/init" "$initrd/init"
    (cd "$initrd" && find . | bin/busybox cpio -o -H newc > "$out/initrd-$name")
}

build_modules() {
    local version=${1#linux-image-} headers=$work/headers
    unpack "$headers" "linux-headers-$version" "linux-headers-${version%-amd64}-common" linux-kbuild-6.1
    sed -i "s#/usr/src#$headers/usr/src#g" "$headers/usr/src/linux-headers-$version/Makefile"
    cp -r "$lab/modules" "$work/modules"
    make -s -C "$headers/usr/src/linux-headers-$version" M="$work/modules" modules
    cp "$work"/modules/*.ko "$root/root/"
}

sources=$(ls /etc/apt/sources.list.d/debian.sources /etc/apt/sources.list 2> /dev/null | head -1 || true)
mmdebstrap --quiet --mode=unshare --variant=apt --dpkgopt=force-unsafe-io \
    --dpkgopt='path-exclude=/usr/share/'{doc,man,locale}'/*' \
    --include=systemd,systemd-sysv,dbus,kmod,busybox-static,python3,tmux,procps,iproute2,strace,ncurses-term \
    bookworm "$root" "$sources"
old=$(package_behind linux-image-amd64)
add_kernel 6.1 "$old"
add_kernel 6.12 "$(package_behind linux-image-6.12-amd64)"
build_modules "$old"

# mmdebstrap copied the builder's name and resolver.
echo labguest > "$root/etc/hostname"
echo '127.0.0.1 localhost labguest' > "$root/etc/hosts"
rm -f "$root/etc/resolv.conf"
echo 0123456789abcdef0123456789abcdef > "$root/etc/machine-id"
: > "$root/etc/fstab"
echo virtio_net > "$root/etc/modules-load.d/lab.conf"
mkdir -p "$root"/{share,pin,opt/lab}
cp "$lab/guest/agent.service" "$root/etc/systemd/system/"
chroot "$root" systemctl --quiet enable agent.service
chroot "$root" systemctl --quiet mask {serial-getty@ttyS0,getty-static,getty@tty1,ldconfig,e2scrub_reap}.service \
    systemd-{binfmt,journal-catalog-update}.service proc-sys-fs-binfmt_misc.automount \
    {apt-daily,apt-daily-upgrade,e2scrub_all,fstrim,dpkg-db-backup,systemd-tmpfiles-clean}.timer
mke2fs -q -t ext4 -O ^has_journal -E lazy_itable_init=0 -d "$root" "$out/root.img" 3G

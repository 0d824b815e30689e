#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# Usage: find-kernel.sh KERNEL FOLDER [MODULE]...
# The first step of mlxsim --kernel. It checks QEMU, finds or fetches KERNEL, and fills FOLDER:
#   image      a link to the kernel
#   root       a link to the folder that has the kernel's lib/modules
#   modules/   what the guest loads at its start, uncompressed, with names that sort in that order

set -euo pipefail
here=$(dirname "${BASH_SOURCE[0]}")
# shellcheck source=config/common.sh
source "$here/common.sh"
# shellcheck source=config/private-apt.sh
source "$here/private-apt.sh"

readonly qemu=qemu-system-x86_64
readonly boot_modules=(virtio_pci virtio_console 9pnet_virtio 9p "${@:3}" mlx5_core mlx5_ib)
# The guest has no use for these, which are most of a package.
readonly unused_modules=(sound fs/{bcachefs,btrfs,ceph,f2fs,gfs2,nfs,nfsd,ocfs2,smb,xfs}
	drivers/{ata,bluetooth,comedi,gpu,hid,hwmon,iio,input,isdn,md,media,mmc,mtd,platform,scsi}
	drivers/{staging,usb,video} drivers/net/{can,usb,wireless} 'drivers/net/ethernet/[!m]*')

say() {
	echo "mlxsim: $*" >&2
}

# Usage: need PROGRAM PACKAGE
need() {
	command -v "$1" >/dev/null || die "--kernel needs $1; install Debian's package $2"
}

check_qemu() {
	local devices device

	need $qemu qemu-system-x86
	devices=$($qemu -device help) || die "$(command -v $qemu) does not run; install it again"
	for device in x-pci-proxy-dev virtio-9p-pci virtio-serial-pci pxb-pcie; do
		[[ $devices == *"\"$device\""* ]] ||
			die "$(command -v $qemu) lacks the device $device; use Debian 12's QEMU 7.2"
	done
}

# Usage: number_at FILE OFFSET BYTES
number_at() {
	od -An -j "$2" -N "$3" -t "u$3" "$1" 2>/dev/null | tr -d ' '
}

# The offsets in a bzImage are those of Linux's x86 boot protocol.
is_bzimage() {
	[[ $(number_at "$1" 0x202 4) == $((0x53726448)) ]]
}

release_of() {
	if is_bzimage "$1"; then
		dd if="$1" bs=1 skip=$((0x200 + $(number_at "$1" 0x20e 2))) count=128 status=none |
			tr '\0' ' ' | cut -d ' ' -f 1 | sed -n 1p
	else
		grep -aoPm 1 'Linux version \K[0-9][^ ]*' "$1" | sed -n 1p
	fi
}

# An emulated processor takes seconds to unpack a bzImage, and QEMU can start the kernel inside.
unpack_image() {
	local image=$1 config=$2 start unpacker

	grep -qsx CONFIG_PVH=y "$config" && is_bzimage "$image" || return 0
	case $(grep -E '^CONFIG_KERNEL_(XZ|ZSTD)=y' "$config") in
	*XZ*) unpacker=xz ;;
	*ZSTD*) unpacker=zstd ;;
	*) return 0 ;;
	esac
	start=$((($(number_at "$image" 0x1f1 1) + 1) * 512 + $(number_at "$image" 0x248 4)))
	# The payload's last four bytes are its unpacked size.
	dd if="$image" iflag=skip_bytes,count_bytes skip="$start" bs=1M status=none \
		count=$(($(number_at "$image" 0x24c 4) - 4)) | $unpacker -dc >"$image.elf"
	mv "$image.elf" "$image"
}

# For the end of a run that has the cache's lock. If the launcher is killed, only this script gets a
# signal, so it passes that on to its process group.
tidy() {
	trap '' TERM
	kill -- -$$ 2>/dev/null || true
	rm -rf "$cache/partial" "${work-}"
}

# Usage: unpack_package FILE ENTRY
# The entry appears in one step, so an interrupted run leaves only the folder "partial".
unpack_package() {
	local partial=$cache/partial images release

	need dpkg-deb dpkg
	need xz xz-utils
	need zstd zstd
	say "unpacking ${1##*/} into $cache"
	rm -rf "$partial"
	mkdir "$partial"
	dpkg-deb --fsys-tarfile "$1" | tar -x -C "$partial" --no-same-owner --exclude=./usr/share \
		"${unused_modules[@]/#/--exclude=*/kernel/}" ||
		die "cannot unpack $1; it must be a Debian package, and $cache needs 400 MB"
	images=("$partial"/boot/vmlinuz-*)
	[[ -f ${images[0]} ]] || die "$1 has no /boot/vmlinuz-*; name the package of one release"
	release=${images[0]##*/vmlinuz-}
	[[ -d $partial/lib ]] || ln -s usr/lib "$partial/lib"
	unpack_image "${images[0]}" "$partial/boot/config-$release"
	quietly depmod -b "$partial" "$release" || die "depmod cannot index the modules of $1"
	sync -f "$partial"
	mv -T "$partial" "$2"
}

# Prints the package of one release. A series such as 6.12 means its latest release.
package_for() {
	local apt=(apt-cache -c "$work/apt.conf") name=linux-image-${1#linux-image-}

	if [[ $1 =~ ^[0-9]+\.[0-9]+$ ]]; then
		"${apt[@]}" pkgnames "$name." | grep -E '[0-9]-amd64$' | sort -V | tail -n 1
	else
		"${apt[@]}" depends "$name" 2>/dev/null | grep -oP '^( *Depends: )?\Klinux-image-\S+' |
			tail -n 1
	fi
}

# Usage: fetch NAME ENTRY
fetch() {
	local package

	command -v apt-get >/dev/null || die "only apt can fetch a kernel; give --kernel=FILE"
	say "looking for $1 in Debian's archive"
	start_private_apt deb
	trap tidy EXIT # in place of that function's
	package=$(package_for "$1") ||
		die "apt finds no kernel $1; check the name, such as 6.12, and apt's access to the" \
			"archive, or give --kernel=FILE"
	if [[ ! -d $cache/$package ]]; then
		say "fetching $package"
		quietly private_apt download "$package" ||
			die "cannot download $package; check apt's access to the archive"
		unpack_package "$work"/*.deb "$cache/$package"
	fi
	[[ $2 == "$cache/$package" ]] || ln -sfn "$package" "$2"
}

# Usage: take_from_cache NAME COMMAND...
# Sets $image. If the cache lacks the entry, COMMAND gets its path as a last argument, and makes it.
take_from_cache() {
	local entry lock

	cache=${MLXSIM_CACHE:-${XDG_CACHE_HOME:-${HOME:-/nonexistent}/.cache}/mlxsim}
	cache=$(realpath -m "$cache")
	entry=$cache/$1
	if [[ ! -d $entry ]]; then
		{ mkdir -p "$cache" && exec {lock}>>"$cache/lock"; } 2>/dev/null ||
			die "cannot write in $cache; set MLXSIM_CACHE to another folder"
		flock -n "$lock" || { say "waiting for another run to fill $cache" && flock "$lock"; }
		trap tidy EXIT
		[[ -d $entry ]] || "${@:2}" "$entry"
	fi
	image=$(realpath "$entry"/boot/vmlinuz-*)
}

find_image() {
	if [[ $1 == */* || $1 == *.deb || -f $1 ]]; then
		[[ -f $1 && -r $1 ]] || die "--kernel=$1: not a file that you can read"
		image=$(realpath "$1")
		[[ $1 != *.deb ]] ||
			take_from_cache "file-$(sha256sum <"$1" | cut -c -16)" unpack_package "$image"
	elif [[ ${1,,} =~ ^(linux-image-)?([0-9a-z][-+.~0-9a-z]*)$ ]]; then
		take_from_cache "linux-image-${BASH_REMATCH[2]}" fetch "${1,,}"
	else
		die "--kernel=$1: give a series such as 6.12, a release, a package's name, or a file"
	fi
}

# Prints the nearest folder above the image that has its modules.
root_of() {
	local folder=$image

	while [[ -n $folder ]]; do
		folder=${folder%/*}
		[[ ! -f $folder/lib/modules/$release/modules.dep ]] || { echo "$folder/" && return; }
	done
	return 1
}

copy_boot_modules() {
	local needed path target count=100

	needed=$(modprobe -C /dev/null -d "$1" -S "$release" --show-depends -a "${boot_modules[@]}") ||
		die "Linux $release lacks a driver that the guest needs: one of ${boot_modules[*]}"
	while read -r path; do
		target=$2/$((count++))-$(basename "${path%.ko*}")
		case $path in
		*.xz) xz -dc "$path" >"$target" ;;
		*.zst) zstd -dc "$path" >"$target" ;;
		*.gz) gzip -dc "$path" >"$target" ;;
		*) ln -s "$path" "$target" ;;
		esac
	done < <(sed -n 's/^insmod //p' <<<"$needed" | awk '!seen[$0]++')
}

PATH=$PATH:/usr/sbin:/sbin
check_qemu
need modprobe kmod
find_image "$1"
release=$(release_of "$image" || true)
[[ -n $release ]] || die "$image is no x86 kernel; give a vmlinuz, a vmlinux or a .deb"
modules=$(root_of) ||
	die "no folder above $image has lib/modules/$release/modules.dep; install the modules in" \
		"one, as with make modules_install INSTALL_MOD_PATH=FOLDER"
mkdir "$2/modules"
copy_boot_modules "$modules" "$2/modules"
ln -s "$image" "$2/image"
ln -s "$modules" "$2/root"
say "booting Linux $release"

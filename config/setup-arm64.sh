#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause

set -euo pipefail
# shellcheck source=config/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
# shellcheck source=config/private-apt.sh
source "$root/config/private-apt.sh"

readonly dpdk_libraries=(ethdev meter net mbuf mempool ring pci eal telemetry kvargs)
readonly dpdk_abi=23
readonly dpdk_packages=("${dpdk_libraries[@]/%/$dpdk_abi}"
	{bus-auxiliary,bus-pci,bus-vdev,mempool-ring}"$dpdk_abi"
	# net_mlx5, as the model's witness for CQEs of 128 bytes
	{net-mlx5-,common-mlx5-,hash,rcu}"$dpdk_abi")
readonly packages=(
	libdpdk-dev "${dpdk_packages[@]/#/librte-}"
	ibverbs-providers libibverbs-dev libibverbs1
	libjansson-dev libjansson4
	# What those include and link
	libatomic1 libbsd-dev libbsd0 libc6 libfdt1 libgcc-s1 libmd0 libnl-3-200 libnl-route-3-200
	libnuma1
)
readonly target=$build/arm64
readonly sysroot=$target/sysroot

usage() {
	cat <<-EOF
		Usage: config/setup-arm64.sh [NINJA_TARGET]...
		Installs Debian's cross compiler and qemu-user, unpacks the arm64 libraries into
		build/arm64/sysroot, and builds the targets, or everything, in build/arm64.
	EOF
}

fetch_sysroot() {
	local libdir=$sysroot/usr/lib/aarch64-linux-gnu

	say "unpacking Debian's arm64 DPDK and rdma-core into $sysroot"
	start_private_apt deb arm64
	rm -rf "$target"
	unpack_packages "$sysroot" "${packages[@]}"
	# Make pkg-config describe what is here: shared libraries, and only some of DPDK's.
	sed -i '/^\(Requires\|Libs\)\.private:/d' "$libdir"/pkgconfig/*.pc
	sed -i "/^Libs:/s/ -lrte_.*/$(printf ' -lrte_%s' "${dpdk_libraries[@]}")/" \
		"$libdir/pkgconfig/libdpdk-libs.pc"
	ln -sf libbsd.so.0 "$libdir/libbsd.so" # a linker script with an absolute path
}

case ${1-} in
-h | --help)
	usage
	exit 0
	;;
-*) die "unknown option '$1'; see --help" ;;
esac

[[ -f $build/build.ninja ]] || "$root/config/setup.sh"
"$root/config/install-packages.sh" "$root/config/packages-arm64"

# The driver headers are those of the native build, so the libraries follow its DPDK.
contents="$(pkg-config --modversion libdpdk) ${packages[*]}"
if ! grep -qsxF "$contents" "$sysroot/contents"; then
	fetch_sysroot
	echo "$contents" >"$sysroot/contents"
fi
if [[ ! -f $target/build.ninja ]]; then
	say "configuring and building in $target"
	sdk=$(configured_sdk)
	[[ -n $sdk || ! -d $build/dpdk-sdk ]] || sdk=$build/dpdk-sdk
	printf "[constants]\nsysroot = '%s'\n" "$sysroot" >"$target/sysroot.ini"
	quietly meson setup --cross-file "$target/sysroot.ini" --cross-file "$root/config/arm64.ini" \
		-Ddebug=false "-Ddpdk_sdk=$sdk" "$target" "$root"
fi
quietly ninja -C "$target" "$@"
say "$target is up to date"

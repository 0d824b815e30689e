#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause

set -euo pipefail
# shellcheck source=config/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

usage() {
	cat <<-EOF
		Usage: config/setup.sh [-DOPTION=VALUE]... [--target=FILE]...
		Installs missing Debian packages, finds DPDK's driver headers, and builds into build/
		(or into \$MLXRING_BUILD). Options go to Meson, which remembers them. For example,
		-Ddpdk_sdk=DIR takes the driver headers from a DPDK source tree, -Dprefix=DIR says
		where meson install puts things, and -Dtests=false leaves out the tests and their packages.
		With --target, only those files below build/ are built.
	EOF
}

sdk_is_installed() {
	local cflags

	read -ra cflags < <(pkg-config --cflags libdpdk)
	cc -E "${cflags[@]}" -include ethdev_driver.h -x c /dev/null >/dev/null 2>&1
}

fetched_sdk_is_current() {
	local release

	release=$("$root/config/sdk-release.sh" "$build/dpdk-sdk")
	[[ $(pkg-config --modversion libdpdk) == "$release".* && -f $build/dpdk-sdk/bus_pci_driver.h ]]
}

options=() targets=()
for option in "$@"; do
	case $option in
	-Ddpdk_sdk=?*)
		sdk=$(realpath -m "${option#*=}")
		options+=("-Ddpdk_sdk=$sdk")
		;;
	-Ddpdk_sdk=)
		sdk=
		options+=("$option")
		;;
	-D?*=*) options+=("$option") ;;
	--target=?*) targets+=("${option#*=}") ;;
	-h | --help)
		usage
		exit 0
		;;
	*) die "unknown argument '$option'; see --help" ;;
	esac
done

"$root/config/install-packages.sh" "$root/config/packages"
pkg-config --exists libdpdk || die "pkg-config finds no libdpdk; install it or set PKG_CONFIG_PATH"

[[ -v sdk ]] || sdk=$(configured_sdk)
if [[ -z $sdk ]] && ! fetched_sdk_is_current && ! sdk_is_installed; then
	"$root/config/fetch-sdk.sh" "$build/dpdk-sdk"
fi

# Meson keeps what it found out about DPDK, and would not check the headers again after an upgrade.
dpdk_version=$(pkg-config --modversion libdpdk)
if [[ ! -f $build/build.ninja ]]; then
	say "configuring and building in $build"
	quietly meson setup "${options[@]}" "$build" "$root"
elif ((${#options[@]} > 0)) || ! grep -qsxF "$dpdk_version" "$build/dpdk-version"; then
	quietly meson configure --clearcache "$build"
	quietly meson setup --reconfigure "${options[@]}" "$build" "$root"
fi
echo "$dpdk_version" >"$build/dpdk-version"
if ((${#targets[@]} == 0)) && [[ $(configured tests) == true ]]; then
	"$root/config/install-packages.sh" "$root/config/packages-test"
fi
quietly ninja -C "$build" "${targets[@]}"
say "$build is up to date"

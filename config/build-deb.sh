#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause

set -euo pipefail
# shellcheck source=config/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

usage() {
	cat <<-EOF
		Usage: config/build-deb.sh [-DOPTION=VALUE]...
		Makes a Debian package in build/ and prints its path. The options are those of
		config/setup.sh, and are remembered; with -Dautoload=true no program needs -d.
		DEBFULLNAME and DEBEMAIL name the maintainer.
	EOF
}

# The package shares the objects of the usual build, which gets its own settings back.
install_into_tree() {
	local name

	"$root/config/setup.sh" "$@" --target=build.ninja
	for name in prefix libdir tests; do
		settings+=("-D$name=$(configured "$name")")
	done
	quietly meson configure -Dprefix=/usr -Dlibdir="$libdir" -Dtests=false "$build"
	# ninja uninstall needs the list of the last real install, which may belong to root.
	[[ ! -e $install_log ]] || mv "$install_log" "$install_log.kept"
	staging=true
	say "building for /usr"
	quietly meson install -C "$build" --destdir "$tree"
}

clean_up() {
	rm -rf "$work"
	if $staging; then
		rm -f "$install_log"
		[[ ! -e $install_log.kept ]] || mv "$install_log.kept" "$install_log"
	fi
	((${#settings[@]} == 0)) || quietly meson configure "${settings[@]}" "$build"
}

# Prints what the given programs and libraries link, as a Depends field.
linked_packages() {
	local found

	printf 'Source: mlxring\n\nPackage: mlxring\nArchitecture: any\n' >"$work/debian/control"
	found=$(cd "$work" && dpkg-shlibdeps -O --warnings=0 -xmlxring "$@") ||
		die "a linked library belongs to no package; build with Debian's DPDK and rdma-core"
	echo "${found#shlibs:Depends=}"
}

write_control_files() {
	local depends abi

	printf "%s 0 mlxring (>= $version)\n" libmlxring libmlxring_verbs >"$tree/DEBIAN/shlibs"
	echo "activate-noawait ldconfig" >"$tree/DEBIAN/triggers"
	(cd "$tree" && find usr -type f -print0 | sort -z | xargs -0 md5sum) >"$tree/DEBIAN/md5sums"
	depends=$(linked_packages "${binaries[@]}")
	# Nothing links the default mempool driver, but no mbuf pool can be made without it.
	abi=$(grep -oP 'librte-eal\K\d+' <<<"$depends")
	cat >"$tree/DEBIAN/control" <<-EOF
		Package: mlxring
		Version: $version
		Architecture: $architecture
		Maintainer: ${DEBFULLNAME:-The mlxring contributors}${DEBEMAIL:+ <$DEBEMAIL>}
		Installed-Size: $(du -sk --apparent-size "$tree/usr" | cut -f1)
		Depends: $depends, librte-mempool-ring$abi
		Recommends: dpdk-dev, libdpdk-dev, pkgconf, valgrind
		Section: net
		Priority: optional
		Description: DPDK poll-mode driver for ConnectX adapters
		 The driver net_mlxring, the ring library libmlxring, the device model mlxsim,
		 and their tools, headers, examples and manual.
	EOF
}

for option in "$@"; do
	case $option in
	-D?*=*) ;;
	-h | --help)
		usage
		exit 0
		;;
	*) die "unknown argument '$option'; see --help" ;;
	esac
done
command -v dpkg >/dev/null || die "this system has no dpkg; use meson install instead"
"$root/config/install-packages.sh" "$root/config/packages-deb"

architecture=$(dpkg-architecture -qDEB_HOST_ARCH)
libdir=lib/$(dpkg-architecture -qDEB_HOST_MULTIARCH)
install_log=$build/meson-logs/install-log.txt
settings=() staging=false
work=$(mktemp -d)
tree=$work/debian/mlxring
trap clean_up EXIT

install_into_tree "$@"
umask 022
version=$(meson introspect --projectinfo "$build" |
	python3 -c 'import json, sys; print(json.load(sys.stdin)["version"])')
mapfile -t binaries < <(find "$tree"/usr/{bin,lib*} -type f \( -executable -o -name '*.so*' \))
# The symbols stay: callgrind finds the benchmark's functions by name.
strip --strip-debug "${binaries[@]}" "$tree/usr/$libdir"/*.a
find "$tree/usr/$libdir" -type f -exec chmod 644 {} +
cp "$root/LICENSE" "$tree/usr/share/doc/mlxring/copyright"
mkdir "$tree/DEBIAN"
write_control_files
chmod -R u+w,go=rX "$tree"

package=$build/mlxring_${version}_$architecture.deb
quietly dpkg-deb --root-owner-group --build "$tree" "$package"
echo "$package"

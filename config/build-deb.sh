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
configure_for_usr() {
	local name

	"$root/config/setup.sh" "$@" --target=build.ninja
	for name in prefix libdir tests; do
		settings+=("-D$name=$(configured "$name")")
	done
	quietly meson configure -Dprefix=/usr -Dlibdir="lib/$(dpkg-architecture -qDEB_HOST_MULTIARCH)" \
		-Dtests=false "$build"
	# ninja uninstall needs the list of the last real install, which may belong to root.
	[[ ! -e $install_log ]] || mv "$install_log" "$install_log.kept"
	staging=true
}

# Runs debian/rules outside the checkout. The link stands for debhelper's build folder, and the
# stamp tells debhelper that this folder needs no configuring.
make_package() {
	mkdir -p "$work/source/debian"
	cd "$work/source"
	cp "$root"/debian/{changelog,control,copyright,rules} debian
	ln -s "$build" "obj-$(dpkg-architecture -qDEB_HOST_GNU_TYPE)"
	echo mlxring >debian/debhelper-build-stamp
	[[ -z ${DEBFULLNAME-}${DEBEMAIL-} ]] ||
		export MAINTAINER="${DEBFULLNAME:-The mlxring contributors}${DEBEMAIL:+ <$DEBEMAIL>}"
	say "building for /usr"
	DEB_RULES_REQUIRES_ROOT=no DEB_BUILD_OPTIONS="parallel=$(nproc) ${DEB_BUILD_OPTIONS-}" \
		quietly debian/rules binary ||
		die "debian/rules failed; it needs a build with Debian's own DPDK and rdma-core"
}

clean_up() {
	cd "$root"
	rm -rf "$work"
	if $staging; then
		rm -f "$install_log"
		[[ ! -e $install_log.kept ]] || mv "$install_log.kept" "$install_log"
	fi
	((${#settings[@]} == 0)) || quietly meson configure "${settings[@]}" "$build"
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

install_log=$build/meson-logs/install-log.txt
settings=() staging=false
work=$(mktemp -d)
trap clean_up EXIT

configure_for_usr "$@"
make_package
package=$(basename "$work"/mlxring_*.deb)
mv "$work/$package" "$build"
echo "$build/$package"

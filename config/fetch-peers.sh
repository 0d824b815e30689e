#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# Usage: fetch-peers.sh
# Puts Open vSwitch, l2fwd, l3fwd and dpdk-pmdinfo.py into build/peers for the tests. Idempotent.
# Debian's packages are only unpacked: installing dpdk or Open vSwitch would start a system service.

set -euo pipefail
shopt -s extglob
# shellcheck source=config/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
# shellcheck source=config/private-apt.sh
source "$root/config/private-apt.sh"

readonly packages=(
	dpdk
	dpdk-doc
	openvswitch-common
	openvswitch-switch
	openvswitch-switch-dpdk
	# What Open vSwitch links, beyond what DPDK has brought
	libevent-2.1-7
	libunbound8
	libxdp1
)
readonly target=$build/peers
readonly examples=$target/usr/share/dpdk/examples

# Without optimisation they build several times faster, and the tests measure no speed.
# The route parsers of l3fwd are included by its other files.
build_example() {
	local flags

	read -ra flags < <(pkg-config --cflags --libs libdpdk)
	quietly cc -O0 -DALLOW_EXPERIMENTAL_API -I"$examples/common" -o "$target/usr/bin/$1" \
		"$examples/$1"/!(*_route_parse).c "${flags[@]}" || die "cannot build $1"
}

(($# == 0)) || die "it takes no arguments"
# Two test workers may ask at once.
exec {lock}<"${BASH_SOURCE[0]}"
flock "$lock"
contents="$(pkg-config --modversion libdpdk) ${packages[*]}"
! grep -qsxF "$contents" "$target/contents" || exit 0

say "unpacking ${packages[*]} into $target"
start_private_apt deb
unpack_packages "$target" "${packages[@]}"
build_example l2fwd
build_example l3fwd
echo "$contents" >"$target/contents"

#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# Usage: config/sanitize.sh [asan] [tsan]
# Builds what test/stress runs, with clang's sanitizers, into build/asan and
# build/tsan. Run config/setup.sh first: the model and the driver headers come from its build.

set -euo pipefail
# shellcheck source=config/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

readonly ignored=$root/config/unsanitized.txt
# Warnings are the main build's concern.
flags="-w -gline-tables-only -fno-sanitize-recover=all -fsanitize-ignorelist=$ignored"
# Each of these about halves the time to build. With the first, clang reads only the intrinsics that
# are turned on; the second keeps it from instrumenting a copy of each burst for every variant.
flags+=" -D__SCE__ -Dalways_inline=unused"
# libFuzzer's counters cost the other programs little, and save a third build.
coverage="-fsanitize-coverage=inline-8bit-counters,pc-table"
coverage+=" -fsanitize-coverage-ignorelist=$ignored"

# Usage: build_with NAME SANITIZERS OPTIMIZATION C_FLAGS TARGET...
build_with() {
	local folder=$build/$1 sdk options settings

	sdk=$(configured_sdk)
	[[ -n $sdk || ! -d $build/dpdk-sdk ]] || sdk=$build/dpdk-sdk
	options=(-Ddpdk_sdk="$sdk" -Db_sanitize="$2" -Db_lundef=false -Doptimization="$3"
		-Ddebug=false -Dwerror=false -Dc_args="$flags $4")
	settings="${options[*]} $(pkg-config --modversion libdpdk)"
	if ! grep -qsxFe "$settings" "$folder/settings"; then
		say "configuring and building in $folder"
		rm -rf "$folder"
		CC=clang quietly meson setup "${options[@]}" "$folder" "$root"
		echo "$settings" >"$folder/settings"
	fi
	quietly ninja -C "$folder" "${@:5}"
	say "$folder is up to date"
}

[[ -f $build/build.ninja ]] || die "$build is not configured; run config/setup.sh"
(($# > 0)) || set -- asan tsan
for name in "$@"; do
	case $name in
	asan)
		build_with asan address,undefined 1 "$coverage" \
			drivers/net/mlxring/librte_net_mlxring.so test/stress/fuzz/{completions,devargs,flow} \
			test/driver/{datapath/datapath,memory/memory} \
			test/{library/heap/heap,stress/stress,support/puppet/puppet}
		;;
	tsan) build_with tsan thread 0 "" test/stress/threads ;;
	*) die "unknown build '$name'; give asan, tsan or nothing" ;;
	esac
done

# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Sourced by the project's scripts: where things are, and how to report.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
# shellcheck disable=SC2034 # for the scripts that source this file
build=$(realpath -m "${MLXRING_BUILD:-$root/build}")

say() {
	echo "${0##*/}: $*" >&2
}

die() {
	say "$@"
	exit 1
}

# Runs a command, and shows its output only if it fails.
quietly() {
	local output status=0

	output=$("$@" 2>&1) || status=$?
	((status == 0)) || echo "$output" >&2
	return "$status"
}

# Prints the value of one of the native build's options, or nothing before it is configured.
configured() {
	[[ -f $build/build.ninja ]] || return 0
	meson introspect --buildoptions "$build" | python3 -c '
import json, sys
for option in json.load(sys.stdin):
    if option["name"] == sys.argv[1]:
        value = option["value"]
        print(json.dumps(value) if isinstance(value, bool) else value)' "$1"
}

configured_sdk() {
	configured dpdk_sdk
}

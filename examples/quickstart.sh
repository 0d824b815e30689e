#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# Usage: examples/quickstart.sh
# Sets up and builds, then lets stock dpdk-testpmd forward packets through net_mlxring for a few
# seconds, on a modelled ConnectX-5 whose cable is looped back. Ends with the map of its rings.
# An installed copy builds nothing, and runs the installed programs.

set -euo pipefail
# shellcheck source=config/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../config/common.sh"
# shellcheck source=config/hugepages.sh
source "$root/config/hugepages.sh"

readonly seconds=3 first_burst=32 hugepages=32

testpmd_commands() {
	until grep -q 'testpmd>' "$log"; do
		# An empty command fails once nothing reads the pipe, so a dead testpmd ends this wait.
		echo 2>/dev/null || return 0
		sleep 0.2
	done
	echo "start tx_first"
	sleep "$seconds"
	"$info" map >"$map" 2>>"$log" || : >"$map"
	printf '%s\n' stop "show port stats 0" quit
}

run_testpmd() {
	local cpus

	cpus=$(sed -n 's/^Cpus_allowed_list:\s*//p' /proc/self/status)
	: >"$log"
	# EAL refuses a -d path below a world-writable folder such as /tmp, but takes a bare name.
	export LD_LIBRARY_PATH=$lib_dir${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
	# shellcheck disable=SC2094 # the commands wait for the prompt in the log
	supervise timeout 120 "$mlxsim" -- \
		stdbuf -oL dpdk-testpmd --lcores "(0,1)@($cpus)" "$@" \
		--no-pci -d librte_net_mlxring.so --vdev net_mlxring0,pci=0000:5e:00.0 -- \
		-i --total-num-mbufs=4096 < <(testpmd_commands) >>"$log" 2>&1
}

fail() {
	cat "$log" >&2
	die "$1; testpmd's output is above"
}

(($# == 0)) || die "this script takes no arguments"
# EAL and mlxring-info meet here, apart from the telemetry socket of any other DPDK process.
RUNTIME_DIRECTORY=$(mktemp -d /tmp/mlxring.XXXXXX)
export RUNTIME_DIRECTORY
trap 'stop_and_return_hugepages; rm -rf "$RUNTIME_DIRECTORY"' EXIT

if [[ -f $root/config/installed.sh ]]; then
	# shellcheck source=config/layout/installed.sh.in
	source "$root/config/installed.sh"
	mlxsim=$bin_dir/mlxsim info=$bin_dir/mlxring-info output=$RUNTIME_DIRECTORY
	command -v dpdk-testpmd >/dev/null || die "no dpdk-testpmd on PATH; install Debian's dpdk-dev"
else
	"$root/config/setup.sh" --target={app/mlxsim/mlxsim,lib/mlxsim/libmlxsim.so} \
		--target={drivers/net/mlxring/librte_net_mlxring.so,app/info/mlxring-info}
	mlxsim=$build/app/mlxsim/mlxsim info=$build/app/info/mlxring-info output=$build
	lib_dir=$build/drivers/net/mlxring
fi
readonly log=$output/quickstart.log map=$output/quickstart.map
cd "$root"

memory=(--in-memory)
if ! borrow_hugepages "$hugepages"; then
	say "no hugepages to be had, so running with --no-huge: the rings will lie in small pages"
	memory=(--no-huge --no-shconf -m 128)
fi

say "forwarding for $seconds seconds with dpdk-testpmd, net_mlxring and a modelled ConnectX-5"
run_testpmd "${memory[@]}" || fail "testpmd or the model failed with status $?"

# testpmd exits with 0 even if the probe failed, so only the counters can tell.
statistics=$(sed -n '/NIC statistics for port 0/,/TX-packets/p' "$log")
received=$(awk '$1 == "RX-packets:" { print $2 }' <<<"$statistics")
((${received:-0} > first_burst)) || fail "no packets circulated"
[[ -s $map ]] || fail "mlxring-info could not read the ring map"

printf '\n%s\n' "$statistics"
printf '\n%s packets went round. That is the pace of the model, not of an adapter.\n' "$received"
printf '\nWhere the rings lay, as %s map draws it:\n\n' "${info#"$root"/}"
cat "$map"

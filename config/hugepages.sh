# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Sourced after common.sh by scripts that borrow hugepages. It sets the script's traps, so that
# the pages go back however the script ends.

hugepage_pool=${MLXRING_HUGEPAGE_POOL:-/sys/kernel/mm/hugepages/hugepages-2048kB}
borrowed_hugepages=0

# Makes sure that $1 pages of 2 MiB are free, and fails if it cannot.
borrow_hugepages() {
	local total=$hugepage_pool/nr_hugepages before lacking

	[[ -r $total ]] || return 1
	lacking=$(($1 - $(<"$hugepage_pool/free_hugepages")))
	if ((lacking <= 0)); then
		say "using hugepages that are already reserved"
		return 0
	fi
	before=$(<"$total")
	{ echo $((before + lacking)) >"$total"; } 2>/dev/null || return 1
	# The kernel grants fewer pages, without an error, if its memory is fragmented.
	borrowed_hugepages=$(($(<"$total") - before))
	say "reserved $borrowed_hugepages hugepages of 2 MiB until this script ends"
	((borrowed_hugepages >= lacking)) && return 0
	return_hugepages
	return 1
}

# Subtracts rather than restores, in case someone else has changed the total since.
return_hugepages() {
	local total=$hugepage_pool/nr_hugepages left

	((borrowed_hugepages > 0)) || return 0
	left=$(($(<"$total") - borrowed_hugepages))
	echo $((left > 0 ? left : 0)) >"$total"
	say "gave back $borrowed_hugepages hugepages"
	borrowed_hugepages=0
}

# Runs a command in the background and waits, since bash would hold a signal back until a
# foreground command had ended.
supervise() {
	local status=0

	"$@" <&0 &
	wait $! || status=$?
	return "$status"
}

stop_and_return_hugepages() {
	local pid

	for pid in $(jobs -p); do
		kill "$pid" 2>/dev/null || true
		wait "$pid" || true
	done
	return_hugepages
}

trap stop_and_return_hugepages EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 141' PIPE
trap 'exit 143' TERM

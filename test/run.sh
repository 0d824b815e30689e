#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# Usage: test/run.sh [--long] [PYTEST_ARGUMENT]...
#        test/run.sh --hardware IFACE_A IFACE_B [OPTION]...
# Sets up and builds, then runs every test. Paths in the arguments count from the checkout's top.
# With --long the stress tests and fuzzers take their large sizes; see doc/internals/testing.md.
# With --hardware it tests two cabled ports instead; see doc/guide/first-adapter.md.

set -euo pipefail
# shellcheck source=config/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../config/common.sh"
# shellcheck source=config/hugepages.sh
source "$root/config/hugepages.sh"

# HUGEPAGES_NEEDED in support/harness.py is the same number.
readonly hugepages=256

if [[ ${1:-} == --long ]]; then
	export MLXRING_LONG=1
	shift
fi

options=()
[[ $(configured tests) != false ]] || options=(-Dtests=true)
"$root/config/setup.sh" "${options[@]}"
[[ ${1:-} == --hardware ]] || "$root/config/sanitize.sh"

# EAL sleeps for 0.1 s in each start, so it takes three workers to keep two cores busy.
# A run with arguments has one. Each worker needs hugepages of its own, if there are any at all.
most=$(($# == 0 ? 3 : 1))
for ((count = most; count > 0; count--)); do
	if borrow_hugepages $((count * hugepages)); then
		break
	fi
done
if ((count == 0)); then
	say "cannot get $hugepages hugepages; using --no-huge, and skipping tests that need them"
	count=$most
fi
workers=()
((count == 1)) || workers=(-n "$count" --dist loadfile)

# Debian's pytest belongs to Debian's Python, which need not be the first on PATH.
python=/usr/bin/python3
"$python" -c 'import pytest' 2>/dev/null || python=python3

if [[ ${1:-} == --hardware ]]; then
	MLXRING_BUILD=$build supervise "$python" "$root/test/hardware/run.py" "${@:2}"
	exit
fi

cd "$root"
MLXRING_BUILD=$build supervise "$python" -m pytest "${workers[@]}" "$@"

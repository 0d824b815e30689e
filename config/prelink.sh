#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# Usage: prelink.sh OUTPUT VERSION_MAP OBJECT... -- COMPILER...
# Joins a library's objects into one in which only the map's symbols are global, so that its
# archive's inner names cannot clash with a program's.

set -euo pipefail

output=$1 map=$2 objects=()
shift 2
while [[ $1 != -- ]]; do
	objects+=("$1")
	shift
done
shift

mapfile -t public < <(sed -nE 's/^\s*(\w+);$/\1/p' "$map")
"$@" -r -nostdlib -o "$output" "${objects[@]}"
"$("$@" -print-prog-name=objcopy)" "${public[@]/#/--keep-global-symbol=}" "$output"

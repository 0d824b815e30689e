#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# Usage: .ci/lint.sh [--no-setup]
# Runs every linter on the files that git tracks or would track. With --no-setup it expects
# .ci/setup.sh to have run, and neither installs nor builds. With MLXRING_LONG=1, clang's analyzer
# follows more paths.

set -euo pipefail
# shellcheck source=config/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../config/common.sh"

failed=()

# Usage: lint PATHSPEC... -- COMMAND...
lint() {
	local pathspecs=() files=() file

	while [[ $1 != -- ]]; do
		pathspecs+=("$1")
		shift
	done
	shift
	while IFS= read -rd '' file; do
		[[ ! -f $file ]] || files+=("$file")
	done < <(git ls-files -z --cached --others --exclude-standard -- "${pathspecs[@]}")
	say "${1##*/}: ${#files[@]} files"
	((${#files[@]} == 0)) || "$@" "${files[@]}" || failed+=("${1##*/}")
}

# Usage: clang_tidy BUILD_FOLDER FILE...
clang_tidy() {
	local commands=$1/compile_commands.json analyzer=()

	shift
	# clang fails on gcc's own tuning options, which mean nothing to a linter.
	mkdir -p "$build/lint"
	sed -E 's/ -m((no-)?avx256-split-unaligned-(load|store)|(move|store)-max=256)//g' "$commands" \
		>"$build/lint/compile_commands.json"
	# The analyzer's own limit is 225,000 steps for each function, which takes three times as long.
	[[ -n ${MLXRING_LONG:-} ]] ||
		analyzer=(--extra-arg={-Xclang,-analyzer-config,-Xclang,max-nodes=15000})
	# With __SCE__, clang reads only the intrinsics that are turned on: half a second less a file.
	printf '%s\0' "$@" | xargs -0 -n 4 -P "$(nproc)" clang-tidy -p "$build/lint" --quiet \
		"${analyzer[@]}" --extra-arg=-D__SCE__ \
		--header-filter='/(app|drivers|examples|lib|test)/' 2>&1 |
		sed '/^[0-9]* warnings\? generated\.$/d'
}

cd "$root"
case $* in
'') .ci/setup.sh ;;
--no-setup) ;;
*) die "unknown argument '$*'; give --no-setup or nothing" ;;
esac
git rev-parse --git-dir >/dev/null || die "the list of files comes from git; run this in a clone"

lint '*.c' '*.h' -- clang-format --dry-run --Werror
lint '*.c' -- clang_tidy "$build"
if [[ $(uname -m) == x86_64 ]]; then
	lint drivers/net/mlxring/mlx4/rx.c -- clang_tidy "$build/arm64" # for rx/neon.h
fi
lint '*.sh' .ci/run -- shellcheck --external-sources
lint '*.py' -- /usr/bin/flake8
lint '*.py' ':!test/' -- /usr/bin/mypy --strict

((${#failed[@]} == 0)) || die "failed: ${failed[*]}"
say "all linters passed"

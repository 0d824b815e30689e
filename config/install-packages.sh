#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# Usage: install-packages.sh LIST
# Installs those Debian packages in the file LIST that are missing.

set -euo pipefail
# shellcheck source=config/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

[[ $# == 1 && -r $1 ]] || die "give one readable file that lists packages"

if ! command -v dpkg-query >/dev/null; then
	say "this system has no dpkg; assuming that it has the equivalents of $1"
	exit 0
fi

missing=()
while read -r package; do
	status=$(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null || true)
	grep -qx installed <<<"$status" || missing+=("$package")
done < <(grep -Ev '^(#|$)' "$1")
((${#missing[@]} > 0)) || exit 0

if [[ $(id -u) != 0 ]]; then
	die "packages are missing; run this, then try again:
    sudo apt-get update && sudo apt-get install --no-install-recommends ${missing[*]}"
fi

say "installing ${missing[*]}"
# One broken third-party source fails the update, though Debian's own lists may be fine.
quietly apt-get update || say "apt-get update failed; trying with the lists at hand"
DEBIAN_FRONTEND=noninteractive quietly apt-get install -y --no-install-recommends "${missing[@]}" ||
	die "apt-get could not install them; the names are those of Debian 12"

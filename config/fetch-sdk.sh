#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# Usage: fetch-sdk.sh FOLDER
# Puts DPDK's driver headers, which libdpdk-dev lacks, into FOLDER from Debian's source package.
# It needs no privilege, and changes neither apt's configuration nor its lists.

set -euo pipefail
# shellcheck source=config/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

readonly files=(
	VERSION
	drivers/bus/vdev/bus_vdev_driver.h
	lib/eal/include/bus_driver.h
	lib/eal/include/dev_driver.h
	lib/ethdev/ethdev_driver.h
	lib/ethdev/ethdev_vdev.h
)
readonly remedy="run config/setup.sh -Ddpdk_sdk=DIR with a source tree of the installed DPDK"

# Prints the files of apt's configuration that name the distribution's own archive.
archive_source_files() {
	local codename

	codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
	# shellcheck disable=SC2016 # apt expands these
	apt-get indextargets --no-release-info --format '$(RELEASE) $(SOURCESENTRY)' |
		sed -En "s/^($codename|[a-z]*stable|testing|sid)(-[a-z]+)? (.*):[0-9]+$/\3/p" | sort -u
}

# Copies them with binary entries turned into source entries, which keeps mirrors and keys.
write_private_configuration() {
	local file

	mkdir -p "$work/sources" "$work/lists/partial" "$work/cache"
	while read -r file; do
		sed -E -e '/^\s*deb-src\s/d' -e 's/^\s*deb(\s)/deb-src\1/' \
			-e 's/^Types:.*/Types: deb-src/I' "$file" >"$work/sources/${file##*/}"
	done < <(archive_source_files)
	cat >"$work/apt.conf" <<-EOF
		Dir::Etc::SourceList "/dev/null";
		Dir::Etc::SourceParts "$work/sources";
		Dir::State::Lists "$work/lists";
		Dir::Cache "$work/cache";
		#clear APT::Update::Pre-Invoke;
		#clear APT::Update::Post-Invoke;
		#clear APT::Update::Post-Invoke-Success;
	EOF
}

private_apt() {
	(cd "$work" && apt-get -c apt.conf "$@")
}

(($# == 1)) || die "give the folder for the headers"
target=$(realpath -m "$1")
version=$(dpkg-query -W -f '${source:Version}' libdpdk-dev 2>/dev/null) ||
	die "DPDK has no driver headers and is not Debian's; $remedy"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work" # apt downloads as a user of its own

say "taking the driver headers from the source package of DPDK $version"
write_private_configuration
quietly private_apt update || say "some source lists could not be read; trying with the rest"
# The archive drops superseded versions. Any update of the same YY.MM will do, and Meson checks it.
private_apt source --download-only "dpdk=$version" >/dev/null 2>&1 ||
	quietly private_apt source --download-only dpdk ||
	die "cannot download DPDK's source package; check apt's access to the archive, or $remedy"

mkdir "$work/tree"
tar -xf "$work"/dpdk_*.orig.tar.?z -C "$work/tree" --strip-components=1 --no-same-owner \
	--wildcards --no-wildcards-match-slash "${files[@]/#/*/}"
mkdir -p "$target"
# VERSION goes last: it tells setup.sh that the folder is complete.
(cd "$work/tree" && cp "${files[@]:1}" VERSION "$target")

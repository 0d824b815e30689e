#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# Usage: fetch-sdk.sh FOLDER
# Puts DPDK's driver headers, which libdpdk-dev lacks, into FOLDER from Debian's source package.
# It needs no privilege, and changes neither apt's configuration nor its lists.

set -euo pipefail
# shellcheck source=config/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
# shellcheck source=config/private-apt.sh
source "$root/config/private-apt.sh"

readonly files=(
	VERSION
	drivers/bus/auxiliary/bus_auxiliary_driver.h
	drivers/bus/pci/bus_pci_driver.h
	drivers/bus/vdev/bus_vdev_driver.h
	lib/eal/include/bus_driver.h
	lib/eal/include/dev_driver.h
	lib/ethdev/ethdev_driver.h
	lib/ethdev/ethdev_vdev.h
)
readonly remedy="run config/setup.sh -Ddpdk_sdk=DIR with a source tree of the installed DPDK"

(($# == 1)) || die "give the folder for the headers"
target=$(realpath -m "$1")
version=$(dpkg-query -W -f '${source:Version}' libdpdk-dev 2>/dev/null) ||
	die "DPDK has no driver headers and is not Debian's; $remedy"

say "taking the driver headers from the source package of DPDK $version"
start_private_apt deb-src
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

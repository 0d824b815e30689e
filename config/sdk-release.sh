#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# Usage: sdk-release.sh FOLDER
# Prints YY.MM for a DPDK source tree or a folder of installed headers, or nothing if unknown.

set -euo pipefail

if [[ -f $1/VERSION ]]; then
	cut -d. -f1,2 "$1/VERSION"
elif [[ -f $1/rte_build_config.h ]]; then
	awk '$2 == "RTE_VER_YEAR" { year = $3 } $2 == "RTE_VER_MONTH" { month = $3 }
		END { if (year) printf "%d.%02d\n", year, month }' "$1/rte_build_config.h"
fi

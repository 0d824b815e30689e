#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# Installs the linters, and makes the compile commands that clang-tidy reads.

set -euo pipefail
# shellcheck source=config/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../config/common.sh"

"$root/config/install-packages.sh" "$root/.ci/packages"
"$root/config/setup.sh"
[[ $(uname -m) != x86_64 ]] || "$root/config/setup-arm64.sh" build.ninja

# SPDX-License-Identifier: BSD-3-Clause
"""Fetches the programs that some of these tests run."""

import shutil

import pytest

from support import harness


@pytest.fixture(scope="module")
def peers():
    if not shutil.which("apt-get"):
        pytest.skip("the programs come from Debian's archive, and this system has no apt")
    harness.run([harness.ROOT / "config/fetch-peers.sh"], timeout=5 * harness.TIMEOUT)

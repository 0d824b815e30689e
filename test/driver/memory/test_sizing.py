# SPDX-License-Identifier: BSD-3-Clause
"""The manual's hugepage arithmetic holds."""

import re

import pytest

from support import harness, releases
from support.testpmd import Testpmd

MANUAL = (harness.ROOT / "doc/guide/memory.md").read_text()
ROWS = re.findall(r"^\| (mlx[45][^|]*) \| (\d+) \| \d+ KiB \| (\d+) \|", MANUAL, re.MULTILINE)
assert ROWS


def start(family, descriptors, pairs, mbufs, *eal):
    queues = [f"--rxq={pairs}", f"--txq={pairs}", f"--rxd={descriptors}", f"--txd={descriptors}"]
    devargs = "txq_inline_max=0" if "not inlining" in family else ""
    return Testpmd([*harness.MLXRING.probe_args(devargs=devargs), *eal],
                   [*queues, f"--total-num-mbufs={mbufs}"],
                   nics=["cx3" if family == "mlx4" else "cx5"])


@pytest.mark.parametrize("family, descriptors, pairs", ROWS)
@pytest.mark.parametrize("more", [0, 1])
def test_pairs_per_page(family, descriptors, pairs, more):
    with start(family, descriptors, int(pairs) + more, 20000) as pmd:
        assert pmd.command(releases.DUMP_MEMZONES).count("<mlxring_seg") == 1 + more


@pytest.mark.hugepages
def test_the_example_fits_its_pages():
    assert "16 pairs of 1024 on mlx5 with 40,000 mbufs" in MANUAL
    pages = int(re.search(r"= (\d+) pages", MANUAL)[1])
    with start("mlx5", 1024, 16, 40000, f"--socket-limit={2 * pages}") as pmd:
        pmd.command("start tx_first")
        pmd.wait_for_packets(0, 1000)

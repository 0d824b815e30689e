# SPDX-License-Identifier: BSD-3-Clause
"""Linux's mlx5e as the witness of the enhanced layout, which it always chooses from 6.2 on."""

import pytest

from kernel import stack
from kernel.guest import Guest, needs_x86
from kernel.stack import THERE

pytestmark = [needs_x86, pytest.mark.long]


def test_tcp_crosses_the_enhanced_layout_on_both_kinds_of_ring():
    with (Guest("6.12", nics=["cx6dx", "cx6dx"], wire="pair", compress="full") as guest,
          stack.two_hosts(guest)):
        for striding in "on", "off":
            guest.run(f"""
                {THERE} ethtool --set-priv-flags sim1 rx_cqe_compress on rx_striding_rq {striding}
                {stack.await_link("sim1", THERE)}""")
            stack.assert_ping(guest)
            with stack.counting(guest, "sim1") as far:
                stack.assert_ping(guest)
            # Only in that layout can a frame that comes alone have a mini CQE.
            assert far["rx_cqe_compress_pkts"] > 0
            with stack.counting(guest, "sim1") as far:
                stack.assert_transfer(guest, 1 << 20)
            assert far["rx_cqe_compress_pkts"] > far["rx_cqe_compress_blks"] > 0

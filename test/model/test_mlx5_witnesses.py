# SPDX-License-Identifier: BSD-3-Clause
"""DPDK's own net_mlx5, in DPDK's own testpmd, as a witness of the device thread."""

import pytest

from model.stock_testpmd import circulate, stock
from support import harness


# net_mlx5 22.11 asks for compression without reading the capability. With dv_flow_en=0 it
# takes its queues and rules from verbs.
@pytest.mark.parametrize("nic, devargs", [
    ("cx5", ""), ("cx5,no-empw", ""), ("cx5,inline-l2", ""),
    ("cx5,no-compression", "rxq_cqe_comp_en=0"), ("cx5", "dv_flow_en=0")])
def test_one_queue_passes_the_16_bit_wrap(nic, devargs):
    with stock([nic], devargs=devargs) as pmd:
        info = pmd.command("show port info 0")
        assert harness.mac_address(0) in info.lower() and "Link status: up" in info
        circulate(pmd, [0], 70000)


def test_four_queues_all_get_traffic():
    with stock(queues=4) as pmd:
        circulate(pmd, [0], 20000)
        xstats = pmd.command("show port xstats 0")
    for queue in range(4):
        assert f"rx_q{queue}_packets: " in xstats and f"rx_q{queue}_packets: 0" not in xstats


def test_a_pair_is_cabled_crosswise():
    with stock(["cx5", "cx5"], wire="pair") as pmd:
        first, second = circulate(pmd, [0, 1], 20000)
        assert first["rx_packets"] == second["tx_packets"]
        assert harness.mac_address(1) in pmd.command("show port info 1").lower()


@pytest.mark.parametrize("order, compress", [
    ("in-order", "mixed"), ("reversed", "off"), ("random", "full")])
def test_a_shared_queue_passes_the_16_bit_wrap(order, compress):
    with stock(options=["--rxq-share"], srq_order=order, compress=compress) as pmd:
        assert "share" in pmd.command("show port info 0").lower()
        circulate(pmd, [0], 70000)


def test_queues_and_port_restart():
    with stock(devargs="rx_vec_en=0") as pmd:
        for restart in (["port 0 rxq 0 stop", "port 0 txq 0 stop", "port 0 txq 0 start",
                         "port 0 rxq 0 start"], ["port stop 0", "port start 0"], []):
            pmd.command("clear port stats 0")
            circulate(pmd, [0], 5000)
            for line in restart:
                assert "Fail" not in pmd.command(line)

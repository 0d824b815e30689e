# SPDX-License-Identifier: BSD-3-Clause
"""Stock dpdk-testpmd forwards through net_mlxring."""

import pytest

import harness
from testpmd import Testpmd

FIRST_BURST = 32


def forward(pmd, ports, packets):
    """Lets each port receive that many packets, and returns the statistics of all."""
    pmd.command("clear port stats all")
    pmd.command("start tx_first")
    for port in range(ports):
        pmd.wait_for_packets(port, packets)
    pmd.command("stop")
    return [pmd.port_stats(port) for port in range(ports)]


def check(stats, length, queues=1):
    # Every frame that came in went out again, after a first burst on each queue.
    assert sum(port["tx_packets"] - port["rx_packets"] for port in stats) == \
        FIRST_BURST * queues * len(stats)
    for port in stats:
        assert port["rx_bytes"] == length * port["rx_packets"]
        assert port["tx_bytes"] == length * port["tx_packets"]
        assert port["rx_errors"] == port["tx_errors"] == port["rx_nombuf"] == 0


@pytest.mark.parametrize("length", [64, 1514])
def test_io_forwarding(length):
    with Testpmd(harness.MLXRING.probe_args(), [f"--txpkts={length}"]) as pmd:
        info = pmd.command("show port info 0")
        check(forward(pmd, 1, 70000), length)
    assert "Driver name: net_mlxring" in info
    assert f"MAC address: {harness.mac_address(0).upper()}" in info
    assert "Link status: up" in info


def test_two_ports_with_two_queues():
    with Testpmd(harness.MLXRING.probe_args(nics=2), ["--rxq=2", "--txq=2"],
                 nics=["cx5", "cx5"], wire="pair") as pmd:
        check(forward(pmd, 2, 20000), 64, queues=2)


def test_forwards_again_with_other_rings():
    with Testpmd(harness.MLXRING.probe_args()) as pmd:
        check(forward(pmd, 1, 5000), 64)
        for command in ["port stop all", "port config all rxd 2048", "port config all txd 128",
                        "port start all"]:
            pmd.command(command)
        check(forward(pmd, 1, 5000), 64)

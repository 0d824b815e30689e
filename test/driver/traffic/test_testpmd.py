# SPDX-License-Identifier: BSD-3-Clause
"""Stock dpdk-testpmd forwards through net_mlxring."""

import re

import pytest

from support import harness
from support.harness import families
from support.ports import NEWER
from support.testpmd import Testpmd

FIRST_BURST = 32
SHARE = ["--rxq-share", "--rxd=1024", "--port-topology=loop"]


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


def vdev_args(devices):
    return [*harness.MLXRING.load_args, *(f"--vdev={device}" for device in devices)]


@families
@pytest.mark.parametrize("length", [64, 1514])
def test_io_forwarding(length, nic):
    with Testpmd(harness.MLXRING.probe_args(), [f"--txpkts={length}"], nics=[nic]) as pmd:
        info = pmd.command("show port info 0")
        check(forward(pmd, 1, 70000), length)
    assert "Driver name: net_mlxring" in info
    assert f"MAC address: {harness.mac_address(0).upper()}" in info
    assert "Link status: up" in info


@pytest.mark.parametrize("nics", [["cx5", "cx5"], ["cx3", "cx3"], ["cx5", "cx3"], NEWER],
                         ids="-".join)
def test_two_ports_with_two_queues(nics):
    with Testpmd(harness.MLXRING.probe_args(nics=2), ["--rxq=2", "--txq=2"],
                 nics=nics, wire="pair") as pmd:
        check(forward(pmd, 2, 20000), 64, queues=2)


@pytest.mark.parametrize("nic, devices", [
    ("cx5", harness.mlxring_members(2)),
    ("cx5", harness.mlxring_members(2, devargs="srq=list")),
    ("cx3", harness.mlxring_members(2, devargs="srq=list")),
], ids=["mlx5-cyclic", "mlx5-list", "mlx4-list"])
def test_shared_rx_queue(nic, devices):
    with Testpmd(vdev_args(devices), SHARE, nics=[nic], srq_order="random") as pmd:
        # Each port's frames must come back to it alone, although the ports are on one cable.
        for port in range(2):
            pmd.command(f"set promisc {port} off")
            address = re.search(r"MAC address: (\S+)", pmd.command(f"show port info {port}"))[1]
            pmd.command(f"set eth-peer {port} {address}")
        assert pmd.command("show config rxtx").count("share_group=1 share_qid=0") == 2
        check(forward(pmd, 2, 40000), 64)


def test_shared_rx_queue_on_both_ports_of_an_adapter():
    devices = harness.mlxring_ports(devargs="srq=list")
    with Testpmd(vdev_args(devices), SHARE, nics=["cx3,ports=2"], srq_order="random") as pmd:
        assert pmd.command("show config rxtx").count("share_group=1 share_qid=0") == 2
        pmd.command("start tx_first")
        # A frame leaves by whichever port polled it, so only the first bursts have a known port.
        pmd.wait_for_total([0, 1], 80000)
        for port in range(2):
            pmd.wait_for_packets(port, FIRST_BURST)
        pmd.command("stop")
        check([pmd.port_stats(port) for port in range(2)], 64)


@families
def test_forwards_again_with_other_rings(nic):
    with Testpmd(harness.MLXRING.probe_args(), nics=[nic]) as pmd:
        check(forward(pmd, 1, 5000), 64)
        for command in ["port stop all", "port config all rxd 2048", "port config all txd 128",
                        "port start all"]:
            pmd.command(command)
        check(forward(pmd, 1, 5000), 64)

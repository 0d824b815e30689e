# SPDX-License-Identifier: BSD-3-Clause
"""mlxsim's other options through the PCI function: adapters, wires, faults and rules."""

import re

import pytest

from kernel import forwarding, stack
from kernel.guest import KERNELS, PAIR, Guest, needs_x86
from support import harness

pytestmark = [needs_x86, pytest.mark.long, pytest.mark.parametrize("kernel", KERNELS)]


def test_a_kernel_peer_checks_the_offloads_in_software(kernel):
    """The peer is a virtio-net adapter. The others are there to be taken by Linux's drivers."""
    with Guest(kernel, nics=["cx4lx", "cx5,vf", "cx5,no-empw"], wire="netdev") as guest:
        assert guest.output("ls /sys/class/net").split() == [
            "lo", "peer0", "peer1", "peer2", "sim0", "sim1", "sim2"]
        assert re.findall(r"vendor_part_id:\s+(\d+)", guest.output(
            "for n in 0 1 2; do ibv_devinfo -d mlx5_$n; done")) == ["4117", "4120", "4119"]
        with stack.two_hosts(guest, "peer0"), stack.counting(guest, "sim0") as counted:
            stack.assert_ping(guest)
            stack.assert_transfer(guest, 1 << 20)
            stack.assert_transfer(guest, 1 << 20, stack.NEAR, towards_near=True)
        assert counted["tx_tso_bytes"] > 1 << 19


def test_the_driver_recovers_from_injected_faults(kernel):
    faults = ["rx-error,nic=0,at=10", "tx-error,nic=1,at=2"]
    with Guest(kernel, faults=faults, **PAIR) as guest:
        with guest.testpmd(harness.MLXRING.probe_args(2)) as pmd:
            def has_met_both():
                """Only a later burst finds an error."""
                pmd.command("start tx_first")
                pmd.command("stop")
                return pmd.port_stats(0)["rx_errors"] and pmd.port_stats(1)["tx_errors"]

            pmd.command("set fwd rxonly")
            harness.wait_for(has_met_both, "both errors")
            pmd.command("set fwd io")
            pmd.command("clear port stats all")
            stats = forwarding.forward(pmd, 3000)
    assert not any(port["rx_errors"] or port["tx_errors"] for port in stats)
    for fault in faults:
        assert f"mlxsim: --fault {fault}: injected 1," in guest.last_words
    assert "rxq 0 stopped" in pmd.output and "txq 0 stopped" in pmd.output

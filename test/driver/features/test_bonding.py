# SPDX-License-Identifier: BSD-3-Clause
"""DPDK's bonding driver in LACP mode, with a queue of each member for LACP frames."""

import re
import time

from support import harness
from support.ports import OURS
from support.releases import BOND, MEMBER, SHOW_LACP
from support.testpmd import Testpmd

# Two bonds of two members each, cabled to each other.
BONDS = {4: (0, 2), 5: (1, 3)}
MEMBERS = range(4)
BURST = 32
OPTIONS = ["--disable-device-start", "--forward-mode=rxonly", "--rxq=2", "--txq=2", "--rxd=64",
           "--txd=128", "--txonly-multi-flow", "--rss-udp", "--disable-link-check"]


def on_bonds(pmd, *commands):
    for command in commands:
        for bond in BONDS:
            pmd.command(command.format(*BONDS[bond], bond=bond, member=MEMBER))


def received(pmd, port):
    """By queue."""
    return [int(count) for count in
            re.findall(r"rx_q\d+_packets: (\d+)", pmd.command(f"show port xstats {port}"))]


def wait_for_lacp(pmd):
    """Each member reports its own state and its partner's."""
    deadline = time.monotonic() + 30
    for bond, members in BONDS.items():
        while pmd.command(f"{SHOW_LACP} {bond}").count("DISTRIB") < 2 * len(members):
            assert time.monotonic() < deadline, "the bonds have not agreed"
            time.sleep(0.1)


def run_bonds(pmd, queues):
    """LACP frames reach each member's last queue, and a burst for each queue all the others."""
    on_bonds(pmd, "port start {bond}")
    pmd.command("clear port xstats all")
    wait_for_lacp(pmd)
    for port in MEMBERS:
        *data, lacp = received(pmd, port)
        assert data == [0] * queues and lacp > 0
    pmd.command("clear port stats all")
    pmd.command("start tx_first")
    deadline = time.monotonic() + 30
    for members in BONDS.values():
        while True:
            *data, _ = map(sum, zip(*(received(pmd, port) for port in members)))
            if sum(data) == queues * BURST:
                break
            assert time.monotonic() < deadline, data
            time.sleep(0.1)
        assert 0 not in data
    assert re.findall(r"RX-packets: (\d+)", pmd.command("stop"))[-1] == str(2 * queues * BURST)
    on_bonds(pmd, "port stop {bond}")


def test_an_lacp_bond_restarts_after_any_reconfiguration():
    with Testpmd(OURS.probe_args(4), OPTIONS, nics=["cx5"] * 4, wire="pair") as pmd:
        on_bonds(pmd, f"create {BOND} device 4 0", "set bonding balance_xmit_policy {bond} l34",
                 "add bonding {member} {0} {bond}", "add bonding {member} {1} {bond}",
                 "set bonding lacp dedicated_queues {bond} enable", "port start {bond}",
                 "port stop {bond}")
        pmd.command("set portlist 4,5")
        pmd.command(f"set eth-peer 4 {harness.mac_address(1)}")
        pmd.command(f"set eth-peer 5 {harness.mac_address(0)}")
        run_bonds(pmd, 2)
        on_bonds(pmd, "port config all rxq 3", "port config all txq 3",
                 "port config mtu {bond} 1600", "set promisc {bond} off", "set allmulti {bond} on",
                 "port config all rss ip", "port config all rss udp")
        run_bonds(pmd, 3)
        on_bonds(pmd, "port config all rxq 1", "port config all txq 1", "set promisc {bond} on",
                 "set allmulti {bond} off", "port start {bond}",
                 "remove bonding {member} {1} {bond}",
                 "add bonding {member} {1} {bond}", "port stop {bond}")
        run_bonds(pmd, 1)
        assert "net_mlxring:" not in pmd.output
        # The bonding driver leaves its rule behind here, for a queue that is no more.
        on_bonds(pmd, "set bonding lacp dedicated_queues {bond} disable", "port start {bond}")
        pmd.command("clear port xstats all")
        deadline = time.monotonic() + 30
        # The bond now sends its LACP frames with a burst, and receives them on the only queue.
        while not all(received(pmd, port)[0] > 0 for port in MEMBERS):
            assert time.monotonic() < deadline
            pmd.command("start tx_first")
            time.sleep(0.1)
            pmd.command("stop")

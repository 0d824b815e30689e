# SPDX-License-Identifier: BSD-3-Clause
"""With hw-offload=true, Open vSwitch gives each flow a rule that marks its packets."""

import os
import re

import pytest

from support import harness
from system.peers.hosts import check_tcp, two_hosts
from system.peers.programs import OpenVswitch, mlxring_run
from system.peers.sandbox import inside, wait_until

# By EtherType and IP protocol: ICMP, TCP and ICMPv6.
KINDS = {("0x0800", "1"), ("0x0800", "6"), ("0x86dd", "58")}
# Rules on the fields of each protocol keep Open vSwitch from merging its flows into one.
OPENFLOW = ["icmp,nw_src=10.0.0.0/24", "tcp,nw_dst=10.0.0.0/24", "icmp6,ipv6_src=fd00::/64"]


def ip_flows(ovs):
    """The kind of each IP flow from a DPDK port, and whether it is offloaded."""
    lines = ovs.run(f"ovs-appctl -t {ovs.control} dpctl/dump-flows -m").splitlines()
    return [(kind.groups(), "offloaded:partial" in line) for line in lines if (kind := re.search(
        r"in_port\(port\d\).*eth_type\((0x0800|0x86dd)\).*proto=(\d+)", line))]


def marked_packets(ovs):
    stats = ovs.run(f"ovs-appctl -t {ovs.control} dpif-netdev/pmd-stats-show")
    return sum(map(int, re.findall(r"phwol hits: (\d+)", stats)))


def offload(folder, driver_name):
    ovs = OpenVswitch(folder)
    launcher = mlxring_run() if driver_name == "net_mlxring" else []
    with two_hosts() as (client, server), ovs.start_database(), ovs.start_switch(
            harness.STOCK, launcher, ["hw-offload=true", "max-idle=600000"]):
        ovs.run("ovs-vsctl add-br br0 -- set bridge br0 datapath_type=netdev")
        for nic, host in enumerate((client, server)):
            ovs.run(f"ovs-vsctl add-port br0 port{nic} -- set interface port{nic} type=dpdk "
                    f"ofport_request={nic + 1} options:dpdk-devargs={harness.pci_address(nic)}")
            assert ovs.run(f"ovs-vsctl get interface port{nic} status:driver_name") \
                == f"{driver_name}\n"
            host.shell(f"ip address add fd00::{nic + 1}/64 dev {host.netdev} nodad")
        for match in OPENFLOW:
            ovs.run(f"ovs-ofctl add-flow br0 priority=9,{match},actions=normal")
        client.reach("fd00::2")
        check_tcp(client, server)
        wait_until(lambda: all(offloaded for _, offloaded in ip_flows(ovs)), "every flow's offload")
        assert {kind for kind, _ in ip_flows(ovs)} >= KINDS
        for address in (server.address, "fd00::2"):
            before = marked_packets(ovs)
            client.reach(address)
            assert marked_packets(ovs) > before


@pytest.mark.skipif(not os.access("/dev/net/tun", os.R_OK | os.W_OK),
                    reason="Open vSwitch needs /dev/net/tun")
@pytest.mark.parametrize("driver_name", ["net_mlxring",
                                         pytest.param("mlx5_pci", marks=pytest.mark.long)])
def test_open_vswitch_offloads_every_ip_flow(peers, tmp_path, driver_name):
    inside(offload, str(tmp_path), driver_name, nics=["cx5"] * 2, wire="netdev")

# SPDX-License-Identifier: BSD-3-Clause
"""Programs that others wrote run unchanged on net_mlxring.

l2fwd is given virtual devices. The others keep the stock driver's PCI addresses, under mlxring-run.
"""

import os
import re

import pytest

from support import harness
from support.harness import families
from system.peers.hosts import TCP_BYTES, check_tcp, two_hosts
from system.peers.programs import PEERS, OpenVswitch, mlxring_run
from system.peers.sandbox import PATIENCE, Background, inside


def example(name, *arguments, driver=harness.MLXRING, launcher=()):
    return Background([*launcher, PEERS / "usr/bin" / name, *harness.eal_args(),
                       *driver.probe_args(2), "--", "-p", "3", *arguments])


def l2fwd():
    with two_hosts() as (client, server), \
            example("l2fwd", "-P", "-q", "2", "--no-mac-updating") as program:
        program.wait_for("entering main loop")
        check_tcp(client, server)
        assert program.stop() == 0


@families
def test_l2fwd_forwards(peers, nic):
    inside(l2fwd, nics=[nic] * 2, wire="netdev")


def l3fwd():
    """Its built-in routes send 198.18.N.0/24 to port N. It answers no ARP."""
    with two_hosts("198.18.0.2", "198.18.1.2") as hosts:
        for nic, host in enumerate(hosts):
            host.shell(f"ip neighbour add 198.18.{nic}.1 lladdr {harness.mac_address(nic)} "
                       f"dev {host.netdev}")
            host.shell(f"ip route add default via 198.18.{nic}.1")
        next_hops = [f"--eth-dest={nic},{host.mac}" for nic, host in enumerate(hosts)]
        with example("l3fwd", "--config=(0,0,0),(0,1,0),(1,0,0),(1,1,0)", *next_hops,
                     driver=harness.STOCK, launcher=mlxring_run()) as program:
            program.wait_for("entering main loop")
            # EAL names each driver that it tries, so the stock ones were never asked.
            assert re.findall(r"Probe PCI driver: (\w+)", program.output) == ["net_mlxring"] * 2
            check_tcp(*hosts)
            assert program.stop() == 0


@families
def test_l3fwd_routes(peers, nic):
    inside(l3fwd, nics=[nic] * 2, wire="netdev")


def plug(ovs, nic):
    """EAL has probed no adapter at start-up, so the switch hot-plugs this one."""
    ovs.run(f"ovs-vsctl add-port br0 port{nic} -- set interface port{nic} type=dpdk "
            f"options:n_rxq=2 options:dpdk-devargs={harness.pci_address(nic)}")
    assert ovs.run(f"ovs-vsctl get interface port{nic} error link_state status:driver_name") \
        == "[]\nup\nnet_mlxring\n"


def check_switching(ovs, client, server):
    check_tcp(client, server)
    learned = ovs.run(f"ovs-appctl -t {ovs.control} fdb/show br0")
    number = ovs.run("ovs-vsctl get interface port1 ofport").strip()
    assert re.search(rf" {number} +0 +{server.mac}", learned)
    sent = re.search(r"tx pkts=(\d+), bytes=(\d+), drop=\d+, errs=0",
                     ovs.run("ovs-ofctl dump-ports br0 port1"))
    assert TCP_BYTES < int(sent[2]) <= 1514 * int(sent[1])


def switch(folder):
    ovs = OpenVswitch(folder)
    with two_hosts() as hosts, ovs.start_database(), \
            ovs.start_switch(harness.STOCK, mlxring_run()) as daemon:
        ovs.run("ovs-vsctl add-br br0 -- set bridge br0 datapath_type=netdev")
        plug(ovs, 0)
        plug(ovs, 1)
        check_switching(ovs, *hosts)
        ovs.run("ovs-vsctl del-port port1")
        assert daemon.output.count("has been removed") == 1
        plug(ovs, 1)
        check_switching(ovs, *hosts)
        ovs.run("ovs-vsctl del-br br0")
        assert daemon.output.count("has been removed") == 3
        ovs.run(f"ovs-appctl -t {ovs.control} exit")
        assert daemon.process.wait(PATIENCE) == 0


@families
@pytest.mark.skipif(not os.access("/dev/net/tun", os.R_OK | os.W_OK),
                    reason="Open vSwitch needs /dev/net/tun")
def test_open_vswitch_switches(peers, nic, tmp_path):
    inside(switch, str(tmp_path), nics=[nic] * 2, wire="netdev")

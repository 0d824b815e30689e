# SPDX-License-Identifier: BSD-3-Clause
"""Open vSwitch carries TCP through a Geneve tunnel on a port of net_mlxring.

Release 3.1 takes the tunnel's outer checksums from the port's Rx offload. It never asks a port for
inner checksums or tunnel TSO, since it drops a packet that would need them.

    near host - switch with DPDK - port | cable | peer0 - switch without DPDK - far host
"""

import contextlib
import os
import re

import pytest

from support import harness
from system.peers.hosts import TCP_BYTES, Host, check_tcp
from system.peers.programs import PEERS, OpenVswitch
from system.peers.sandbox import Background, inside, shell, wait_until

NEAR, FAR = "172.16.0.1", "172.16.0.2"


def add_tunnel(ovs, run, local, remote):
    """Joins the bridge "outer", which has the address local, to the bridge "inner"."""
    ovs.run("ovs-vsctl add-br outer -- set bridge outer datapath_type=netdev "
            "-- add-br inner -- set bridge inner datapath_type=netdev "
            "-- add-port inner tunnel -- set interface tunnel type=geneve "
            f"options:remote_ip={remote} options:key=5 options:csum=true")
    run(f"ip address add {local}/24 dev outer")
    run("ip link set outer up")


@contextlib.contextmanager
def tenant(ovs, number, address, machine=None):
    """A host on the bridge "inner". Its veth has the names that Host expects of a cable."""
    shell(f"ip link add sim{number} up type veth peer name peer{number}")
    shell(f"ethtool -K peer{number} tx off")
    with Host(number, address, mtu=1400) as host:
        if machine:
            shell(f"ip link set sim{number} netns {machine.process.pid}")
            machine.shell(f"ip link set sim{number} up")
        ovs.run(f"ovs-vsctl add-port inner sim{number}")
        yield host


@contextlib.contextmanager
def near_host(ovs):
    with ovs.start_database(), ovs.start_switch():
        add_tunnel(ovs, shell, NEAR, FAR)
        ovs.run("ovs-vsctl add-port outer port -- set interface port type=dpdk "
                f"'options:dpdk-devargs=\"{harness.MLXRING.device()}\"'")
        with tenant(ovs, 1, "10.0.0.1") as host:
            yield host


@contextlib.contextmanager
def far_host(ovs):
    """The kernel may lack Geneve, so a second switch ends the tunnel."""
    with Host(0, "192.0.2.1") as machine, ovs.start_database():
        wait_until(ovs.socket.exists, "the far database")
        with Background([*machine.enter, PEERS / "usr/lib/openvswitch-switch/ovs-vswitchd",
                         f"unix:{ovs.socket}", "-vsyslog:off"], ovs.env):
            add_tunnel(ovs, machine.shell, FAR, NEAR)
            ovs.run("ovs-vsctl add-port outer peer0")
            with tenant(ovs, 2, "10.0.0.2", machine) as host:
                yield host


def tunnel(near_folder, far_folder):
    ovs = OpenVswitch(near_folder)
    with far_host(OpenVswitch(far_folder)) as far, near_host(ovs) as near:
        assert "rx_csum_offload=true" in ovs.run(f"ovs-appctl -t {ovs.control} dpctl/show")
        check_tcp(near, far)
        check_tcp(far, near)
        counts = re.findall(r"x pkts=\d+, bytes=(\d+), drop=\d+, errs=(\d+)",
                            ovs.run("ovs-ofctl dump-ports outer port"))
        assert [(int(size) > TCP_BYTES, errors) for size, errors in counts] == [(True, "0")] * 2


@pytest.mark.parametrize("nic", ["cx5", "cx3pro"])
@pytest.mark.skipif(not os.access("/dev/net/tun", os.R_OK | os.W_OK),
                    reason="Open vSwitch needs /dev/net/tun")
@pytest.mark.usefixtures("peers")
def test_tcp_crosses_a_geneve_tunnel_both_ways(nic, tmp_path_factory):
    folders = [str(tmp_path_factory.mktemp(side)) for side in ("near", "far")]
    inside(tunnel, *folders, nics=[nic], wire="netdev")

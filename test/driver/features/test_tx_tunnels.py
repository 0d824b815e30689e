# SPDX-License-Identifier: BSD-3-Clause
"""Inner checksums leave right in any tunnel and on any adapter, and TSO wherever it is offered."""

import errno

import pytest
from scapy.layers.inet import TCP, UDP
from scapy.layers.l2 import GRE
from scapy.layers.vxlan import VXLAN

from support.harness import families
from support.ports import OURS
from support.puppet import Puppet, mbuf
from support.tunnels import BAD, CHECKSUMS, ETHER, GTP, IP_IN_IP, OTHER_VXLAN, Frame, geneve, udp

TUNNELS = [("GENEVE", geneve(0) / ETHER), ("GENEVE", geneve(20) / ETHER), ("GTP", GTP),
           ("IPIP", IP_IN_IP), ("IP", IP_IN_IP), ("UDP", OTHER_VXLAN), ("VXLAN", OTHER_VXLAN),
           ("VXLAN", udp(4789) / VXLAN(vni=5) / ETHER), ("GRE", GRE(proto=0x6558) / ETHER)]
VERSIONS = [(4, 4), (4, 6), (6, 4)]


def start(app, *wanted):
    offered = app.info()["tx_offloads"]
    app.run(tx_offloads=[name for name in [*CHECKSUMS, "MULTI_SEGS", *wanted] if name in offered])
    app.promiscuous()


def cut(packet, *offsets):
    return {**packet, "segments": mbuf(packet["segments"][0], offsets)["segments"]}


@pytest.mark.parametrize("nic, devargs", [
    ("cx5", ""), ("cx5", "txqs_min_inline=0"), ("cx5,no-empw", ""), ("cx5,no-swp", ""),
    ("cx4lx", ""), ("cx4lx,no-swp", ""), ("cx3", ""), ("cx3pro", "")])
def test_inner_checksums_in_every_tunnel(nic, devargs):
    cases = [(kind, Frame(tunnel, *versions, l4))
             for versions in VERSIONS for l4 in (TCP, UDP) for kind, tunnel in TUNNELS]
    packets = [frame.request(kind) for kind, frame in cases]
    expected = [frame.build() for _, frame in cases]
    with Puppet(OURS, nic, devargs=devargs) as app:
        start(app)
        # Twice in a row, so that some share a WQE; then with the headers cut at odd places.
        assert app.send([packet for packet in packets for _ in range(2)]) == 2 * len(packets)
        assert app.frames() == [frame for frame in expected for _ in range(2)]
        assert app.send([cut(packet, *range(37, 150, 13)) for packet in packets],
                        prepare=True) == len(packets)
        assert app.frames() == expected
        assert app.stats()["oerrors"] == 0


@pytest.mark.parametrize("nic", ["cx5", "cx4lx"])
@pytest.mark.parametrize("tag", [0, 7])
def test_tso_in_every_tunnel(nic, tag):
    tso = ["TCP_TSO", "VXLAN_TNL_TSO", "GRE_TNL_TSO", "GENEVE_TNL_TSO", "UDP_TNL_TSO", "IP_TNL_TSO"]
    with Puppet(OURS, nic) as app:
        assert set(tso) <= set(app.info()["tx_offloads"])
        start(app, "VLAN_INSERT", *tso)
        for kind, tunnel in TUNNELS[:1] + TUNNELS[2:]:
            for versions in VERSIONS:
                frame = Frame(tunnel, *versions, tag=tag)
                app.send([frame.request(kind, tso=True), frame.request(kind)], prepare=True)
                assert app.frames() == [*frame.segments(), frame.build()]


@pytest.mark.parametrize("nic", ["cx4lx,no-swp", "cx3pro"])
def test_tso_in_a_tunnel_that_the_adapter_lacks_is_refused_with_the_reason(nic):
    packet = Frame(GTP).request("GTP", tso=True)
    with Puppet(OURS, nic) as app:
        start(app, "TCP_TSO")
        assert app.refusal("send", packets=[packet], prepare=True) == errno.ENOTSUP
        assert app.send([packet] * 5) == 5
        assert app.frames() == [] and app.stats()["oerrors"] == 5
        assert app.log.count("since the adapter has no TSO for its tunnel") == 1


@families
def test_prepare_sums_what_a_long_l2_len_asks_for(nic):
    frame = Frame(GTP)
    packet = mbuf(frame.build(BAD), flags=["IPV4", "IP_CKSUM", "TCP_CKSUM"],
                  l2_len=14 + 20 + len(GTP), l3_len=20)
    with Puppet(OURS, nic) as app:
        start(app)
        app.send([packet], prepare=True)
        assert app.frames() == [frame.build()]

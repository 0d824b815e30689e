# SPDX-License-Identifier: BSD-3-Clause
"""Each item takes the frames that it describes, in the kernel's tables and in the driver's."""

import errno
import struct

import pytest
from scapy.layers.inet import ICMP, IP, UDP
from scapy.layers.inet6 import ICMPv6EchoReply, ICMPv6EchoRequest, IPv6, IPv6ExtHdrFragment
from scapy.layers.l2 import GRE

from support import harness
from support.actions import jump
from support.frames import V4, V6, ether, with_tag
from support.ports import OURS, STOCK
from support.puppet import Puppet
from support.steering import DROP, HAS_FRAG_EXT, Frame, item, queues_of, to_queue

ETH, IPV4, IPV6 = item("ETH"), item("IPV4"), item("IPV6")
OVER_UDP, OVER_GRE = [ETH, IPV4, item("UDP")], [ETH, IPV4, item("GRE")]
INNER, OTHER_INNER = Frame(dport=1), Frame(dport=2)
TO_1 = [IPV4, item("UDP", dport=1)]
PLAIN = bytes(Frame())
C_TAG, S_TAG, TEB = 0x8100, 0x88a8, 0x6558
GPE_IPV4, GPE_ETH = 1, 3
ALL_FRAGMENTS = {**item("IPV4", fragment=(1, 0x3fff)),
                 "last": item("IPV4", fragment=0x3fff)["spec"]}


def v4(*layers, **fields):
    return ether() / IP(**V4, **fields) / (layers[0] if layers else bytes(30))


def v6(*layers, **fields):
    return ether() / IPv6(**V6, **fields) / (layers[0] if layers else bytes(30))


def in_udp(port, header, inner):
    return v4(UDP(sport=9, dport=port, chksum=0) / (header + bytes(inner)))


def vxlan(vni, port=4789):
    return in_udp(port, struct.pack(">II", 8 << 24, vni << 8), INNER)


def gpe(vni, protocol=GPE_IPV4, inner=INNER.ip()):
    return in_udp(4790, struct.pack(">B2xBI", 0xc, protocol, vni << 8), inner)


def geneve(vni, words=0, inner=INNER):
    option = bytes([1, 2, 3, words - 1]) + bytes(4 * words - 4) if words else b""
    return in_udp(6081, struct.pack(">BxHI", words, TEB, vni << 8) + option, inner)


def gtp(teid, inner=INNER.ip()):
    return in_udp(2152, struct.pack(">BBHI", 0x30, 0xff, len(inner), teid), inner)


def label(value):
    return struct.pack(">I", value << 12 | 0x140)


def gre(inner=INNER.ip(), **fields):
    return v4(GRE(**{"proto": 0x800, **fields}, key_present="key" in fields) / bytes(inner))


def two_tags(first, second, tpid=S_TAG):
    return with_tag(with_tag(PLAIN, second), first, tpid)


def fragment6(protocol):
    return v6(IPv6ExtHdrFragment(nh=protocol, m=1) / bytes(24))


FRAGMENTS = [v4(flags="MF"), v4(frag=10)]
# By flex parser profile: a pattern, the frames that it takes, and some that it does not.
CASES = {0: [
    ([ETH, item("IPV4", fragment=(0, 0x3fff))], [v4(), v4(flags="DF")], [*FRAGMENTS, v6()]),
    ([ETH, item("IPV4", fragment=0)], [v4()], FRAGMENTS),
    ([ETH, ALL_FRAGMENTS], FRAGMENTS, [v4()]),
    ([ETH, item("IPV6", extensions=(0, HAS_FRAG_EXT))], [v6()], [fragment6(17), v4()]),
    ([ETH, item("IPV6", extensions=(HAS_FRAG_EXT,) * 2)], [fragment6(17)], [v6()]),
    ([ETH, IPV6, item("IPV6_FRAG_EXT", proto=17)], [fragment6(17)], [fragment6(6), v6(UDP())]),
    ([ETH, item("IPV6", vtc_flow=(0x12345, 0xfffff))], [v6(fl=0x12345, tc=3)],
     [v6(fl=0x02345), v6(fl=0x12344)]),
    ([ETH, IPV4, item("ICMP")], [v4(ICMP())], [v4()]),
    ([ETH, IPV6, item("ICMP6")], [v6(ICMPv6EchoRequest())], [v6()]),
    ([ETH, IPV4, item("ESP", spi=0x1234)], [v4(struct.pack(">I20x", 0x1234), proto=50)],
     [v4(struct.pack(">I20x", 0x1235), proto=50), v4(struct.pack(">I20x", 0x1234))]),
    ([*OVER_GRE, item("GRE_KEY", key=0x1020304), *TO_1], [gre(key=0x1020304)],
     [gre(key=0x1020305), gre(), gre(OTHER_INNER.ip(), key=0x1020304)]),
    ([ETH, IPV4, item("NVGRE", tni=7), ETH, *TO_1], [gre(INNER, proto=TEB, key=0x709)],
     [gre(INNER, proto=TEB, key=0x809), gre(key=0x709)]),
    ([*OVER_UDP, item("GENEVE", vni=7), ETH, *TO_1], [geneve(7), geneve(7, 2)],
     [geneve(8), geneve(7, inner=OTHER_INNER), vxlan(7)]),
    ([*OVER_UDP, item("GENEVE", words=(2, 0x3f))], [geneve(7, 2)], [geneve(7)]),
    ([*OVER_UDP, item("VXLAN_GPE", vni=7), *TO_1], [gpe(7)], [gpe(8), gpe(7, GPE_ETH, INNER)]),
], 1: [
    ([*OVER_UDP, item("MPLS", label=(0x50, 0xfffff0))], [in_udp(6635, label(5), INNER.ip())],
     [in_udp(6635, label(6), INNER.ip()), in_udp(6636, label(5), INNER.ip())]),
    ([ETH, IPV4, item("GRE", protocol=0x8847), item("MPLS", label=(0x50, 0xfffff0))],
     [gre(label(5) + bytes(INNER.ip()), proto=0x8847)],
     [gre(label(6) + bytes(INNER.ip()), proto=0x8847), gre()]),
], 2: [
    ([ETH, IPV4, item("ICMP", icmp_type=3, code=1)], [v4(ICMP(type=3, code=1))],
     [v4(ICMP(type=3)), v4(ICMP(code=1))]),
    ([ETH, IPV4, item("ICMP", id=5, sequence=6)], [v4(ICMP(id=5, seq=6))], [v4(ICMP(id=6, seq=5))]),
    ([ETH, IPV6, item("ICMP6", icmp_type=128)], [v6(ICMPv6EchoRequest())], [v6(ICMPv6EchoReply())]),
], 3: [
    ([*OVER_UDP, item("GTP", teid=0x1020304), *TO_1], [gtp(0x1020304)],
     [gtp(0x1020305), gtp(0x1020304, OTHER_INNER.ip())]),
]}
# net_mlx5 matches no second tag, and takes has_more_vlan for a first tag of the type 0x88a8.
TAGS = [
    ([ETH, item("VLAN", tci=5), item("VLAN", tci=6), IPV4], [two_tags(5, 6), two_tags(5, 6, C_TAG)],
     [two_tags(6, 5), two_tags(5, 7), with_tag(PLAIN, 5)]),
    ([item("ETH", ether_type=S_TAG), item("VLAN", tci=5)], [two_tags(5, 6)],
     [two_tags(5, 6, C_TAG)]),
    ([ETH, item("VLAN", has_more_vlan=(1, 1))], [two_tags(5, 6)], [with_tag(PLAIN, 5), PLAIN]),
    ([ETH, item("VLAN", has_more_vlan=(0, 1))], [with_tag(PLAIN, 5)], [two_tags(5, 6, C_TAG)]),
    ([ETH, item("VLAN", inner_type=0x800)], [with_tag(PLAIN, 5)], [two_tags(5, 6, C_TAG)]),
    ([ETH, item("IPV6", proto=44)], [fragment6(6)], [v6()]),
]


def check(app, cases, group=0):
    app.flow_create(group=group, priority=1, pattern=[ETH], actions=[to_queue(0)])
    for pattern, hits, misses in cases:
        flow = app.flow_create(group=group, pattern=pattern, actions=[to_queue(1)])
        assert queues_of(app, hits + misses, 2) == [1] * len(hits) + [0] * len(misses), pattern
        app.flow_destroy(flow=flow)
    app.flow_flush()


@pytest.mark.parametrize("profile", CASES)
def test_items_match_in_every_group(profile):
    cases = CASES[profile] + TAGS * (profile == 0)
    with Puppet(OURS, f"cx5,flex={profile}") as app:
        app.run(rx_queues=2)
        check(app, cases)
        app.flow_create(pattern=[ETH], actions=[jump(1)])
        check(app, cases, group=1)


@pytest.mark.parametrize("profile", CASES)
def test_net_mlx5_agrees_in_the_root(profile):
    with Puppet(STOCK, f"cx5,flex={profile}", devargs="l3_vxlan_en=1") as app:
        app.run(rx_queues=2)
        check(app, CASES[profile])


def test_an_item_that_the_parser_profile_lacks_names_the_profile():
    with Puppet(OURS, "cx5") as app:
        app.run(rx_queues=2)
        for profile in (1, 2, 3):
            for pattern, _, _ in CASES[profile]:
                assert app.refusal("flow_validate", pattern=pattern,
                                   actions=[to_queue(1)]) == errno.ENOTSUP
                assert f"FLEX_PARSER_PROFILE_ENABLE={profile}" in app.flow_error()["message"]


def test_vxlan_on_an_added_port():
    rule = {"pattern": [ETH, IPV4, item("UDP", dport=8472), item("VXLAN", vni=7), ETH, *TO_1],
            "actions": [to_queue(1)]}
    with Puppet(OURS, "cx5") as app:
        app.run(rx_queues=2)
        assert app.refusal("flow_create", **rule) == errno.ENOTSUP
        assert "rte_eth_dev_udp_tunnel_port_add" in app.flow_error()["message"]
        for number in (4789, 8472, 8472, 1, 2):
            app.tunnel_port(number=number)
        assert app.refusal("tunnel_port", number=3) == errno.ENOSPC
        assert app.refusal("tunnel_port", number=3, type=2) == errno.ENOTSUP  # Geneve
        flow = app.flow_create(**rule)
        app.stop()
        app.start()
        assert queues_of(app, [vxlan(7, 8472), vxlan(8, 8472), vxlan(7)], 2) == [1, 0, 0]
        assert app.refusal("tunnel_port", number=8472, on=False) == errno.EBUSY
        app.flow_destroy(flow=flow)
        app.tunnel_port(number=8472, on=False)
        assert app.refusal("tunnel_port", number=8472, on=False) == errno.ENOENT
        assert app.refusal("flow_create", **rule) == errno.ENOTSUP
        app.stop()
        app.remove()
        assert app.model_objects() == 0


def test_the_ports_of_an_adapter_share_a_vxlan_port():
    with Puppet(OURS, "cx5", devices=harness.mlxring_members(2)) as app:
        app.run(rx_queues=2)
        for port in (1, 0):
            app.tunnel_port(port=port, number=8472)
        app.remove_device(port=1)
        app.flow_create(pattern=[ETH, IPV4, item("UDP", dport=8472), item("VXLAN", vni=7)],
                        actions=[to_queue(1)])
        assert queues_of(app, [vxlan(7, 8472), vxlan(8, 8472)], 2) == [1, 0]


def test_a_virtual_function_cannot_add_a_vxlan_port():
    with Puppet(OURS, "cx5,vf") as app:
        assert app.refusal("tunnel_port", number=8472) == errno.ENOTSUP
        assert "only a physical function" in app.log


@pytest.mark.parametrize("nic, built_in", [("cx5,flex=3", False), ("cx6dx,flex=3", True),
                                           ("cx7,flex=3", True)])
def test_newer_adapters_match_icmp_in_any_parser_profile(nic, built_in):
    rule = {"pattern": [ETH, IPV4, item("ICMP", icmp_type=8)], "actions": [DROP]}
    request, reply = (bytes(ether() / IP(**V4) / ICMP(type=kind) / bytes(32)) for kind in (8, 0))
    with Puppet(OURS, nic) as app:
        app.run()
        if built_in:
            app.flow_create(**rule)
        else:
            assert app.refusal("flow_create", **rule) == errno.ENOTSUP
        app.inject([request, reply])
        assert app.frames() == [request] * (not built_in) + [reply]

# SPDX-License-Identifier: BSD-3-Clause
"""The actions that change frames, byte for byte. Sent frames come back over the cable."""

import dataclasses
import errno

import pytest
from scapy.layers.inet import IP, UDP
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import GRE, Ether
from scapy.layers.vxlan import VXLAN

from support import releases
from support.actions import (ADD, COUNT, DEC_TTL, NVGRE_DECAP, POP_VLAN, SUBTRACT, VXLAN_DECAP,
                             encap, jump, modify, push_vlan, raw_decap, raw_encap, rewrite, tag_is,
                             vlan_id, vlan_priority)
from support.frames import PEER, V4, V6, ether, with_tag
from support.ports import OURS, STOCK
from support.puppet import MAC, Puppet
from support.steering import DROP, OTHER, RSS_ALL, Frame, item, mixture, rss, to_queue, udp_to

ETH, IPV4, IPV6 = item("ETH"), item("IPV4"), item("IPV6")
UDP4, TCP6 = [ETH, IPV4, item("UDP")], [ETH, IPV6, item("TCP")]
FOUR, SIX, TAGGED = Frame(), Frame(**V6, l4="tcp"), Frame(vlan=5)
TEB = 0x6558


def changed(pattern, frame, actions, **fields):
    return pattern, actions, frame, dataclasses.replace(frame, **fields)


def from_other(frame):
    return bytes(frame)[:6] + bytes.fromhex(OTHER.replace(":", "")) + bytes(frame)[12:]


# A pattern, actions, and a frame before and after them.
REWRITES = [
    changed([ETH], FOUR, [rewrite("MAC_DST", OTHER)], mac=OTHER),
    ([ETH], [rewrite("MAC_SRC", OTHER)], FOUR, from_other(FOUR)),
    changed(UDP4, FOUR, [rewrite("IPV4_SRC", "1.2.3.4"), rewrite("IPV4_DST", "5.6.7.8"),
                         rewrite("TP_SRC", 0x102), rewrite("TP_DST", 0x304), rewrite("TTL", 9)],
            src="1.2.3.4", dst="5.6.7.8", sport=0x102, dport=0x304, ttl=9),
    changed(TCP6, SIX, [rewrite("IPV6_SRC", "1:2:3:4:5:6:7:8"), rewrite("IPV6_DST", "9:a:b:c::d"),
                        rewrite("TP_SRC", 0x102), rewrite("TP_DST", 0x304), rewrite("TTL", 9)],
            src="1:2:3:4:5:6:7:8", dst="9:a:b:c::d", sport=0x102, dport=0x304, ttl=9),
    changed(UDP4, FOUR, [DEC_TTL, rewrite("IPV4_DSCP", 0x2e)], ttl=63, tos=0xb8),
    changed(TCP6, SIX, [DEC_TTL, rewrite("IPV6_DSCP", 0x2e)], ttl=63, tos=0xb8),
    changed([ETH, item("VLAN")], TAGGED, [vlan_id(0x123)], vlan=0x123),
]
# net_mlx5 has modify_field only above the root.
MODIFICATIONS = [
    changed(UDP4, FOUR, [modify("IPV4_DST", "5.6.7.8"), modify("UDP_PORT_DST", 53),
                         modify("IPV4_TTL", 4, operation=SUBTRACT), modify("MAC_DST", OTHER)],
            dst="5.6.7.8", dport=53, ttl=60, mac=OTHER),
    changed(UDP4, FOUR, [modify("IPV4_SRC", "255.255.255.255", width=8, offset=8),
                         modify("MAC_DST", "ff:ff:ff:ab:cd:ff", width=16, offset=24)],
            src="10.255.0.1", mac=f"{MAC[:9]}ab:cd{MAC[14:]}"),
    changed(TCP6, SIX, [modify("IPV6_DST", "1:2:3:4:5:6:7:8", width=48, offset=16),
                        modify("IPV6_HOPLIMIT", 3, operation=ADD), modify("TCP_PORT_SRC", 7)],
            dst="fd00:2:3:4::2", ttl=67, sport=7),
]


def udp_tunnel(port, header, inner):
    return ether() / IP(**V4, id=0) / UDP(sport=9, dport=port, chksum=0) / header / bytes(inner)


def in_vxlan(inner):
    return udp_tunnel(4789, VXLAN(flags=8, vni=7), inner)


def in_gre(inner, **fields):
    return ether() / IP(**V4, id=0) / GRE(**fields) / bytes(inner)


def front(frame, inner):
    return bytes(frame)[:-len(bytes(inner))]


VXLAN4, GRE4 = [*UDP4, item("VXLAN")], [ETH, IPV4, item("GRE")]
NVGRE = in_gre(FOUR, proto=TEB, key_present=1, key=7 << 8)
BARE = in_gre(FOUR.ip(), proto=0x800)
DECAPS = [
    (VXLAN4, [VXLAN_DECAP], in_vxlan(FOUR), FOUR),
    (VXLAN4, [raw_decap(50)], in_vxlan(TAGGED), TAGGED),
    ([ETH, IPV4, item("NVGRE")], [NVGRE_DECAP], NVGRE, FOUR),
    ([*GRE4, IPV4], [raw_decap(38), raw_encap(bytes(FOUR)[:14])], BARE, FOUR),
    ([*VXLAN4, *UDP4], [VXLAN_DECAP, rewrite("TP_DST", 53)], in_vxlan(FOUR), Frame(dport=53)),
]
POPS = [([ETH, item("VLAN")], [POP_VLAN], TAGGED, FOUR),
        ([*VXLAN4, ETH, item("VLAN"), IPV4], [VXLAN_DECAP, POP_VLAN, DEC_TTL], in_vxlan(TAGGED),
         Frame(ttl=63))]
OUTER = item("ETH", dst=MAC, src=PEER)
ENCAPS = [
    ([ETH], [encap("VXLAN", OUTER, item("IPV4", **V4), item("UDP", sport=9), item("VXLAN", vni=7))],
     SIX, in_vxlan(SIX)),
    ([ETH], [raw_encap(front(in_vxlan(SIX), SIX))], FOUR, in_vxlan(FOUR)),
    ([ETH, IPV4], [raw_decap(14), raw_encap(front(BARE, FOUR.ip()))], FOUR, BARE),
]
MORE_ENCAPS = [
    ([ETH], [encap("NVGRE", OUTER, item("IPV4", **V4), item("NVGRE", tni=7))], FOUR, NVGRE),
    (UDP4, [DEC_TTL, encap("VXLAN", OUTER, item("VLAN", tci=3), item("IPV6", **V6),
                           item("UDP", sport=9), item("VXLAN", vni=7))], FOUR,
     with_tag(bytes(ether() / IPv6(**V6, hlim=255) / in_vxlan(Frame(ttl=63))[UDP]), 3)),
    ([ETH], [push_vlan(), vlan_id(5)], FOUR, TAGGED),
    ([ETH, item("VLAN", tci=(5, 0xfff))], [push_vlan(0x88a8), vlan_priority(3)], TAGGED,
     with_tag(bytes(TAGGED), 3 << 13 | 5, 0x88a8)),
]


def without_entropy(frame):
    """The adapter chooses a tunnel's UDP source port, or NVGRE's flow id, and IPv4's id."""
    packet = Ether(bytes(frame))
    if VXLAN in packet:
        packet[UDP].sport = 0
    elif GRE in packet and packet[GRE].key_present:
        packet[GRE].key &= ~0xff
    return bytes(packet)


def check(app, cases, egress, groups=(0, 1)):
    for group in groups:
        if group:
            app.flow_create(egress=egress, pattern=[ETH], actions=[jump(group)])
        for pattern, actions, before, after in cases:
            flow = app.flow_create(egress=egress, group=group, pattern=pattern,
                                   actions=actions + [to_queue(0)] * (not egress))
            app.send([before]) if egress else app.inject([before])
            assert [without_entropy(frame) for frame in app.frames()] == [
                without_entropy(after)], (group, actions)
            app.flow_destroy(flow=flow)
    app.flow_flush()


@pytest.mark.parametrize("egress, cases", [
    (False, REWRITES + MODIFICATIONS + DECAPS + POPS),
    (True, REWRITES + MODIFICATIONS + ENCAPS + MORE_ENCAPS)], ids=["ingress", "egress"])
def test_actions_change_frames_in_every_group(egress, cases):
    with Puppet(OURS, "cx5") as app:
        app.run()
        app.promiscuous()
        objects = app.model_objects()
        check(app, cases, egress)
        assert app.model_objects() == objects


def test_net_mlx5_agrees_in_the_root():
    with Puppet(STOCK, "cx5") as app:
        app.run()
        app.promiscuous()
        check(app, REWRITES + DECAPS, egress=False, groups=[0])
        check(app, REWRITES + ENCAPS, egress=True, groups=[0])


def test_rss_after_a_decap_hashes_what_was_inside():
    frames = mixture(2)
    with Puppet(OURS, "cx5") as app:
        app.run(rx_queues=2)
        app.flow_create(pattern=VXLAN4, actions=[VXLAN_DECAP, rss([0, 1], types=RSS_ALL)])
        app.inject(map(in_vxlan, frames))
        for queue in (0, 1):
            assert app.frames(queue=queue) == [
                bytes(frame) for frame in frames if (frame.hash(RSS_ALL) or 0) % 2 == queue]


@pytest.mark.parametrize("level", [2, 2 << 16] if releases.HAS_TAG_INDEX else [2])
def test_a_later_group_sees_the_changed_frame_and_a_modified_tag(level):
    with Puppet(OURS, "cx5") as app:
        app.run(rx_queues=2)
        app.flow_create(pattern=VXLAN4, actions=[
            VXLAN_DECAP, modify("TAG", 0xabcd, width=8, offset=4, level=level), jump(1)])
        app.flow_create(group=1, pattern=[tag_is(2, 0xbc0), *udp_to(9)], actions=[to_queue(1)])
        app.inject([in_vxlan(FOUR), in_vxlan(SIX)])
        assert app.frames(queue=1) == [bytes(FOUR)]


def test_egress_rules_count_drop_and_send_their_misses_also_without_rx_queues():
    frames = [Frame(dport=port) for port in (1, 2, 3)]
    with Puppet(OURS, "cx5") as app:
        app.run(rx_queues=0)
        dropping = app.flow_create(egress=True, pattern=udp_to(1), actions=[COUNT, DROP])
        app.flow_create(egress=True, priority=1, pattern=[ETH], actions=[jump(1)])
        counting = app.flow_create(egress=True, group=1, pattern=udp_to(2), actions=[COUNT])
        app.send(frames)
        app.stop()
        app.run()
        app.send(frames)
        assert app.frames() == [bytes(frame) for frame in frames[1:]]
        assert [app.flow_count(flow=flow)[0] for flow in (dropping, counting)] == [2, 2]


def test_rules_with_the_same_rewrite_share_it():
    with Puppet(OURS, "cx5") as app:
        app.run()
        counts = []
        for port, ttl in enumerate([9, 9, 9, 10]):
            app.flow_create(pattern=udp_to(port), actions=[rewrite("TTL", ttl), to_queue(0)])
            counts.append(app.model_objects())
        assert counts[1] - counts[0] == counts[2] - counts[1] < counts[3] - counts[2]


@pytest.mark.parametrize("nic, devargs, keeps_crc, decaps", [
    ("cx5", "decap_en=0", True, True), ("cx5,fcs-or-decap", "", False, True),
    ("cx5,fcs-or-decap", "decap_en=0", True, False)])
def test_a_devarg_chooses_where_the_adapter_cannot_both_decap_and_keep_the_crc(nic, devargs,
                                                                               keeps_crc, decaps):
    rule = {"pattern": VXLAN4, "actions": [VXLAN_DECAP, to_queue(0)]}
    with Puppet(OURS, nic, devargs=devargs) as app:
        app.run()
        assert ("KEEP_CRC" in app.info()["rx_offloads"]) == keeps_crc
        if decaps:
            app.flow_create(**rule)
        else:
            assert app.refusal("flow_create", **rule) == errno.ENOTSUP
            assert "decap_en=0" in app.flow_error()["message"]


NO, BAD = errno.ENOTSUP, errno.EINVAL
# The direction, a pattern, actions of which the last is at fault, and words of the message.
REFUSED = [
    (0, [ETH], [rewrite("IPV4_SRC", 1)], BAD, "must have the header"),
    (0, [ETH, IPV4], [rewrite("TP_SRC", 1)], BAD, "must have the header"),
    (0, UDP4, [rewrite("IPV4_DSCP", 64)], BAD, "too large"),
    (0, TCP6, [rewrite("IPV6_SRC", 1)] * 5, NO, "more fields"),
    (0, UDP4, [DEC_TTL, DROP], BAD, "dropped"),
    (0, [ETH, IPV6, item("ICMP6")], [rewrite("IPV6_SRC", 1)], NO, "checksum wrong"),
    (0, VXLAN4, [VXLAN_DECAP, raw_encap(bytes(14))], NO, "raw_decap has removed"),
    (0, UDP4, [modify("IPV4_SRC", 1, offset=1)], BAD, "past the end"),
    (0, UDP4, [modify("IPV4_SRC", 1, operation=ADD)], NO, "only a whole TTL"),
    (0, UDP4, [modify("IPV4_SRC", 1, level=2)], NO, "outermost"),
    (0, UDP4, [modify("IPV4_SRC", 1, source=9)], NO, "copy"),
    (0, TCP6, [modify("TCP_SEQ_NUM", 1)], NO, "changes only"),
    (0, [ETH], [modify("TAG", 1, level=5)], BAD, "end at 4"),
    (0, [ETH], [POP_VLAN], BAD, "must have the header"),
    (0, [ETH, item("VLAN")], [vlan_id(1), POP_VLAN], NO, "in this order"),
    (0, [ETH, item("VLAN")], [vlan_priority(1)], NO, "has pushed"),
    (0, [ETH], [push_vlan()], NO, "on egress"),
    (0, [ETH], ENCAPS[0][1], NO, "on egress"),
    (0, UDP4, [VXLAN_DECAP], BAD, "must have the tunnel"),
    (0, VXLAN4, [VXLAN_DECAP, rss([0], level=2)], BAD, "level 2"),
    (0, VXLAN4, [raw_decap(50), raw_encap(bytes(50))], NO, "only an Ethernet header"),
    (1, [ETH], [to_queue(0)], BAD, "Rx queue"),
    (1, [ETH, item("VLAN")], [POP_VLAN], NO, "on ingress"),
    (1, VXLAN4, [VXLAN_DECAP], NO, "on ingress"),
    (1, [ETH], [push_vlan(0x800)], BAD, "0x8100 or 0x88a8"),
    (1, [ETH], [push_vlan(), vlan_id(0x1000)], BAD, "too large"),
    (1, [ETH], [encap("VXLAN", OUTER, IPV4, item("VXLAN"))], BAD, "definition"),
    (1, [ETH], [raw_encap(bytes(129))], NO, "longer"),
    (1, [ETH], [raw_encap(bytes(14))], NO, "this short"),
    (1, [ETH], [raw_encap(bytes(50)), rewrite("MAC_DST", 1)], NO, "in this order"),
]


def test_what_cannot_be_done_exactly_is_refused_with_its_reason():
    with Puppet(OURS, "cx5") as app:
        app.run()
        for egress, pattern, actions, code, words in REFUSED:
            assert app.refusal("flow_validate", egress=egress, pattern=pattern,
                               actions=actions) == code, actions
            error = app.flow_error()
            assert error["cause"] == len(actions) - 1 and words in error["message"], error
        for rule in ({"egress": True, "pattern": [ETH], "actions": [raw_decap(14)]},
                     {"pattern": [*GRE4, IPV4], "actions": [raw_decap(38), to_queue(0)]},
                     {"pattern": [ETH, IPV4, item("GRE", protocol=0x800)],
                      "actions": [raw_decap(38), to_queue(0)]}):
            assert app.refusal("flow_validate", **rule) == BAD
            assert "no Ethernet header" in app.flow_error()["message"]


def test_a_decap_alone_leaves_out_the_tunnels_that_hold_no_ethernet():
    with Puppet(OURS, "cx5") as app:
        app.run()
        app.flow_create(pattern=GRE4, actions=[raw_decap(42), to_queue(0)])
        app.inject([NVGRE, BARE])
        assert app.frames() == [bytes(FOUR), bytes(BARE)]

# SPDX-License-Identifier: BSD-3-Clause
"""Inner checksums leave right in any tunnel and on any adapter, and TSO wherever it is offered."""

import errno

import pytest
from scapy.contrib.mpls import MPLS
from scapy.layers.inet import IP, TCP, UDP
from scapy.layers.l2 import GRE, Dot1AD, Dot1Q
from scapy.layers.ppp import PPP, PPPoE
from scapy.layers.vxlan import VXLAN
from scapy.packet import Raw

from support.ports import OURS, ours_on
from support.puppet import Puppet, mbuf
from support.tunnels import (BAD, CHECKSUMS, ETHER, GTP, IP_IN_IP, NO_TUNNEL, OTHER_VXLAN, Frame,
                             geneve, udp)

GENEVE = geneve(0) / ETHER
USUAL_VXLAN = udp(4789) / VXLAN(vni=5) / ETHER
SUMMED_VXLAN = UDP(sport=9, dport=4789) / VXLAN(vni=5) / ETHER
NESTED = USUAL_VXLAN / IP(src="10.0.1.1", dst="10.0.1.2") / USUAL_VXLAN
TUNNELS = [("GENEVE", GENEVE), ("GENEVE", geneve(20) / ETHER), ("GTP", GTP),
           ("IPIP", IP_IN_IP), ("IP", IP_IN_IP), ("UDP", OTHER_VXLAN), ("VXLAN", OTHER_VXLAN),
           ("VXLAN", USUAL_VXLAN), ("GRE", GRE(proto=0x6558) / ETHER)]
VERSIONS = [(4, 4), (4, 6), (6, 4)]
QINQ = Dot1AD(vlan=3) / Dot1Q(vlan=4)
LABEL = MPLS(label=20)
PPPOE = PPPoE(sessionid=1) / PPP()
# A label has the length of a tag, and PPPoE that of two.
LINKS = [Dot1Q(vlan=4), LABEL, QINQ, PPPOE, MPLS(label=21, s=0) / LABEL, QINQ / Dot1Q(vlan=5),
         Dot1Q(vlan=4, type=0x8847) / LABEL]

every_way = pytest.mark.parametrize("nic, devargs", [
    ("cx5", ""), ("cx5", "txqs_min_inline=0"), ("cx5,no-empw", ""), ("cx5,no-swp", ""),
    ("cx4lx", ""), ("cx4lx,no-swp", ""), ("cx3", ""), ("cx3pro", "")])


def start(app, *wanted):
    offered = app.info()["tx_offloads"]
    app.run(tx_offloads=[name for name in [*CHECKSUMS, "MULTI_SEGS", *wanted] if name in offered])
    app.promiscuous()


def cut(packet, *offsets):
    return {**packet, "segments": mbuf(packet["segments"][0], offsets)["segments"]}


@every_way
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


def check_refused(app, packets, error=errno.ENOTSUP):
    before = app.stats()["oerrors"]
    for packet in packets:
        assert app.refusal("send", packets=[packet], prepare=True) == error
    assert app.send(packets) == len(packets)
    assert app.frames() == [] and app.stats()["oerrors"] == before + len(packets)


@pytest.mark.parametrize("nic, kind, tunnel", [
    ("cx4lx,no-swp", "GTP", GTP), ("cx3pro", "GTP", GTP), ("cx3pro", "GENEVE", GENEVE)])
@pytest.mark.parametrize("prepare", [False, True])
def test_tso_in_a_tunnel_that_the_adapter_lacks_is_refused_with_the_reason(nic, kind, tunnel,
                                                                           prepare):
    packet = Frame(tunnel).request(kind, tso=True)
    with Puppet(OURS, nic) as app:
        start(app, "TCP_TSO")
        if prepare:
            assert app.refusal("send", packets=[packet], prepare=True) == errno.ENOTSUP
        else:
            assert app.send([packet] * 5) == 5
        assert app.frames() == [] and app.stats()["oerrors"] == (0 if prepare else 5)
        assert app.log.count("since the adapter has no TSO for its tunnel") == 1


def check_checksums(app, frames, request=Frame.request_by_l2_len):
    """Each frame follows a run of usual ones with the same flags, so that a batch meets it."""
    for index, frame in enumerate(frames):
        usual = frame._replace(tunnel=NO_TUNNEL, link=None)
        first, packet = usual.request_by_l2_len(), request(frame)
        run = index % 10
        assert app.send([first] * run + [packet, packet] + [first] * 5) == run + 7
        assert app.send([cut(packet, *range(13, 150, 13))], prepare=True) == 1
        expected, others = [frame.build()], [usual.build()]
        assert app.frames() == others * run + expected * 2 + others * 5 + expected
    assert app.stats()["oerrors"] == 0


def check_tso(app, frames, request=Frame.request_by_l2_len):
    for frame in frames:
        packet = request(frame, tso=True)
        assert app.send([packet]) == app.send([cut(packet, 13, 45)], prepare=True) == 1
        assert app.frames() == frame.segments() * 2


@every_way
def test_checksums_in_a_tunnel_that_l2_len_hides(nic, devargs):
    tunnels = [GENEVE, geneve(15) / ETHER, GTP, IP_IN_IP, USUAL_VXLAN, OTHER_VXLAN, GRE(),
               SUMMED_VXLAN, GRE(chksum_present=1), GRE(seqnum_present=1), USUAL_VXLAN / PPPOE]
    frames = [Frame(tunnel, *versions, l4) for tunnel in tunnels
              for versions, l4 in zip(VERSIONS, [UDP, TCP, TCP])]
    with Puppet(OURS, nic, devargs=devargs) as app:
        start(app)
        # l2_len has 7 bits.
        check_checksums(app, [frame for frame in [*frames, Frame(NESTED)]
                              if frame.request_by_l2_len()["l2_len"] < 128])


@every_way
def test_checksums_behind_tags_labels_and_pppoe(nic, devargs):
    with Puppet(OURS, nic, devargs=devargs) as app:
        start(app, "VLAN_INSERT")
        tags = [0, 7] if "VLAN_INSERT" in app.info()["tx_offloads"] else [0]
        check_checksums(app, [Frame(tunnel, 4, inner, l4, tag, link) for link in LINKS
                              for tunnel, inner, l4 in [(NO_TUNNEL, 4, UDP), (NO_TUNNEL, 6, TCP),
                                                        (USUAL_VXLAN, 4, TCP)]
                              for tag in tags if not tag or Dot1Q in link])
        named = [Frame(USUAL_VXLAN, link=link) for link in LINKS]
        named += [Frame(USUAL_VXLAN / link) for link in LINKS] + [Frame(NESTED)]
        check_checksums(app, named, lambda frame: frame.request("VXLAN"))


@pytest.mark.parametrize("nic", ["cx5", "cx3pro"])
def test_the_outer_checksum_alone_behind_tags_labels_and_pppoe(nic):
    frames = [Frame(USUAL_VXLAN, link=link) for link in [None, *LINKS]]
    with Puppet(OURS, nic) as app:
        start(app)
        app.send([{**frame.request("VXLAN"), "flags": ["TUNNEL_VXLAN", "OUTER_IPV4",
                                                       "OUTER_IP_CKSUM"]} for frame in frames])
        assert app.frames() == [frame.build(BAD) for frame in frames]


@pytest.mark.parametrize("nic, tag", [("cx5", 0), ("cx5", 7), ("cx4lx", 7)])
def test_tso_in_a_tunnel_that_l2_len_hides(nic, tag):
    tunnels = [GENEVE, geneve(2) / ETHER, IP_IN_IP, USUAL_VXLAN, OTHER_VXLAN, GRE(key_present=1),
               GRE(proto=0x6558) / ETHER / QINQ, GRE(proto=0x8847) / LABEL, udp(6635) / LABEL,
               udp(9) / VXLAN(flags=8, vni=5) / ETHER, udp(4790) / VXLAN(flags=12, vni=5),
               udp(9) / geneve(1).payload / ETHER]
    with Puppet(OURS, nic) as app:
        start(app, "TCP_TSO", "VLAN_INSERT")
        check_tso(app, [Frame(tunnel, *versions, tag=tag)
                        for tunnel in tunnels for versions in VERSIONS])
        check_tso(app, [Frame(GENEVE, link=link) for link in LINKS if link is not PPPOE])


@pytest.mark.parametrize("nic, able, unable", [
    ("cx5,no-swp", [Frame(GENEVE, 6), Frame(USUAL_VXLAN)], [Frame(IP_IN_IP), Frame(OTHER_VXLAN)]),
    ("cx4lx,no-swp", [Frame(USUAL_VXLAN, 6), Frame(GRE())], [Frame(GENEVE)]),
    ("cx3pro", [Frame(USUAL_VXLAN), Frame(GRE())], [Frame(GENEVE), Frame(USUAL_VXLAN, 6)])])
def test_hidden_tso_without_offsets_needs_a_tunnel_that_the_adapter_knows(nic, able, unable):
    with Puppet(OURS, nic) as app:
        start(app, "TCP_TSO")
        check_tso(app, able)
        check_refused(app, [frame.request_by_l2_len(tso=True) for frame in unable])


@ours_on("cx5", "cx4lx,no-swp", "cx3pro")
def test_tso_behind_tags_and_labels(driver, nic):
    able = [Dot1Q(vlan=4), QINQ] + [link for link in LINKS if MPLS in link and nic != "cx3pro"]
    with Puppet(driver, nic) as app:
        start(app, "TCP_TSO")
        check_tso(app, [Frame(NO_TUNNEL, inner=inner, link=link)
                        for link in able for inner in (4, 6)])
        check_refused(app, [Frame(NO_TUNNEL, link=link).request_by_l2_len(tso=True)
                            for link in LINKS if link not in able])


def test_a_named_tunnel_that_only_looks_like_vxlan_is_found_by_its_lengths():
    """Read as VXLAN, the inner source address would be the Ethernet type of PPPoE."""
    header = udp(9) / Raw(bytes([8]) + bytes(7))
    frame = Frame(header, source="136.100.0.2")
    with Puppet(OURS, "cx5") as app:
        start(app, "TCP_TSO")
        check_tso(app, [frame], lambda frame, tso: frame.request("UDP", tso))


def test_tso_is_refused_where_a_header_would_be_wrong_in_the_segments():
    named = [("VXLAN", Frame(SUMMED_VXLAN)), ("GRE", Frame(GRE(chksum_present=1))),
             ("GRE", Frame(GRE(seqnum_present=1))), ("VXLAN", Frame(USUAL_VXLAN, link=PPPOE)),
             ("VXLAN", Frame(USUAL_VXLAN / PPPOE)), ("VXLAN", Frame(NESTED))]
    hidden = [frame for _, frame in named] + [Frame(GTP), Frame(NO_TUNNEL, tag=7, link=QINQ)]
    with Puppet(OURS, "cx5") as app:
        start(app, "TCP_TSO", "VLAN_INSERT")
        check_refused(app, [frame.request(kind, tso=True) for kind, frame in named])
        check_refused(app, [frame.request_by_l2_len(tso=True) for frame in hidden])
        assert "since TSO would copy a length, checksum or sequence number" in app.log


@pytest.mark.parametrize("nic", ["cx5", "cx3pro"])
def test_tso_renews_the_outer_ipv4_checksum_unasked(nic):
    frame = Frame(USUAL_VXLAN)
    packet = frame.request("VXLAN", tso=True)
    packet["flags"].remove("OUTER_IP_CKSUM")
    with Puppet(OURS, nic) as app:
        start(app, "TCP_TSO")
        app.send([packet])
        assert app.frames() == frame.segments()


@pytest.mark.parametrize("nic", ["cx5", "cx3pro"])
def test_an_l2_len_that_leads_to_no_ip_header_is_refused(nic):
    packets = [Frame(USUAL_VXLAN).request_by_l2_len(tso) for tso in (False, True)]
    cut_short = {**packets[0], **mbuf(Frame(USUAL_VXLAN).build()[:40])}
    with Puppet(OURS, nic) as app:
        start(app, "TCP_TSO")
        check_refused(app, [{**packet, "l2_len": length} for packet in packets
                            for length in (42, 62)] + [cut_short], errno.EINVAL)

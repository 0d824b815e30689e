# SPDX-License-Identifier: BSD-3-Clause
"""The offloads of the mlx5 model, against frames that scapy builds."""

import time
import zlib

import pytest
from scapy.layers.inet import IP, TCP, UDP
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import GRE, Dot1AD, Dot1Q, Ether
from scapy.layers.vxlan import VXLAN
from scapy.utils import checksum

from model import devx_script as d
from model.devx_script import CREATE, FINISH, POST, START, run

ETHER = Ether(dst="02:00:00:00:00:10", src="02:00:00:00:00:20")
DATA = bytes(range(250))
INNER_L3, INNER_L4, L3, L4 = 0x10, 0x20, 0x40, 0x80
LSO = f"patch send {d.SEND_OPCODE} 0x0e"
STRIP = f"patch rq0 {d.RQ_KEEP_VLAN} 0"
L4_OK, L3_OK, L2_OK = 4, 2, 1
TUNNELLED, OUTER_IPV6 = 1, 2
BAD = 0x1234


def ipv4(**fields):
    return IP(src="10.0.0.1", dst="10.0.0.2", **fields)


def ipv6():
    return IPv6(src="fd00::1", dst="fd00::2")


def vxlan(outer, udp_checksum=0):
    return ETHER / outer / UDP(sport=9, dport=4789, chksum=udp_checksum) / VXLAN(vni=5) / ETHER


def hexes(*frames):
    return [bytes(frame).hex() for frame in frames]


def sending(frame, patches, header=0):
    return (f"{START} {POST} load {bytes(frame).hex()} {patches} "
            f"send sq0 {header} 0 {len(frame) - header} ring sq0 {FINISH}")


def receiving(*frames, ring="rq0"):
    injections = " ".join(f"inject 1 {frame}" for frame in hexes(*frames))
    return f"post {ring} 4 1024 0 {injections} {FINISH}"


@pytest.mark.parametrize("flags", [0, L3, L4, INNER_L3, INNER_L4, 0xf0])
def test_each_flag_fills_one_checksum(flags):
    def build(filled):
        sums = {flag: None if filled & flag else BAD for flag in (L3, L4, INNER_L3, INNER_L4)}
        return (vxlan(ipv4(chksum=sums[L3]), sums[L4]) / ipv4(chksum=sums[INNER_L3])
                / TCP(chksum=sums[INNER_L4]) / DATA)

    outcome = run(sending(build(0), f"patch send {d.SEND_CHECKSUMS} {flags}"))
    assert outcome.values("rx_cq", "data") == hexes(build(flags))


def test_the_flags_of_an_enhanced_mpw_serve_all_its_frames():
    frame = ETHER / ipv4(chksum=BAD) / UDP(chksum=BAD) / DATA
    outcome = run(f"{START} {POST} load {bytes(frame).hex()} patch send {d.SEND_CHECKSUMS} "
                  f"{L3 | L4} empw sq0 {len(frame)} {len(frame)} ring sq0 {FINISH}")
    assert outcome.values("rx_cq", "data") == 2 * hexes(ETHER / ipv4() / UDP() / DATA)


@pytest.mark.parametrize("flags, headers", [
    (L3 | L4, lambda n: ETHER / ipv4(id=n)),
    (L4, lambda n: ETHER / Dot1Q() / ipv6()),
    (L3 | INNER_L3 | INNER_L4, lambda n: vxlan(ipv4(id=n)) / ipv4(id=9 + n)),
    (L3 | INNER_L4, lambda n: ETHER / ipv4(id=n) / GRE(key_present=1) / ipv6()),
], ids=["ipv4", "ipv6", "vxlan", "gre"])
def test_lso_cuts_tcp_data(flags, headers):
    frame = headers(0) / TCP(flags="PA") / DATA
    outcome = run(sending(frame, f"{LSO} patch send {d.SEND_MSS} 100 "
                          f"patch send {d.SEND_CHECKSUMS} {flags}", len(frame) - len(DATA)))
    assert outcome.values("tx_cq", "opcode") == [d.SENT]
    assert outcome.values("rx_cq", "data") == hexes(*(
        headers(n) / TCP(seq=100 * n, flags="PA" if n == 2 else "A") / DATA[100 * n:][:100]
        for n in range(3)))


@pytest.mark.parametrize("l4, header, mss, complaint", [
    (TCP(), 54, 0, "MSS"), (TCP(), 53, 100, "TCP header"), (TCP(), 55, 100, "TCP header"),
    (UDP(), 43, 100, "TCP header"), (TCP(), 0, 100, "header")])
def test_lso_needs_an_mss_and_exactly_the_headers_inline(l4, header, mss, complaint):
    outcome = run(sending(ETHER / ipv4() / l4 / DATA, f"{LSO} patch send {d.SEND_MSS} {mss}",
                          header), breaks="malformed-wqe")
    assert complaint in outcome.stderr
    assert outcome.values("tx_cq", "syndrome") == [d.OPERATION] and not outcome.all("rx_cq")


@pytest.mark.parametrize("word, tag", [(0x8000a007, Dot1Q), (0x8001a007, Dot1AD)])
def test_a_wqe_inserts_a_tag(word, tag):
    outcome = run(sending(ETHER / ipv4() / DATA, f"patch send {d.SEND_TAG} {word}"))
    assert outcome.values("rx_cq", "data") == hexes(ETHER / tag(prio=5, vlan=7) / ipv4() / DATA)


@pytest.mark.parametrize("nic, rule, send", [
    ("cx4lx", "unadvertised-capability", d.SEND),
    ("cx5,inline-l2", "malformed-wqe", d.SEND),
    ("cx5", "malformed-wqe", "empw sq0 60 60"),
    ("cx5", "malformed-wqe", f"{LSO} {d.SEND}")])
def test_where_a_wqe_cannot_insert_a_tag(nic, rule, send):
    outcome = run(f"{START} {POST} patch send {d.SEND_TAG} 0x80000007 {send} ring sq0 {FINISH}",
                  nic=nic, breaks=rule)
    assert outcome.values("tx_cq", "opcode") == [d.SEND_ERROR] and not outcome.all("rx_cq")


def test_a_connectx_4_lx_needs_the_header_inline_and_lacks_empw_and_shared_rings():
    frame = ETHER / ipv4() / DATA
    assert run(sending(frame, "", 18), nic="cx4lx").values("rx_cq", "data") == hexes(frame)
    run(sending(frame, "", 17), nic="cx4lx", breaks="malformed-wqe")
    run(f"{START} empw sq0 0 60 ring sq0 step", nic="cx4lx", breaks="unadvertised-capability")
    for sharing, part in [("cyclic", "rmp"), ("list", "rq0")]:
        outcome = run(f"share {sharing} {CREATE}", nic="cx4lx", breaks="unadvertised-capability")
        assert outcome.one("refused").part == part


@pytest.mark.parametrize("sharing, ring", [("", "rq0"), ("share cyclic", "rmp")])
def test_only_a_leading_customer_tag_is_stripped(sharing, ring):
    rest = Dot1Q(vlan=8) / ipv4() / DATA
    outcome = run(f"{sharing} {STRIP} {START} " + receiving(
        ETHER / Dot1Q(prio=1, vlan=7) / rest, ETHER / Dot1AD(vlan=7) / rest, ETHER / ipv4() / DATA,
        ring=ring))
    assert outcome.values("rx_cq", "data") == hexes(
        ETHER / rest, ETHER / Dot1AD(vlan=7) / rest, ETHER / ipv4() / DATA)
    assert [(cqe.types & 1, cqe.tci) for cqe in outcome.all("rx_cq")] == [
        (1, 0x2007), (0, 0), (0, 0)]


@pytest.mark.parametrize("mask", [0, 2, 4, 6])
def test_the_mask_of_modify_rq_selects_stripping_and_the_fcs(mask):
    frame = bytes(ETHER / Dot1Q(vlan=7) / ipv4() / DATA)
    outcome = run(f"{START} patch modify {d.MODIFY_MASK} {mask} patch modify {d.RQ_SCATTER_FCS} 1 "
                  f"state rq0 1 1 {receiving(frame)}")
    fcs = zlib.crc32(frame).to_bytes(4, "little") if mask & 4 else b""
    assert outcome.values("rx_cq", "data") == hexes(
        (frame[:12] + frame[16:] if mask & 2 else frame) + fcs)


@pytest.mark.parametrize("queue, mask", [("rq0", 1), ("sq0", 2)])
def test_nothing_else_of_a_queue_can_change(queue, mask):
    run(f"{START} patch modify {d.MODIFY_MASK} {mask} state {queue} 1 1",
        breaks="unadvertised-capability")


@pytest.mark.parametrize("room, opcode", [(63, d.RECEIVE_ERROR), (64, d.RECEIVED)])
def test_the_fcs_needs_room(room, opcode):
    outcome = run(f"patch rq0 {d.RQ_SCATTER_FCS} 1 {START} post rq0 1 62 {room - 62} "
                  f"inject 1 {d.payload(60)} {FINISH}")
    assert outcome.values("rx_cq", "opcode") == [opcode]


def test_lso_cuts_udp_data_and_leaves_the_udp_length():
    large = ETHER / ipv4(id=7) / UDP(len=108) / DATA[:200]
    patches = f"{LSO} patch send {d.SEND_MSS} 100 patch send {d.SEND_CHECKSUMS} {L3 | L4}"
    assert run(sending(large, patches, 42)).values("rx_cq", "data") == hexes(
        ETHER / ipv4(id=7) / UDP() / DATA[:100], ETHER / ipv4(id=8) / UDP() / DATA[100:200])


def test_a_cqe_has_the_sum_of_the_ip_packet_without_tags_and_padding():
    packets = [ipv4() / UDP(chksum=0) / DATA[:201], ipv6() / TCP(chksum=BAD) / DATA[:50],
               ipv4() / TCP() / DATA, ipv4(chksum=BAD) / TCP() / DATA]
    frames = [bytes(ETHER / Dot1Q() / packet) + b"padding" for packet in packets]
    assert run(f"{START} {receiving(*frames)}").values("rx_cq", "checksum") == [
        checksum(bytes(packet)) ^ 0xffff for packet in packets]


def test_tunnel_offload_makes_a_cqe_describe_the_inner_frame():
    frames = receiving(vxlan(ipv4()) / ipv6() / TCP(),
                       ETHER / ipv6() / GRE() / ipv4() / UDP(chksum=BAD),
                       vxlan(ipv4(chksum=BAD)) / ipv4() / UDP(),
                       vxlan(ipv4(), BAD) / ipv4() / UDP())
    tcp6, udp4, plain6 = 0x14, 0x28, 0x04
    fields = "rx_cq", "tunnel", "types", "ok"
    assert run(f"patch direct {d.TIR_TUNNELS} 1 {START} {frames}").values(*fields) == [
        (TUNNELLED, tcp6, L2_OK | L3_OK | L4_OK), (TUNNELLED | OUTER_IPV6, udp4, L2_OK | L3_OK),
        (TUNNELLED, udp4, L2_OK | L4_OK), (TUNNELLED, udp4, L2_OK | L3_OK)]
    assert run(f"{START} {frames}").values(*fields) == [
        (0, udp4, L2_OK | L3_OK | L4_OK), (0, plain6, L2_OK | L3_OK),
        (0, udp4, L2_OK | L4_OK), (0, udp4, L2_OK | L3_OK)]


def test_a_tir_hashes_the_inner_headers():
    """With the first of Microsoft's vectors."""
    inner = IP(src="66.9.149.187", dst="161.142.100.80") / TCP(sport=2794, dport=1766)
    outcome = run(f"patch rss {d.TIR_TUNNELS} 1 patch rss {d.TIR_HASH_FIELDS} 3 "
                  f"patch rss {d.TIR_INNER_FIELDS} 0xf {d.READY} rule 0 00 00 rss 0 "
                  + receiving(vxlan(ipv6()) / inner, ETHER / ipv4() / GRE() / inner, ETHER / inner))
    assert outcome.values("rx_cq", "hash") == [0x51ccc178, 0x51ccc178, 0x323e8fc2]


def test_a_block_ends_where_the_stripped_tag_changes():
    frames = [ETHER / Dot1Q(vlan=vlan) / ipv4() / DATA for vlan in (7, 7, 8, 8)]
    outcome = run(f"patch rx_cq {d.CQ_COMPRESSION} 1 {STRIP} {START} {receiving(*frames)}",
                  compress="full")
    assert outcome.values("rx_cq", "count") == [2, 2]


def test_completions_carry_the_time_of_the_clock_page():
    start = time.monotonic()
    outcome = run(f"{START} clock {POST} {d.SEND} {d.SEND} ring sq0 {FINISH} clock")
    end = time.monotonic()
    before, after = outcome.all("clock")
    for cq in "tx_cq", "rx_cq":
        first, second = outcome.values(cq, "time")
        assert before.time < first < second <= after.time
    assert start < after.time / after.khz / 1000 < end

# SPDX-License-Identifier: BSD-3-Clause
"""The parser, the rules and the hash."""

import errno
from socket import IPPROTO_ICMP as ICMP
from socket import IPPROTO_TCP as TCP
from socket import IPPROTO_UDP as UDP

import pytest
from scapy.layers.inet import IP
from scapy.layers.inet import TCP as TCP_
from scapy.layers.inet import UDP as UDP_
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import GRE, Dot1Q, Ether
from scapy.layers.vxlan import VXLAN

from model import devx_script as d
from model.devx_script import FINISH, READY, START, run
from support.frames import V4_PAIR, V6_PAIR, flip, ip_frame, with_tag
from support.steering import MICROSOFT_VECTORS

L2_OK, L3_OK, L4_OK = 1, 2, 4
ALL_OK = L2_OK | L3_OK | L4_OK
BOTH_POSTED = "post rq0 16 1024 0 post rq1 16 1024 0"


def receive(setup, *frames):
    injections = " ".join(f"inject 1 {each.hex()}" for each in frames)
    return run(f"{setup} {BOTH_POSTED} {injections} {FINISH} counters")


def types(l3=0, l4=0, fragment=0, options=0):
    return fragment << 7 | l4 << 4 | l3 << 2 | options << 1


PARSED = {
    "not IP": (bytes.fromhex(d.payload(60)), types(), L2_OK),
    "IPv4 UDP": (ip_frame(), types(2, 2), ALL_OK),
    "padded": (ip_frame() + b"\xff" * 15, types(2, 2), ALL_OK),
    "VLAN": (ip_frame(vlan=5), types(2, 2), ALL_OK),
    "TCP": (ip_frame(protocol=TCP), types(2, 1), ALL_OK),
    "TCP ACK": (ip_frame(protocol=TCP, flags=0x10, data=b""), types(2, 3), ALL_OK),
    "TCP ACK and data": (ip_frame(protocol=TCP, flags=0x10), types(2, 4), ALL_OK),
    "ICMP": (ip_frame(protocol=ICMP), types(2), L2_OK | L3_OK),
    "IPv4 options": (ip_frame(options=True), types(2, 2, options=1), ALL_OK),
    "IPv4 fragment": (ip_frame(fragment=True), types(2, fragment=1), L2_OK | L3_OK),
    "bad IPv4 sum": (flip(ip_frame(), 22), types(2, 2), L2_OK | L4_OK),
    "bad UDP sum": (flip(ip_frame(), -1), types(2, 2), L2_OK | L3_OK),
    "no UDP sum": (ip_frame()[:40] + bytes(5), types(2, 2), ALL_OK),
    "cut in the data": (ip_frame()[:-1], types(2, 2), L2_OK),
    "cut in UDP": (ip_frame()[:41], types(2), L2_OK),
    "cut in IPv4": (ip_frame()[:33], types(), L2_OK),
    "IPv6 UDP": (ip_frame(V6_PAIR), types(1, 2), ALL_OK),
    "IPv6 TCP": (ip_frame(V6_PAIR, TCP), types(1, 1), ALL_OK),
    "IPv6 options": (ip_frame(V6_PAIR, options=True), types(1, 2, options=1), ALL_OK),
    "IPv6 fragment": (ip_frame(V6_PAIR, fragment=True), types(1, fragment=1, options=1),
                      L2_OK | L3_OK),
    "bad IPv6 TCP sum": (flip(ip_frame(V6_PAIR, TCP), -1), types(1, 1), L2_OK | L3_OK),
    "no IPv6 UDP sum": (ip_frame(V6_PAIR)[:60] + bytes(5), types(1, 2), L2_OK | L3_OK),
}


@pytest.mark.parametrize("name", PARSED)
def test_the_cqe_describes_the_frame(name):
    data, expected_types, ok = PARSED[name]
    cqe = receive(START, data).one("rx_cq")
    assert (cqe.data, cqe.types, cqe.ok, cqe.hash_type) == (data.hex(), expected_types, ok, 0)


@pytest.mark.parametrize("protocol, other", [(TCP, UDP), (UDP, TCP)])
@pytest.mark.parametrize("addresses, ports, l3_hash, l4_hash", MICROSOFT_VECTORS)
def test_the_toeplitz_hash_picks_the_queue(addresses, ports, l3_hash, l4_hash, protocol, other):
    ipv6 = ":" in addresses[0]
    outcome = receive(f"patch rss {d.TIR_HASH_IPV6} {ipv6:d} "
                      f"patch rss {d.TIR_HASH_UDP} {protocol == UDP:d} {READY} rule 0 00 00 rss 0",
                      ip_frame(addresses, protocol, ports), ip_frame(addresses, other, ports),
                      ip_frame(addresses, protocol, ports, fragment=True),
                      ip_frame(V4_PAIR if ipv6 else V6_PAIR))
    l3_type, l4_type = (2 if ipv6 else 1) << 2, (1 if protocol == TCP else 2) << 6
    assert outcome.values("rx_cq", "hash", "hash_type", "queue") == [
        (l4_hash, l3_type | l4_type, f"rq{l4_hash % 2}"),
        *[(l3_hash, l3_type, f"rq{l3_hash % 2}")] * 2, (0, 0, "rq0")]


def test_the_table_and_the_hash_can_change():
    addresses, ports, l3_hash, l4_hash = MICROSOFT_VECTORS[4]
    once = f"inject 1 {ip_frame(addresses, TCP, ports).hex()} {FINISH}"
    outcome = run(f"{READY} rule 0 00 00 rss 0 {BOTH_POSTED} {once} "
                  f"patch rss {d.TIR_HASH_FIELDS} 3 modify rss 6 {once} "
                  f"patch rqt 0x1d0 16 1 modify rqt 1 destroy rq1 {once}")
    assert outcome.values("rx_cq", "hash", "queue") == [
        (l4_hash, "rq0"), (l3_hash, "rq1"), (l3_hash, "rq0")]


def match(*fields):
    """The mask and the value for (offset, width, value) in Linux's fte_match_param."""
    mask = sum(((1 << width) - 1) << (0x600 - offset - width) for offset, width, _ in fields)
    value = sum(value << (0x600 - offset - width) for offset, width, value in fields)
    return f"{mask:0384x} {value:0384x}"


@pytest.mark.parametrize("field, hit, miss", [
    ((0x00, 48, 0x020000000002), ip_frame(smac="020000000002"), ip_frame()),
    ((0x30, 16, 0x86dd), ip_frame(V6_PAIR, vlan=5), ip_frame()),
    ((0x40, 16, 0x0233), ip_frame(dmac="023300001234"), ip_frame()),
    ((0x74, 12, 5), ip_frame(vlan=0xe005), ip_frame(vlan=6)),
    ((0x80, 8, TCP), ip_frame(V6_PAIR, TCP, options=True), ip_frame()),
    ((0x90, 1, 1), ip_frame(vlan=0), with_tag(ip_frame(), 0, 0x88a8)),
    ((0x91, 1, 1), with_tag(ip_frame(), 0, 0x88a8), ip_frame()),
    ((0x92, 1, 1), ip_frame(fragment=True), ip_frame()),
    ((0x93, 4, 6), ip_frame(V6_PAIR), ip_frame()),
    ((0xa0, 16, 1000), ip_frame(protocol=TCP), ip_frame()),
    ((0xf0, 16, 2000), ip_frame(), ip_frame(ports=(2000, 1000))),
    ((0x160, 32, 0x0a000001), ip_frame(), ip_frame(V4_PAIR[::-1])),
    ((0x180, 128, 0xfd << 120 | 2), ip_frame(V6_PAIR), ip_frame(V6_PAIR[::-1])),
], ids="smac ethertype dmac vid protocol cvlan svlan frag version sport dport sip dip".split())
def test_a_rule_matches_on(field, hit, miss):
    outcome = receive(f"{READY} rule 0 {match(field)} direct 7", miss, hit)
    assert outcome.values("rx_cq", "data", "tag") == [(hit.hex(), 7)]
    assert outcome.one("counters").rx_no_rule == 1


def ether():
    return Ether(dst="02:00:00:00:00:10", src="02:00:00:00:00:20")


def vxlan(vni=1):
    return ether() / IP() / UDP_(sport=9, dport=4789) / VXLAN(vni=vni) / ether()


@pytest.mark.parametrize("offset, width, build", [
    (0x88, 8, lambda n: ether() / IP(tos=n)),
    (0x88, 8, lambda n: ether() / IPv6(tc=n)),
    (0xd8, 8, lambda n: ether() / IP(ttl=n)),
    (0xd8, 8, lambda n: ether() / IPv6(hlim=n)),
    (0x97, 9, lambda n: ether() / IP() / TCP_(flags=n)),
    (0x2ec, 20, lambda n: ether() / IPv6(fl=n)),
    (0x30c, 20, lambda n: vxlan() / IPv6(fl=n)),
    (0x2a0, 24, lambda n: vxlan(n) / IP()),
    (0x202, 1, lambda n: ether() / IP() / GRE(key_present=n) / IP()),
    (0x280, 32, lambda n: ether() / IP() / GRE(key_present=1, key=n) / IP()),
    (0x280, 32, lambda n: ether() / IP() / GRE(chksum_present=1, key_present=1, key=n) / IP()),
    (0x474, 12, lambda n: vxlan() / Dot1Q(vlan=n) / IP()),
    (0x4f0, 16, lambda n: ether() / IPv6() / GRE() / IP() / UDP_(dport=n)),
], ids="tos class ttl hops flags label inner-label vni has-key key late-key inner-vid "
       "inner-dport".split())
def test_a_rule_matches_deeper(offset, width, build):
    value = 0xa5c3e1d7 >> (32 - width)
    hit, miss = bytes(build(value)), bytes(build(value ^ 1))
    outcome = receive(f"{READY} rule 0 {match((offset, width, value))} direct 0", miss, hit)
    assert outcome.values("rx_cq", "data") == [hit.hex()]


def test_a_table_is_searched_by_mask_and_a_new_mask_takes_the_first_gap():
    ipv6, ipv4, udp, ttl = (match(field) for field in [
        (0x93, 4, 6), (0x93, 4, 4), (0x80, 8, UDP), (0xd8, 8, 64)])
    joined = f"{READY} rule 0 {ipv6} direct 1 rule 0 {udp} direct 2 rule 0 {ipv4} direct 3"
    assert receive(joined, ip_frame()).one("rx_cq").tag == 3
    gap = f"{READY} rule 0 {ipv6} direct 1 rule 0 {udp} direct 2 {{}} rule 0 {ttl} direct 3"
    assert receive(gap.format(""), ip_frame()).one("rx_cq").tag == 2
    assert receive(gap.format("destroy flow"), ip_frame()).one("rx_cq").tag == 3


@pytest.mark.parametrize("second", ["rss 1", "drop 0"])
def test_equal_rules_must_agree_on_tag_and_action(second):
    assert run(f"{START} rule 0 00 00 {second}").values("rule", "errno") == [0, errno.EEXIST]


def test_the_criteria_must_cover_the_mask():
    outcome = run(f"{READY} patch criteria 0 8 3 rule 0 {match((0x493, 4, 4))} direct 0")
    assert outcome.one("rule").errno == errno.EINVAL


def test_the_lowest_priority_number_wins():
    rules = (f"rule 5 {match((0x93, 4, 4))} direct 2 rule 15 00 00 direct 3 "
             f"rule 4 {match((0x80, 8, TCP))} direct 1 rule 0 {match((0x92, 1, 1))} drop 0")
    outcome = receive(f"{READY} {rules}", ip_frame(protocol=TCP), ip_frame(), ip_frame(V6_PAIR),
                      ip_frame(fragment=True))
    assert outcome.values("rx_cq", "tag") == [1, 2, 3]


def test_multicast_rules_come_last():
    rules = f"rule 0 {match((0x40, 48, 2**48 - 1))} direct 1 rule 15 {match((0x93, 4, 4))} direct 2"
    outcome = receive(f"{READY} {rules}", ip_frame(dmac="ff" * 6), ip_frame(V6_PAIR, dmac="ff" * 6))
    assert outcome.values("rx_cq", "tag") == [2, 1]


def test_equal_rules_give_each_tir_one_copy():
    outcome = receive(f"{START} rule 0 00 00 direct 0 rule 0 00 00 rss 0", ip_frame())
    assert sorted(outcome.values("rx_cq", "hash_type")) == [0, 1 << 2]


def test_a_frame_needs_a_rule_and_a_ready_queue():
    for change in "destroy flow", "state rq0 1 0":
        outcome = receive(f"{START} {change}", ip_frame())
        assert (outcome.all("rx_cq"), outcome.one("counters").rx_no_rule) == ([], 1)


@pytest.mark.parametrize("rule, error", [
    (f"0 {match((0xd0, 4, 5))} direct", errno.EINVAL),
    (f"0 {'00' * 192}ff 00 direct", errno.EINVAL),
    ("0 f0 0f direct", errno.EINVAL),
    ("0 00 00 rqt", errno.EINVAL),
    ("16 00 00 direct", errno.ENOMEM),
], ids=["ihl", "misc2", "value-outside-mask", "not-a-tir", "priority"])
def test_refused_rules(rule, error):
    assert run(f"{READY} rule {rule} 0").one("rule").errno == error

# SPDX-License-Identifier: BSD-3-Clause
"""The parser, the rules and the hash."""

import errno
import ipaddress
import struct

import pytest
from scapy.layers.inet import IP, TCP as TCP_, UDP as UDP_
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import GRE, Dot1Q, Ether
from scapy.layers.vxlan import VXLAN

from model import devx_script as d
from model.devx_script import FINISH, READY, START, run

ICMP, TCP, UDP = 1, 6, 17
L2_OK, L3_OK, L4_OK = 1, 2, 4
ALL_OK = L2_OK | L3_OK | L4_OK
V4, V6 = ("10.0.0.1", "10.0.0.2"), ("fd00::1", "fd00::2")
BOTH_POSTED = "post rq0 16 1024 0 post rq1 16 1024 0"


def checksum(data):
    total = sum(struct.unpack(f"!{(len(data) + 1) // 2}H", data + bytes(len(data) % 2)))
    return struct.pack("!H", 0xffff - total % 0xffff)


def frame(addresses=V4, protocol=UDP, ports=(1000, 2000), data=b"odd", flags=0, fragment=False,
          options=False, tag=b"", dmac="020000005e00", smac="020000000001"):
    source, destination = (ipaddress.ip_address(address) for address in addresses)
    pair = source.packed + destination.packed
    if protocol == TCP:
        l4, at = struct.pack("!HH8xBB6x", *ports, 5 << 4, flags) + data, 16
    else:
        l4, at = struct.pack("!HHH2x", *ports, 8 + len(data)) + data, 6
    l4 = l4[:at] + checksum(pair + struct.pack("!HH", protocol, len(l4)) + l4) + l4[at + 2:]
    if source.version == 4:
        extra = bytes([1] * 4 * options)
        ip = struct.pack("!BxH2xHBB2x", 0x45 + options, 20 + len(extra) + len(l4),
                         0x2000 * fragment, 64, protocol) + pair + extra
        l3 = b"\x08\x00" + ip[:10] + checksum(ip) + ip[12:]
    else:
        extra = struct.pack("!B7x", protocol) if fragment or options else b""
        first = 44 if fragment else 60 if options else protocol
        l3 = b"\x86\xdd" + struct.pack("!IHBB", 6 << 28, len(extra + l4), first, 64) + pair + extra
    return bytes.fromhex(dmac + smac) + tag + l3 + l4


def flip(data, offset):
    changed = bytearray(data)
    changed[offset] ^= 1
    return bytes(changed)


def receive(setup, *frames):
    injections = " ".join(f"inject 1 {each.hex()}" for each in frames)
    return run(f"{setup} {BOTH_POSTED} {injections} {FINISH} counters")


def types(l3=0, l4=0, fragment=0, options=0):
    return fragment << 7 | l4 << 4 | l3 << 2 | options << 1


PARSED = {
    "not IP": (bytes.fromhex(d.payload(60)), types(), L2_OK),
    "IPv4 UDP": (frame(), types(2, 2), ALL_OK),
    "padded": (frame() + b"\xff" * 15, types(2, 2), ALL_OK),
    "VLAN": (frame(tag=b"\x81\x00\x00\x05"), types(2, 2), ALL_OK),
    "TCP": (frame(protocol=TCP), types(2, 1), ALL_OK),
    "TCP ACK": (frame(protocol=TCP, flags=0x10, data=b""), types(2, 3), ALL_OK),
    "TCP ACK and data": (frame(protocol=TCP, flags=0x10), types(2, 4), ALL_OK),
    "ICMP": (frame(protocol=ICMP), types(2), L2_OK | L3_OK),
    "IPv4 options": (frame(options=True), types(2, 2, options=1), ALL_OK),
    "IPv4 fragment": (frame(fragment=True), types(2, fragment=1), L2_OK | L3_OK),
    "bad IPv4 sum": (flip(frame(), 22), types(2, 2), L2_OK | L4_OK),
    "bad UDP sum": (flip(frame(), -1), types(2, 2), L2_OK | L3_OK),
    "no UDP sum": (frame()[:40] + bytes(5), types(2, 2), ALL_OK),
    "cut in the data": (frame()[:-1], types(2, 2), L2_OK),
    "cut in UDP": (frame()[:41], types(2), L2_OK),
    "cut in IPv4": (frame()[:33], types(), L2_OK),
    "IPv6 UDP": (frame(V6), types(1, 2), ALL_OK),
    "IPv6 TCP": (frame(V6, TCP), types(1, 1), ALL_OK),
    "IPv6 options": (frame(V6, options=True), types(1, 2, options=1), ALL_OK),
    "IPv6 fragment": (frame(V6, fragment=True), types(1, fragment=1, options=1), L2_OK | L3_OK),
    "bad IPv6 TCP sum": (flip(frame(V6, TCP), -1), types(1, 1), L2_OK | L3_OK),
    "no IPv6 UDP sum": (frame(V6)[:60] + bytes(5), types(1, 2), L2_OK | L3_OK),
}


@pytest.mark.parametrize("name", PARSED)
def test_the_cqe_describes_the_frame(name):
    data, expected_types, ok = PARSED[name]
    cqe = receive(START, data).one("rx_cq")
    assert (cqe.data, cqe.types, cqe.ok, cqe.hash_type) == (data.hex(), expected_types, ok, 0)


# Microsoft's RSS verification suite, as DPDK's test_thash.c has it: the hash of the addresses,
# then that with the ports.
VECTORS = [
    (("66.9.149.187", "161.142.100.80"), (2794, 1766), 0x323e8fc2, 0x51ccc178),
    (("199.92.111.2", "65.69.140.83"), (14230, 4739), 0xd718262a, 0xc626b0ea),
    (("24.19.198.95", "12.22.207.184"), (12898, 38024), 0xd2d0a5de, 0x5c2b394a),
    (("38.27.205.30", "209.142.163.6"), (48228, 2217), 0x82989176, 0xafc7327f),
    (("153.39.163.191", "202.188.127.2"), (44251, 1303), 0x5d1809c5, 0x10e828a2),
    (("3ffe:2501:200:1fff::7", "3ffe:2501:200:3::1"), (2794, 1766), 0x2cc18cd5, 0x40207d3d),
    (("3ffe:501:8::260:97ff:fe40:efab", "ff02::1"), (14230, 4739), 0x0f0c461c, 0xdde51bbf),
    (("3ffe:1900:4545:3:200:f8ff:fe21:67cf", "fe80::200:f8ff:fe21:67cf"), (44251, 38024),
     0x4b61e985, 0x02d1feef),
]


@pytest.mark.parametrize("protocol, other", [(TCP, UDP), (UDP, TCP)])
@pytest.mark.parametrize("addresses, ports, l3_hash, l4_hash", VECTORS)
def test_the_toeplitz_hash_picks_the_queue(addresses, ports, l3_hash, l4_hash, protocol, other):
    ipv6 = ":" in addresses[0]
    outcome = receive(f"patch rss {d.TIR_HASH_IPV6} {ipv6:d} "
                      f"patch rss {d.TIR_HASH_UDP} {protocol == UDP:d} {READY} rule 0 00 00 rss 0",
                      frame(addresses, protocol, ports), frame(addresses, other, ports),
                      frame(addresses, protocol, ports, fragment=True), frame(V4 if ipv6 else V6))
    l3_type, l4_type = (2 if ipv6 else 1) << 2, (1 if protocol == TCP else 2) << 6
    assert outcome.values("rx_cq", "hash", "hash_type", "queue") == [
        (l4_hash, l3_type | l4_type, f"rq{l4_hash % 2}"),
        *[(l3_hash, l3_type, f"rq{l3_hash % 2}")] * 2, (0, 0, "rq0")]


def test_the_table_and_the_hash_can_change():
    addresses, ports, l3_hash, l4_hash = VECTORS[4]
    once = f"inject 1 {frame(addresses, TCP, ports).hex()} {FINISH}"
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
    ((0x00, 48, 0x020000000002), frame(smac="020000000002"), frame()),
    ((0x30, 16, 0x86dd), frame(V6, tag=b"\x81\x00\x00\x05"), frame()),
    ((0x40, 16, 0x0233), frame(dmac="023300001234"), frame()),
    ((0x74, 12, 5), frame(tag=b"\x81\x00\xe0\x05"), frame(tag=b"\x81\x00\x00\x06")),
    ((0x80, 8, TCP), frame(V6, TCP, options=True), frame()),
    ((0x90, 1, 1), frame(tag=b"\x81\x00\x00\x00"), frame(tag=b"\x88\xa8\x00\x00")),
    ((0x91, 1, 1), frame(tag=b"\x88\xa8\x00\x00"), frame()),
    ((0x92, 1, 1), frame(fragment=True), frame()),
    ((0x93, 4, 6), frame(V6), frame()),
    ((0xa0, 16, 1000), frame(protocol=TCP), frame()),
    ((0xf0, 16, 2000), frame(), frame(ports=(2000, 1000))),
    ((0x160, 32, 0x0a000001), frame(), frame(V4[::-1])),
    ((0x180, 128, 0xfd << 120 | 2), frame(V6), frame(V6[::-1])),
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
    assert receive(joined, frame()).one("rx_cq").tag == 3
    gap = f"{READY} rule 0 {ipv6} direct 1 rule 0 {udp} direct 2 {{}} rule 0 {ttl} direct 3"
    assert receive(gap.format(""), frame()).one("rx_cq").tag == 2
    assert receive(gap.format("destroy flow"), frame()).one("rx_cq").tag == 3


@pytest.mark.parametrize("second", ["rss 1", "drop 0"])
def test_equal_rules_must_agree_on_tag_and_action(second):
    assert run(f"{START} rule 0 00 00 {second}").values("rule", "errno") == [0, errno.EEXIST]


def test_the_criteria_must_cover_the_mask():
    outcome = run(f"{READY} patch criteria 0 8 3 rule 0 {match((0x493, 4, 4))} direct 0")
    assert outcome.one("rule").errno == errno.EINVAL


def test_the_lowest_priority_number_wins():
    rules = (f"rule 5 {match((0x93, 4, 4))} direct 2 rule 15 00 00 direct 3 "
             f"rule 4 {match((0x80, 8, TCP))} direct 1 rule 0 {match((0x92, 1, 1))} drop 0")
    outcome = receive(f"{READY} {rules}", frame(protocol=TCP), frame(), frame(V6),
                      frame(fragment=True))
    assert outcome.values("rx_cq", "tag") == [1, 2, 3]


def test_multicast_rules_come_last():
    rules = f"rule 0 {match((0x40, 48, 2**48 - 1))} direct 1 rule 15 {match((0x93, 4, 4))} direct 2"
    outcome = receive(f"{READY} {rules}", frame(dmac="ff" * 6), frame(V6, dmac="ff" * 6))
    assert outcome.values("rx_cq", "tag") == [2, 1]


def test_equal_rules_give_each_tir_one_copy():
    outcome = receive(f"{START} rule 0 00 00 direct 0 rule 0 00 00 rss 0", frame())
    assert sorted(outcome.values("rx_cq", "hash_type")) == [0, 1 << 2]


def test_a_frame_needs_a_rule_and_a_ready_queue():
    for change in "destroy flow", "state rq0 1 0":
        outcome = receive(f"{START} {change}", frame())
        assert (outcome.all("rx_cq"), outcome.one("counters").rx_no_rule) == ([], 1)


@pytest.mark.parametrize("rule, error", [
    (f"0 {match((0xd0, 4, 5))} direct", errno.EOPNOTSUPP),
    (f"0 {'00' * 192}ff 00 direct", errno.EOPNOTSUPP),
    ("0 f0 0f direct", errno.EINVAL),
    ("0 00 00 rqt", errno.EINVAL),
    ("16 00 00 direct", errno.ENOMEM),
], ids=["ihl", "misc2", "value-outside-mask", "not-a-tir", "priority"])
def test_refused_rules(rule, error):
    assert run(f"{READY} rule {rule} 0").one("rule").errno == error

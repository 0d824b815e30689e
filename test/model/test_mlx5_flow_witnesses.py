# SPDX-License-Identifier: BSD-3-Clause
"""net_mlx5's rules in the root tables, typed into testpmd, with scapy's frames as the answer.

testpmd reads frames from a file, sends them round the cable, and writes them to another file.
"""

import collections
import re
import struct
import sys

import pytest
from scapy.contrib.geneve import GENEVE
from scapy.contrib.mpls import MPLS
from scapy.layers.inet import ICMP, IP, TCP, UDP
from scapy.layers.inet6 import ICMPv6EchoReply, ICMPv6EchoRequest, IPv6, IPv6ExtHdrFragment
from scapy.layers.l2 import GRE, Dot1AD, Dot1Q, Ether
from scapy.layers.vxlan import VXLAN
from scapy.packet import Raw
from scapy.utils import wrpcap

from support import harness
from support.frames import V4, V6
from support.puppet import MAC, Puppet
from support.steering import DEFAULT_KEY, DROP, RSS_ALL, deliver, item, to_queue, toeplitz
from support.testpmd import Testpmd

Seen = collections.namedtuple("Seen", "data mark metadata")
IP4, IP6, DATA = IP(**V4), IPv6(**V6), Raw(b"some odd data" * 3)
ETHER = Ether(dst=MAC, src="02:00:00:00:00:99")
INNER = IP(src="10.9.9.9", dst="10.8.8.8") / UDP(sport=7, dport=8) / DATA
KEEP = "queue index 0 / end"
PCAP_HEADER, PCAP_RECORD = 24, 16


def source(case):
    """Each case has a MAC address of its own, so that one run can hold many."""
    return f"02:00:00:00:01:{case:02x}"


def frame(case, layers):
    return bytes(Ether(dst=MAC, src=source(case)) / layers)


def rule(case, pattern, actions, direction="ingress"):
    return (f"flow create 0 {direction} pattern eth src is {source(case)} / {pattern} / end "
            f"actions {actions}")


def field(name, text):
    found = re.search(rf"{name}0x(\w+)", text)
    return found and int(found[1], 16)


def captured(path):
    """The whole frames that a pcap file has so far."""
    data, frames = path.read_bytes()[PCAP_HEADER:], []
    while len(data) >= (end := PCAP_RECORD + int.from_bytes(data[8:12], sys.byteorder)):
        frames.append(data[PCAP_RECORD:end])
        data = data[end:]
    return frames


def await_count(pmd, number, frames):
    """net_mlx5 has the adapter write a bulk of counters to memory once a second."""
    def counted():
        pmd.command(f"flow query 0 {number} count")
        return re.search(rf" hits: {len(frames)}\s+bytes: {sum(map(len, frames))}\s", pmd.output)

    harness.wait_for(counted, f"the count of rule {number}", pause=0.2)


def circulate(folder, commands, frames, nic="cx5", dropped=()):
    """Returns what has arrived. The first rules drop and count these lists of frames."""
    expected = len(frames) - sum(map(len, dropped))
    sent, received = folder / "sent", folder / "received"
    wrpcap(str(sent), frames, linktype=1)
    devices = [*harness.STOCK.probe_args(devargs="l3_vxlan_en=1"),
               f"--vdev=net_pcap0,rx_pcap={sent},tx_pcap={received}"]
    with Testpmd(devices, ["--no-flush-rx"], nics=[nic]) as pmd:
        for line in [*commands, "set verbose 1"]:
            assert "created" in pmd.command(line) or not line.startswith("flow"), line
        # From here on, the lines about packets may cut the prompt in pieces.
        pmd.process.stdin.write(b"start\n")
        harness.wait_for(lambda: len(captured(received)) >= expected, "the frames", pause=0.02)
        pmd.command("stop")
        for number, counted in enumerate(dropped):
            await_count(pmd, number, counted)
    bursts = re.findall(r"port 0/queue 0: received(.*?)(?=port \d/queue|\Z)", pmd.output, re.S)
    lines = "".join(bursts).split("  src=")[1:]
    return [Seen(data, field("ID=", line), field("Rx metadata: ", line))
            for data, line in zip(captured(received), lines, strict=True)]


def udp(port):
    return IP4 / UDP(sport=9, dport=port, chksum=0)


def gpe(vni, protocol=1):
    return udp(4790) / Raw(struct.pack(">BxxBI", 0x0c, protocol, vni << 8))


def gtp(teid, kind=255, flags=0x30, extra=b""):
    return udp(2152) / Raw(struct.pack(">BBHI", flags, kind, 0, teid) + extra)


def esp(spi):
    return IP(proto=50, **V4) / Raw(struct.pack(">II", spi, 1))


def gre(**fields):
    return IP4 / GRE(**fields)


# A pattern, a frame that it matches, and a similar one that it does not.
EVERYWHERE = [
    ("ipv4 fragment_offset spec 0 fragment_offset mask 0x3fff", IP4 / DATA,
     IP(flags="MF", **V4) / DATA),
    ("ipv4 fragment_offset spec 1 fragment_offset last 0x3fff fragment_offset mask 0x3fff",
     IP(frag=5, **V4) / DATA, IP4 / DATA),
    ("ipv6 has_frag_ext is 1", IP6 / IPv6ExtHdrFragment() / DATA, IP6 / DATA),
    ("ipv6 / ipv6_frag_ext next_hdr is 17", IP6 / IPv6ExtHdrFragment() / UDP(),
     IP6 / IPv6ExtHdrFragment() / TCP()),
    ("ipv6 flow is 0x12345", IPv6(fl=0x12345, **V6), IPv6(fl=0x12344, **V6)),
    ("vlan has_more_vlan is 1", Dot1AD() / Dot1Q() / IP4, Dot1Q() / IP4),
    ("ipv4 / icmp", IP4 / ICMP(), IP4 / UDP()),
    ("ipv4 / udp / vxlan vni is 7", *(udp(4789) / VXLAN(vni=n) / ETHER / INNER for n in (7, 8))),
    ("ipv4 / gre / gre_key value is 0x10203", *(gre(key_present=1, key=n, proto=0x9000) / DATA
                                                for n in (0x10203, 0x10204))),
    ("ipv4 / nvgre tni is 9", *(gre(key_present=1, key=n << 8, proto=0x6558) / ETHER / INNER
                                for n in (9, 10))),
]
ESP = [("ipv4 / esp spi is 77", esp(77), esp(78))]
GENEVES = [
    ("ipv4 / udp / geneve vni is 5", *(udp(6081) / GENEVE(vni=n) / ETHER / INNER for n in (5, 6))),
    ("ipv4 / udp / geneve protocol is 0x800 / ipv4 / udp dst is 8",
     *(udp(6081) / GENEVE(proto=0x800) / IP4 / UDP(dport=n) for n in (8, 9))),
]
GPES = [
    ("ipv4 / udp / vxlan-gpe vni is 5", gpe(5) / INNER, gpe(6) / INNER),
    ("ipv4 / udp / vxlan-gpe / ipv4 src is 10.9.9.9", gpe(5) / INNER, gpe(5, 4) / INNER),
]
LABELS = [
    ("ipv4 / udp / mpls label is 99", *(udp(6635) / MPLS(label=n) / INNER for n in (99, 98))),
    ("ipv4 / gre protocol is 0x8847 / mpls label is 99 / ipv4 src is 10.9.9.9",
     *(gre(proto=0x8847) / MPLS(label=99, s=0) / MPLS(label=1) / ip for ip in (INNER, IP4))),
]
ICMPS = [
    ("ipv4 / icmp type is 3 code is 4", IP4 / ICMP(type=3, code=4), IP4 / ICMP(type=3, code=1)),
    ("ipv4 / icmp ident is 6 seq is 7", IP4 / ICMP(id=6, seq=7), IP4 / ICMP(id=7, seq=6)),
    ("ipv6 / icmp6 type is 128", IP6 / ICMPv6EchoRequest(), IP6 / ICMPv6EchoReply()),
]
GTPS = [
    ("ipv4 / udp / gtp teid is 1234", gtp(1234) / INNER, gtp(1235) / INNER),
    ("ipv4 / udp / gtp msg_type is 1", gtp(0, 1), gtp(0, 2)),
    ("ipv4 / udp / gtp v_pt_rsv_flags spec 4 v_pt_rsv_flags mask 7 / ipv4 src is 10.9.9.9",
     *(gtp(1, flags=0x34, extra=bytes.fromhex("0000008501000900")) / ip for ip in (INNER, IP4))),
]


@pytest.mark.parametrize("nic, cases", [
    ("cx4lx", EVERYWHERE), ("cx5", EVERYWHERE + ESP + GENEVES + GPES),
    ("cx5,flex=1", GENEVES + LABELS), ("cx5,flex=2", GPES + ICMPS), ("cx5,flex=3", GTPS),
], ids=["cx4lx", "cx5", "flex=1", "flex=2", "flex=3"])
def test_rules_match(tmp_path, nic, cases):
    rules = [rule(case, pattern, f"mark id {case + 1} / {KEEP}")
             for case, (pattern, _, _) in enumerate(cases)]
    frames = [frame(case, layers) for case, (_, *pair) in enumerate(cases) for layers in pair]
    seen = circulate(tmp_path, rules, frames, nic)
    assert [each.data for each in seen] == frames
    assert [(pattern, hit.mark, miss.mark) for (pattern, _, _), hit, miss in
            zip(cases, seen[::2], seen[1::2])] == [
        (pattern, case + 1, None) for case, (pattern, _, _) in enumerate(cases)]


def v4(l4=UDP(sport=1, dport=2), **fields):
    return IP(**{**V4, **fields}) / l4 / DATA


def v6(l4=TCP(sport=1, dport=2), **fields):
    return IPv6(**{**V6, **fields}) / l4 / DATA


# A pattern, actions, and a frame before and after them.
REWRITES = [
    ("ipv4", "set_ipv4_src ipv4_addr 1.2.3.4 / set_ipv4_dst ipv4_addr 5.6.7.8", v4(),
     v4(src="1.2.3.4", dst="5.6.7.8")),
    ("ipv6", "set_ipv6_src ipv6_addr 1:2:3:4:5:6:7:8 / set_ipv6_dst ipv6_addr 9::a", v6(),
     v6(src="1:2:3:4:5:6:7:8", dst="9::a")),
    ("ipv4 / udp", "set_tp_src port 300 / set_tp_dst port 400", v4(),
     v4(UDP(sport=300, dport=400))),
    ("ipv6 / tcp", "set_tp_src port 300 / set_tp_dst port 400", v6(),
     v6(TCP(sport=300, dport=400))),
    ("ipv4", "dec_ttl / set_ipv4_dscp dscp_value 46", v4(tos=1), v4(ttl=63, tos=46 << 2 | 1)),
    ("ipv6", "set_ttl ttl_value 9 / set_ipv6_dscp dscp_value 46", v6(tc=1, fl=0xfffff),
     v6(hlim=9, tc=46 << 2 | 1, fl=0xfffff)),
    ("ipv4 / tcp", "inc_tcp_seq value 1000 / dec_tcp_ack value 7", v4(TCP(seq=5, ack=3)),
     v4(TCP(seq=1005, ack=2**32 - 4))),
    ("vlan", "of_set_vlan_vid vlan_vid 77", Dot1Q(vlan=5, prio=3) / v4(),
     Dot1Q(vlan=77, prio=3) / v4()),
]


@pytest.mark.parametrize("direction", ["ingress", "egress"])
def test_rules_rewrite_headers(tmp_path, direction):
    ending = KEEP if direction == "ingress" else "end"
    last, address = len(REWRITES), "02:11:22:33:44:55"
    rules = [rule(case, pattern, f"{actions} / {ending}", direction)
             for case, (pattern, actions, _, _) in enumerate(REWRITES)]
    rules.append(rule(last, "ipv4", f"set_mac_src mac_addr {address} / set_mac_dst mac_addr "
                      f"{source(99)} / {ending}", direction))
    frames = [frame(case, before) for case, (_, _, before, _) in enumerate(REWRITES)]
    seen = circulate(tmp_path, rules, [*frames, frame(last, v4())])
    assert [each.data for each in seen] == [
        *(frame(case, after) for case, (_, _, _, after) in enumerate(REWRITES)),
        bytes(Ether(src=address, dst=source(99)) / v4())]


def test_rules_add_and_remove_tunnels(tmp_path):
    outer = f"eth src is {ETHER.src} dst is {MAC} type is 0x800"
    ipv4 = f"ipv4 src is {V4['src']} dst is {V4['dst']} ttl is 64"
    commands = [
        f"set vxlan ip-version ipv4 vni 5 udp-src 9 udp-dst 4789 ip-src {V4['src']} "
        f"ip-dst {V4['dst']} eth-src {ETHER.src} eth-dst {MAC}",
        "set raw_decap 0 eth / end_set",
        f"set raw_encap 0 {outer} / {ipv4} proto is 47 / gre protocol is 0x800 / end_set",
        "set raw_decap 1 eth / ipv4 / gre / end_set",
        f"set raw_encap 1 {outer} / end_set",
        rule(0, "ipv4", "vxlan_encap / end", "egress"),
        rule(1, "ipv4", "raw_decap index 0 / raw_encap index 0 / end", "egress"),
        rule(2, "ipv4 / udp / vxlan", f"vxlan_decap / {KEEP}"),
        rule(3, "ipv4 / gre", f"raw_decap index 1 / raw_encap index 1 / {KEEP}"),
    ]
    seen = circulate(tmp_path, commands, [
        frame(0, INNER), frame(1, INNER), frame(2, udp(4789) / VXLAN() / ETHER / INNER),
        frame(3, gre() / INNER)])
    added = ETHER / IP(id=0, **V4)
    assert [each.data for each in seen] == [
        bytes(added / UDP(sport=9, dport=4789, chksum=0) / VXLAN(flags=8, vni=5) / frame(0, INNER)),
        bytes(added / GRE() / INNER), bytes(ETHER / INNER), bytes(ETHER / INNER)]


def test_rules_count_and_pass_metadata(tmp_path):
    commands = [
        "port stop 0", "port config 0 tx_metadata 0x1234", "port start 0",
        rule(0, "ipv4", "count / drop / end"),
        "flow create 0 egress pattern meta data is 0x1234 / eth / ipv6 / end "
        "actions count / drop / end",
        rule(2, "ipv4", f"set_meta data 0xabcdef12 mask 0xffffffff / {KEEP}"),
    ]
    frames = [frame(0, v4()), frame(0, v4()), frame(1, v6()), frame(2, v4())]
    seen = circulate(tmp_path, commands, frames, dropped=[frames[:2], frames[2:3]])
    assert [(each.data, each.metadata) for each in seen] == [(frames[3], 0xabcdef12)]


# net_mlx5 offers tags only after it has tried the registers by software steering. But it also takes
# the private item and actions by which its own rules use them; see its mlx5_flow.h.
PRIVATE_TAG, PRIVATE_COPY = -2**31 + 1, -2**31 + 3
REGISTER_B, REGISTER_C2, REGISTER_C6 = 2, 5, 9


def set_register(register, value, offset=0, width=0):
    return {"type": PRIVATE_TAG, "conf": struct.pack("IBBI", register, offset, width, value)}


def register_is(register, value):
    return {"type": PRIVATE_TAG, "spec": struct.pack("II", register, value)}


def test_rules_set_copy_and_match_registers():
    """No root rule can follow another, so a match sees only the 0 with which a register starts."""
    with Puppet(harness.STOCK, "cx5", devargs="rx_vec_en=0") as app:
        app.register_metadata()
        app.run()
        for register in range(REGISTER_C2, REGISTER_C6):
            other = REGISTER_C2 + (register == REGISTER_C2)
            app.flow_create(pattern=[register_is(register, 1), item("ETH")], actions=[DROP])
            app.flow_create(priority=1, pattern=[register_is(register, 0), item("ETH")], actions=[
                set_register(register, 0x11223344), set_register(register, 0xab, 12, 8),
                set_register(other, 7),
                {"type": PRIVATE_COPY, "conf": struct.pack("II", REGISTER_B, register)},
                to_queue(0)])
            app.inject([frame(0, v4())])
            assert app.receive_metadata() == 0x112ab344
            app.flow_flush()
        app.refusal("flow_create", pattern=[register_is(REGISTER_C6, 0), item("ETH")],
                    actions=[DROP])


def test_rules_hash_one_side():
    # RTE_ETH_RSS_*_ONLY, as signed numbers
    l3_source, l3_destination, l4_source, l4_destination = -1 << 63, 1 << 62, 1 << 61, 1 << 60
    with Puppet(harness.STOCK, "cx5") as app:
        app.run(rx_queues=2, rss_types=RSS_ALL)
        for sides, hashed in [(l3_source | l4_destination, [10, 0, 0, 1, 0, 2]),
                              (l3_destination | l4_source, [10, 0, 0, 2, 0, 1])]:
            app.flow_flush()
            app.flow_create(pattern=[{"type": name} for name in ("ETH", "IPV4", "UDP")],
                            actions=[{"type": "RSS", "types": RSS_ALL | sides, "queues": [0, 1]}])
            ((_, packet),) = deliver(app, [frame(0, v4())], queues=2)
            assert packet.hash == toeplitz(DEFAULT_KEY, bytes(hashed))


@pytest.mark.parametrize("devargs, offered", [("", False), ("decap_en=0", True)])
def test_net_mlx5_chooses_between_the_fcs_and_decap(devargs, offered):
    with Puppet(harness.STOCK, "cx5,fcs-or-decap", devargs=devargs) as app:
        assert ("KEEP_CRC" in app.info()["rx_offloads"]) == offered

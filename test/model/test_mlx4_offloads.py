# SPDX-License-Identifier: BSD-3-Clause
"""Checksums, segmentation, tunnels and the FCS on an mlx4 adapter, against scapy and zlib."""

import errno
import zlib

import pytest
from scapy.layers.inet import IP, TCP, UDP, IPOption_NOP
from scapy.layers.l2 import Dot1Q

from model import cx3_script as c
from model import mlx4_frames as s
from model.cx3_script import FINISH, MAC, POST, START, WHOLE, WQS, run
from model.mlx4_frames import (ETHER, IN_VXLAN, OUTER_IPV4, OUTER_L3_OK, OUTER_L4_OK,
                               QP_SCATTER_FCS, SEND_IP_CSUM, TUNNEL, TUNNELS, V4, V6,
                               WQ_SCATTER_FCS, WQ_STRIP_VLAN)
from support.steering import MICROSOFT_VECTORS

# As net_mlx4's mlx4_prm.h and mlx4dv.h have them.
L3, L4 = 1 << 4, 1 << 5
LONG_HEADER, INNER = 1 << 6, 3 << 27

PLAIN = {"IPv4": ETHER / V4, "IPv6": ETHER / V6, "VLAN": ETHER / Dot1Q(vlan=5) / V4,
         "options": ETHER / IP(src="10.0.0.1", dst="10.0.0.2", options=[IPOption_NOP()] * 8)}
HEADERS = {**PLAIN, **TUNNELS}
DATA = bytes(i * 7 % 251 for i in range(1001))


def spoiled(packet, **fields):
    """With wrong checksums, but for a tunnel's UDP header. Fields are set wherever they exist."""
    packet = packet.copy()
    for layer in packet.iterpayloads():
        if isinstance(layer, (IP, TCP, UDP)) and layer.chksum is None:
            layer.chksum = 0xbad
        for name in fields.keys() & {field.name for field in layer.fields_desc}:
            setattr(layer, name, fields[name])
    return bytes(packet)


def flags_for(name, owner=0):
    tunnel = name in TUNNELS
    return f"set control_bits {L3 if tunnel else L3 | L4} set owner_bits {owner | INNER * tunnel}"


def write(data):
    return f"write q0 {data.hex()} ring q0 0 {FINISH}"


def received(script, **options):
    return [bytes.fromhex(data) for data in run(script, **options).values("rx", "data")]


@pytest.mark.parametrize("name", HEADERS)
def test_checksums_are_filled_whatever_they_held(name):
    packets = [HEADERS[name] / l4 / DATA[:101] for l4 in (TCP(), UDP(sport=1, dport=2))]
    padding = b"\x55" * 3
    sends = " ".join(write(spoiled(each) + padding) for each in packets)
    assert received(f"{START} {POST} {flags_for(name)} {sends}", nic="cx3pro") == [
        bytes(each) + padding for each in packets]


def test_each_flag_fills_one_checksum():
    def packet(l3=None, l4=None):
        return bytes(ETHER / IP(src="10.0.0.1", dst="10.0.0.2", chksum=l3) / TCP(chksum=l4))

    sends = " ".join(f"set control_bits {bits} {write(packet(1, 2))}" for bits in (0, L3, L4))
    assert received(f"{START} {POST} {sends}") == [packet(1, 2), packet(l4=2), packet(l3=1)]


def test_a_udp_checksum_of_0_is_sent_as_ones():
    headers = ETHER / V4 / UDP(sport=1, dport=2)
    packet = bytes(headers / bytes(headers / b"\0\0")[40:42])
    assert packet[40:42] == b"\xff\xff"
    assert received(f"{START} {POST} set control_bits {L4} "
                    f"{write(packet[:40] + bytes(2) + packet[42:])}") == [packet]


def test_libmlx4_asks_for_checksums_and_reads_the_verdict():
    packet = ETHER / V4 / TCP() / DATA[:50]
    send = f"send q0 {spoiled(packet).hex()} {FINISH}"
    outcome = run(f"{START} {POST} {send} set send_flags {SEND_IP_CSUM} {send}")
    assert outcome.values("rx", "data", "checksums_ok") == [
        (spoiled(packet).hex(), 0), (bytes(packet).hex(), 1)]


def segments_of(headers, data, mss):
    for index, offset in enumerate(range(0, len(data), mss)):
        flags = "A" + "C" * (index == 0) + "PF" * (offset + mss >= len(data))
        packet = headers / TCP(seq=(offset - 400) % 2**32, flags=flags) / data[offset:offset + mss]
        for layer in packet.iterpayloads():
            if isinstance(layer, IP):
                layer.id = (layer.id + index) % 2**16
        yield bytes(packet)


def large_send(name, data=DATA, mss=300):
    headers = HEADERS[name] / TCP(seq=2**32 - 400, flags="ACPF")
    return (f"{flags_for(name, LONG_HEADER)} set mss {mss} set header_size {len(headers)}",
            spoiled(headers / data, len=0, plen=0))


@pytest.mark.parametrize("name", HEADERS)
@pytest.mark.parametrize("size", [300, 1001])
def test_segmentation(name, size):
    setup, data = large_send(name, DATA[:size])
    assert received(f"{START} {POST} set parts 3 {setup} {write(data)}", nic="cx3pro") == list(
        segments_of(HEADERS[name], DATA[:size], 300))


# Each WQE has three blocks, so the end of the ring's 128 cuts one after each of its first two.
def test_lso_headers_wrap():
    setup, data = large_send("VXLAN-IPv6", DATA[:20], mss=10)
    once = f"post q0 2 256 {write(data)} stamp q0 "
    assert received(f"{START} {setup} {once * 90}", nic="cx3pro") == 90 * list(
        segments_of(HEADERS["VXLAN-IPv6"], DATA[:20], 10))


def test_lso_headers_that_are_left_unstamped():
    setup, data = large_send("IPv6", DATA[:20])
    run(f"{START} {setup} {f'{write(data)} ' * 128}", breaks="stale-wqe")


@pytest.mark.parametrize("name, change, detail", [
    ("IPv4", "set mss 0", "an MSS of 0"),
    ("IPv4", "set header_size 34", "no TCP header"),
    ("IPv4", "set header_size 58", "do not end where the TCP header does"),
    ("IPv6", "set owner_bits 0", "bit 6"),
    ("IPv4", f"set owner_bits {INNER}", "neither VXLAN nor GRE"),
])
def test_a_malformed_large_send(name, change, detail):
    setup, data = large_send(name)
    outcome = run(f"{START} {POST} {setup} {change} {write(data)}", nic="cx3pro",
                  breaks="malformed-wqe")
    assert detail in outcome.stderr and outcome.values("tx", "status") == [c.OPERATION]
    assert set(outcome.values("rx", "status")) == {c.FLUSHED}


@pytest.mark.parametrize("nic, outer, bits, detail", [
    ("cx3", V4, f"set owner_bits {INNER}", "ConnectX-3 Pro"),
    ("cx3", V4, f"set owner_bits {LONG_HEADER} set mss 9 set header_size 104", "ConnectX-3 Pro"),
    ("cx3pro", V6, f"set owner_bits {INNER}", "over IPv6"),
    ("cx3pro", V4, f"set owner_bits {INNER} set control_bits {L4}", "outer L4"),
], ids=["checksums", "LSO", "IPv6", "outer UDP"])
def test_tunnel_offloads_that_the_adapter_lacks(nic, outer, bits, detail):
    data = bytes(ETHER / outer / IN_VXLAN / V4 / TCP() / DATA[:20])
    outcome = run(f"{START} {bits} {write(data)}", nic=nic, breaks="unadvertised-capability")
    assert detail in outcome.stderr and outcome.values("tx", "status") == [c.OPERATION]


OUTER_OK = TUNNEL | OUTER_IPV4 | OUTER_L3_OK | OUTER_L4_OK


@pytest.mark.parametrize("nic, packet, tunnel, status", [
    ("cx3pro", TUNNELS["VXLAN-IPv6"] / TCP(), OUTER_OK, s.IPV6 | s.IS_TCP | s.OK),
    ("cx3pro", TUNNELS["VXLAN"] / TCP(chksum=1), OUTER_OK, s.IPV4 | s.IS_TCP | s.L3_OK),
    ("cx3pro", ETHER / IP(src="10.0.0.1", chksum=1) / IN_VXLAN / V4 / TCP(),
     OUTER_OK & ~OUTER_L3_OK, s.IPV4 | s.IS_TCP | s.OK),
    ("cx3pro", ETHER / V6 / IN_VXLAN / V4 / TCP(), TUNNEL | OUTER_L3_OK, s.IPV4 | s.IS_TCP | s.OK),
    ("cx3pro", TUNNELS["GRE"] / TCP(), 0, s.IPV4 | s.L3_OK),
    ("cx3pro,no-vxlan", TUNNELS["VXLAN"] / TCP(), 0, s.IPV4 | s.IS_UDP | s.OK),
    ("cx3", TUNNELS["VXLAN"] / TCP(), 0, s.IPV4 | s.IS_UDP | s.OK),
], ids=["good", "bad inner", "bad outer", "outer IPv6", "GRE", "no-vxlan", "cx3"])
def test_the_cqe_describes_a_tunnel(nic, packet, tunnel, status):
    outcome = run(f"{START} {POST} inject {bytes(packet).hex()} step peek rx 0", nic=nic)
    assert outcome.values("cqe", "tunnel", "status") == [(tunnel, status)]


@pytest.mark.parametrize("inner", [False, True])
def test_the_hash_of_a_tunnel(inner):
    def ip(vector):
        return IP(src=vector[0][0], dst=vector[0][1])

    outside, inside = MICROSOFT_VECTORS[:2]
    carried = ip(inside) / TCP(sport=inside[1][0], dport=inside[1][1])
    frames = ETHER / ip(outside) / IN_VXLAN / carried, ETHER / carried
    script = " ".join(f"inject {bytes(each).hex()} step peek rx {i}"
                      for i, each in enumerate(frames))
    outcome = run(f"{WQS} {c.rss(s.HASH_IPV4 | s.HASH_TCP | s.HASH_INNER * inner)} "
                  f"post w0 2 1024 post w1 2 1024 {script}", nic="cx3pro")
    assert outcome.values("cqe", "hash") == [inside[3] if inner else outside[2], inside[3]]


@pytest.mark.parametrize("nic, queue", [("cx3", "q1"), ("cx3pro", "q0")])
def test_vxlan_mode_steers_a_tunnel_by_its_mac_alone(nic, queue):
    rules = (f"set priority 1 flow f0 q0 {MAC} {WHOLE} set priority 0 set ip_spec {s.SPEC_IPV4} "
             f"flow f1 q1 {MAC} {WHOLE}")
    outcome = run(f"{s.THREE} {rules} inject {bytes(TUNNELS['VXLAN']).hex()} {FINISH}", nic=nic)
    assert outcome.values("rx", "queue") == [queue]


@pytest.mark.parametrize("room, fits", [(124, True), (123, False)])
def test_a_wq_scatters_the_tag_and_the_fcs(room, fits):
    data = bytes(PLAIN["VLAN"] / DATA)[:120]
    outcome = run(f"set wq_flags {WQ_SCATTER_FCS} set recv_sge 4 {WQS} {c.rss()} set parts 4 "
                  f"post w0 1 {room} inject {data.hex()} {FINISH}")
    whole = data + zlib.crc32(data).to_bytes(4, "little")
    assert outcome.values("rx", "status", "data") == [
        (c.SUCCESS, whole.hex()) if fits else (c.LENGTH, "")]


@pytest.mark.parametrize("script, verb", [
    (f"set wq_flags {WQ_STRIP_VLAN} wq w0", "wq"), (f"set qp_flags {QP_SCATTER_FCS} qp q0", "qp")])
def test_flags_that_linux_refuses(script, verb):
    run(f"{c.OPEN} {script}", refused=[(verb, errno.EOPNOTSUPP)])

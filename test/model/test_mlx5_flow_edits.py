# SPDX-License-Identifier: BSD-3-Clause
"""What net_mlx5 cannot ask of the root table: edits in DevX entries, registers and VXLAN ports."""

import errno
import ipaddress
import struct

import pytest
from scapy.layers.inet import IP, TCP, UDP
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import Dot1AD, Dot1Q
from scapy.layers.vxlan import VXLAN

from model import devx_script as d
from model import flow_script as f
from model.flow_script import (ADD, SET, TX, arrive, attempt, copy, lead, leave, reformat, rewrite,
                               stage, steer, step)
from support.frames import V4, V4_PAIR, V6, V6_PAIR, ether, flip, ip_frame, vxlan, with_tag
from support.steering import MICROSOFT_KEY, toeplitz

UDP4 = ip_frame()
TTL, UDP_SOURCE, UDP_DESTINATION, IPV4_SOURCE, VLAN_ID = 0x0a, 0x0b, 0x0c, 0x15, 0x17
REGISTER_A, REGISTER_B, REGISTER_C0, REGISTER_C5 = 0x49, 0x50, 0x51, 0x56


def frames(outcome):
    return [bytes.fromhex(data) for data in outcome.values("rx_cq", "data")]


def rewritten(steps, *originals, **options):
    return frames(steer(rewrite(*steps), stage("t", 40, rewrite="m"), lead(), arrive(*originals),
                        **options))


def test_steps_work_on_parts_of_fields_and_in_order():
    steps = [step(SET, IPV4_SOURCE, 0xab, offset=8, length=8), step(ADD, TTL, 0xff),
             copy(IPV4_SOURCE, UDP_SOURCE, 12, source_offset=4, target_offset=1)]
    assert rewritten(steps, UDP4) == [
        ip_frame(("10.0.171.1", V4_PAIR[1]), ports=(0xab0 << 1, 2000), ttl=63)]


def test_a_rewrite_keeps_a_wrong_or_absent_checksum_and_the_rest_of_a_fragment():
    def variants(addresses):
        whole = ip_frame(addresses)
        return [flip(whole, -1), whole[:40] + bytes(2) + whole[42:],
                ip_frame(addresses, fragment=True)[:34] + UDP4[34:]]

    assert rewritten([step(SET, IPV4_SOURCE, 0x01020304)], *variants(V4_PAIR)) == variants(
        ("1.2.3.4", V4_PAIR[1]))


@pytest.mark.parametrize("field, length, frame", [
    (TTL, 8, ip_frame(V6_PAIR)), (0x08, 16, UDP4), (VLAN_ID, 12, UDP4)], ids=["ttl", "tcp", "vlan"])
def test_rewriting_a_field_of_another_protocol_breaks_a_rule(field, length, frame):
    assert rewritten([step(SET, field, 1, length=length)], frame, breaks="absent-field") == [frame]


def test_registers_last_through_the_tables_and_b_reaches_the_cqe():
    outcome = steer(
        rewrite(copy(UDP_DESTINATION, REGISTER_C5, 16), step(SET, REGISTER_C0, 5, 28, 4)),
        rewrite(copy(REGISTER_C0, REGISTER_B, 32), name="out"),
        stage("next", 50, {f.REGISTER_C5: 2000, f.REGISTER_C0: 5 << 28}, rewrite="out"),
        stage("t", 40, to=["next"], rewrite="m"), lead(), arrive(UDP4, ip_frame(ports=(1, 2))))
    assert outcome.values("rx_cq", "data", "metadata") == [(UDP4.hex(), 5 << 28)]


def test_a_tag_is_popped_before_the_rewrite_and_pushed_after_it():
    inner = ip_frame(vlan=6)
    outcome = steer(rewrite(step(SET, VLAN_ID, 9, length=12)),
                    stage("t", 40, also=f.POP, rewrite="m"), lead(),
                    arrive(with_tag(inner, 5, 0x88a8)))
    assert frames(outcome) == [ip_frame(vlan=9)]
    outcome = steer(rewrite(step(SET, VLAN_ID, 9, length=12), kind=TX), lead("direct"),
                    stage("t", 40, kind=TX, to=[], also=f.ALLOW, rewrite="m", vlan=0x88a8e005),
                    lead(kind=TX), leave(inner))
    assert frames(outcome) == [with_tag(ip_frame(vlan=9), 0xe005, 0x88a8)]


def test_later_tables_see_the_frame_without_its_tunnel():
    inner = IP(**V4) / UDP(sport=1, dport=53)
    outcome = steer(stage("next", 50, {f.UDP_PORT: 53}),
                    stage("t", 40, tunnels=True, to=["next"], also=f.DECAP), lead(),
                    arrive(vxlan(inner), ether() / inner))
    assert frames(outcome) == [bytes(ether() / inner)]
    assert outcome.one("counters").rx_no_rule == 1


def test_without_its_capability_a_decap_cannot_lead_to_a_table():
    outcome = f.attempt(stage("next", 50, tunnels=True, also=f.DECAP),
                        stage("t", 40, tunnels=True, to=["next"], also=f.DECAP),
                        nic="cx5,reformat-ends", breaks="unadvertised-capability")
    assert outcome.values("flow", "status") == [0] * 5 + [f.BAD_PARAMETER]


def test_an_encap_fills_in_the_lengths_and_a_source_port_of_0():
    def header(port):
        return ether() / IPv6(**V6) / UDP(sport=port, dport=4789, chksum=0) / VXLAN(vni=5)

    originals = [UDP4, ip_frame(ports=(7, 8))]
    sent = frames(steer(reformat(f.L2_TO_VXLAN, bytes(header(0))), lead("direct"),
                        stage("t", 40, kind=TX, tunnels=True, to=[], also=f.ALLOW, reformat="r"),
                        lead(kind=TX), leave(*originals)))
    ports = [int.from_bytes(frame[54:56], "big") for frame in sent]
    assert sent == [bytes(header(port) / frame) for port, frame in zip(ports, originals)]
    assert len(set(ports)) == 2 and min(ports) >= 0xc000


def test_a_received_frame_is_wrapped_after_its_other_edits():
    header = ether() / IPv6(**V6) / UDP(sport=9, dport=4789, chksum=0) / VXLAN(vni=5)
    outcome = steer(reformat(f.L2_TO_VXLAN, bytes(header)),
                    stage("t", 40, tunnels=True, also=f.POP, reformat="r"), lead(),
                    arrive(with_tag(UDP4, 5, 0x8100)))
    assert frames(outcome) == [bytes(header / UDP4)]


def test_each_segment_of_a_large_send_passes_the_tables_with_its_metadata():
    large = bytes(ether() / IP(**V4) / TCP() / bytes(300))
    outcome = steer(f.counter(), stage("t", 40, {f.REGISTER_A: 77}, TX, to=[], also=f.ALLOW,
                                       counters=["c"]), lead(kind=TX),
                    f"load {large.hex()} patch send {d.SEND_OPCODE} 0x0e",
                    f"patch send {d.SEND_MSS} 100 patch send 192 32 77",
                    "send sq0 54 0 300 ring sq0 step", f.tally())
    assert outcome.values("tally", "packets", "bytes") == [(3, 3 * 154)]


@pytest.mark.parametrize("field, value, hit, miss", [
    ((0x244, 12), 7, Dot1AD(vlan=5) / Dot1Q(vlan=7), Dot1Q(vlan=7)),
    ((0x260, 1), 1, Dot1Q() / Dot1Q(), Dot1Q() / Dot1AD()),
    ((0x262, 1), 1, Dot1Q() / Dot1AD(), Dot1AD() / Dot1Q()),
], ids=["vid", "cvlan", "svlan"])
def test_an_entry_matches_the_second_tag(field, value, hit, miss):
    hit, miss = (bytes(ether() / tags / IP(**V4)) for tags in (hit, miss))
    assert frames(steer(stage("t", 40, {field: value}), lead(), arrive(miss, hit))) == [hit]


def test_vxlan_is_found_on_a_port_while_that_is_added():
    frame = ether() / IP(**V4) / UDP(sport=1, dport=8472) / VXLAN(vni=5) / UDP4
    outcome = steer(stage("t", 40, {f.VXLAN_VNI: 5}), lead(), arrive(frame), f.vxlan_port(8472),
                    arrive(frame), "free p", arrive(frame))
    assert (frames(outcome), outcome.one("counters").rx_no_rule) == ([bytes(frame)], 2)


def test_three_vxlan_ports_can_be_added_on_a_physical_function():
    assert f.refusal(*map(f.vxlan_port, range(1, 5))) == (errno.EREMOTEIO, f.LIMIT)
    assert f.refusal(f.vxlan_port(1), nic="cx5,vf") == (errno.EREMOTEIO, f.BAD_PARAMETER)


@pytest.mark.parametrize("addresses", [V4_PAIR, V6_PAIR])
def test_a_symmetric_hash_is_that_of_the_or_and_the_xor(addresses):
    source, destination = (ipaddress.ip_address(each) for each in addresses)
    ports, size = (1000, 2000), len(source.packed)
    data = ((int(source) | int(destination)).to_bytes(size, "big") +
            (int(source) ^ int(destination)).to_bytes(size, "big") +
            struct.pack(">HH", ports[0] | ports[1], ports[0] ^ ports[1]))
    outcome = attempt(f"patch rss {d.TIR_HASH_IPV6} {int(source.version == 6)}",
                      f"patch rss {d.TIR_HASH_UDP} 1 patch rss 0x200 1 1 modify rss 4", lead("rss"),
                      arrive(ip_frame(addresses, ports=ports),
                             ip_frame(addresses[::-1], ports=ports[::-1])))
    assert outcome.values("rx_cq", "hash") == [toeplitz(MICROSOFT_KEY, data)] * 2

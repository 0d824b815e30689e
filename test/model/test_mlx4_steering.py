# SPDX-License-Identifier: BSD-3-Clause
"""Flow rules, RSS and the CQE's status on an mlx4 adapter."""

import errno
from socket import IPPROTO_ICMP as ICMP
from socket import IPPROTO_TCP as TCP
from socket import IPPROTO_UDP as UDP

import pytest

from model import cx3_script as c
from model.cx3_script import FINISH, MAC, OPEN, OTHER_MAC, POST, START, WHOLE, WQS, run, up
from model.mlx4_frames import (ALL_DEFAULT, HASH_INNER, HASH_IPV4, HASH_IPV6, HASH_TCP, HASH_UDP,
                               IPV4, IPV4_FRAGMENT, IPV4_OPTIONS, IPV6, IPV6_FRAGMENT, IS_TCP,
                               IS_UDP, L3_OK, L4_OK, MC_DEFAULT, MULTICAST, NETDEV_MAC, NONE, OK,
                               SPEC_IPV4, SPEC_IPV4_EXT, SPEC_IPV6, SPEC_TCP, SPEC_UDP, frame,
                               queues_of, tagged)
from support.frames import V6_PAIR, flip
from support.steering import MICROSOFT_VECTORS


@pytest.mark.parametrize("data, status", [
    (bytes.fromhex(c.frame()), 0),
    (frame(), IPV4 | IS_UDP | OK),
    (tagged(5), IPV4 | IS_UDP | OK),
    (frame(protocol=TCP), IPV4 | IS_TCP | OK),
    (frame(protocol=ICMP), IPV4 | L3_OK),
    (frame(options=True), IPV4 | IPV4_OPTIONS | IS_UDP | OK),
    (frame(fragment=True), IPV4 | IPV4_FRAGMENT | L3_OK),
    (flip(frame(), 22), IPV4 | IS_UDP | L4_OK),
    (flip(frame(), -1), IPV4 | IS_UDP | L3_OK),
    (frame(V6_PAIR), IPV6 | IS_UDP | OK),
    (frame(V6_PAIR, TCP), IPV6 | IS_TCP | OK),
    (frame(V6_PAIR, fragment=True), IPV6 | IPV6_FRAGMENT | L3_OK),
], ids=lambda value: hex(value) if isinstance(value, int) else "")
def test_the_cqe_describes_the_frame(data, status):
    outcome = run(f"{START} {POST} inject {data.hex()} {FINISH} peek rx 0")
    assert (outcome.one("rx").data, outcome.one("cqe").status) == (data.hex(), status)


@pytest.mark.parametrize("protocol, other", [(TCP, UDP), (UDP, TCP)])
@pytest.mark.parametrize("addresses, ports, l3_hash, l4_hash", MICROSOFT_VECTORS)
def test_the_toeplitz_hash_picks_the_wq(addresses, ports, l3_hash, l4_hash, protocol, other):
    ipv6 = ":" in addresses[0]
    fields = (HASH_IPV6 if ipv6 else HASH_IPV4) | (HASH_TCP if protocol == TCP else HASH_UDP)
    frames = [frame(addresses, protocol, ports), frame(addresses, other, ports),
              frame(addresses, protocol, ports, fragment=True), frame() if ipv6 else frame(V6_PAIR)]
    script = " ".join(f"inject {each.hex()} step peek rx {i}" for i, each in enumerate(frames))
    outcome = run(f"{WQS} {c.rss(fields)} post w0 4 1024 post w1 4 1024 {script}")
    assert outcome.values("cqe", "hash", "queue") == [
        (value, f"w{value % 2}") for value in (l4_hash, l3_hash, l3_hash, 0)]


@pytest.mark.parametrize("nic, fields, accepted", [
    ("cx3", 0xff, True), ("cx3", 0x01, False), ("cx3", 0x08, False), ("cx3", 0x13, False),
    ("cx3", 0x83, False), ("cx3", HASH_TCP, False), ("cx3", HASH_UDP, False), ("cx3", 0x103, False),
    ("cx3", HASH_INNER | 3, False), ("cx3pro", HASH_INNER | 3, True),
    ("cx3pro,no-vxlan", HASH_INNER | 3, False)])
def test_hash_fields_come_in_pairs(nic, fields, accepted):
    run(f"{WQS} rss q1 {fields}", nic=nic, refused=[] if accepted else [("rss", errno.EOPNOTSUPP)])


def test_each_qp_gets_the_frames_for_its_mac():
    rules = f"flow f0 q0 {MAC} {WHOLE} flow f1 q1 {OTHER_MAC} {WHOLE}"
    frames = frame(), frame(dmac=OTHER_MAC), frame(dmac=MULTICAST), tagged(7)
    assert queues_of(rules, *frames) == ["q0", "q1", "", "q0"]
    assert queues_of(f"{rules} destroy f0", *frames) == ["", "q1", "", ""]


def test_default_rules_get_what_neither_a_rule_nor_the_netdev_takes():
    defaults = (f"set flow_type {ALL_DEFAULT} flow f0 q0 {NONE} {NONE} "
                f"set flow_type {MC_DEFAULT} flow f1 q1 {NONE} {NONE} set flow_type 0")
    frames = [frame(dmac=mac) for mac in (MAC, MULTICAST, NETDEV_MAC, WHOLE)]
    assert queues_of(defaults, *frames) == ["q0", "q1", "", ""]
    assert queues_of(f"{defaults} destroy f1", *frames) == ["q0", "q0", "", ""]
    catch_all = f"set priority 4095 flow f2 q2 {NONE} {NONE}"
    assert queues_of(f"{defaults} {catch_all}", *frames) == ["q2"] * 4


def test_the_lowest_priority_wins_and_equal_rules_copy():
    rules = f"set priority 2 flow f0 q0 {MAC} {WHOLE} set priority 1 flow f1 q1 {MAC} {WHOLE}"
    assert queues_of(rules, frame()) == ["q1"]
    assert queues_of(f"{rules} flow f2 q2 {MAC} {WHOLE} flow f3 q2 {MAC} {WHOLE}", frame()) == [
        "q1 q2"]


def test_a_rule_matches_the_vlan_and_ignores_the_source():
    rule = f"set vlan 7 set vlan_mask 0xfff set source_mask 0xff flow f0 q0 {MAC} {WHOLE}"
    assert queues_of(rule, tagged(7), tagged(0xe007), tagged(8), frame()) == ["q0", "q0", "", ""]


def test_rules_match_addresses_and_ports():
    rules = (f"set ip_spec {SPEC_IPV4} set ip 0x0a000002 set ip_mask 0xffffffff "
             f"set priority 1 flow f0 q0 {MAC} {WHOLE} set priority 0 set l4_port 2000 "
             f"set l4_spec {SPEC_UDP} flow f1 q1 {MAC} {WHOLE} "
             f"set l4_spec {SPEC_TCP} flow f2 q2 {MAC} {WHOLE}")
    assert queues_of(rules, frame(), frame(protocol=TCP), frame(ports=(2000, 1000)),
                     frame(fragment=True), frame(("10.0.0.2", "10.0.0.1")), frame(V6_PAIR)) == [
        "q1", "q2", "q0", "q0", "", ""]


@pytest.mark.parametrize("setup, mask", [
    ("set priority 4096", WHOLE), ("set port 2", WHOLE), ("", "010000000000"),
    ("set vlan_mask 0xff", WHOLE), (f"set ip_spec {SPEC_IPV4} set ip_mask 0xffffff00", WHOLE),
    (f"set ip_spec {SPEC_IPV4} set l4_spec {SPEC_UDP} set priority 1", WHOLE),
    (f"set ip_spec {SPEC_IPV4_EXT}", WHOLE), (f"set ip_spec {SPEC_IPV6}", WHOLE)])
def test_rules_that_are_refused(setup, mask):
    run(f"{OPEN} qp q0 {setup} flow f0 q0 {MAC} {mask}", refused=[("flow", errno.EINVAL)])


FOUR_WQS = (f"{OPEN} set log_range 2 " +
            " ".join(f"wq w{i} state w{i} {c.WQ_READY} post w{i} 16 1024" for i in range(4)))


def rss_rule(slot, first, log_size, mac):
    return (f"table w{first} {log_size} rss q{slot} {HASH_IPV4 | HASH_UDP} {up(f'q{slot}', c.RTR)} "
            f"flow f{slot} q{slot} {mac} {WHOLE}")


def vector_frames(mac):
    """Frames for the published IPv4 vectors, and their hashes."""
    return [(frame(addresses, UDP, ports, dmac=mac).hex(), l4_hash)
            for addresses, ports, _, l4_hash in MICROSOFT_VECTORS if ":" not in addresses[0]]


def inject_all(frames):
    return " ".join(f"inject {data}" for data, _ in frames) + f" {FINISH}"


@pytest.mark.parametrize("first, log_size", [(0, 2), (0, 1), (2, 1), (3, 0)])
def test_tables_share_wqs_and_aligned_parts_of_a_range(first, log_size):
    whole, part = vector_frames(MAC), vector_frames(OTHER_MAC)
    outcome = run(f"{FOUR_WQS} {rss_rule(0, 0, 2, MAC)} {rss_rule(1, first, log_size, OTHER_MAC)} "
                  f"{inject_all(whole)} destroy f0 destroy q0 {inject_all(part)}")
    assert outcome.values("rx", "data", "queue") == (
        [(data, f"w{value % 4}") for data, value in whole] +
        [(data, f"w{first + value % (1 << log_size)}") for data, value in part])


def test_a_table_cannot_repeat_a_wq():
    run(f"{FOUR_WQS} repeat w0", refused=[("table", errno.EINVAL)])


def test_one_wq_of_a_table_stops_and_restarts():
    frames = vector_frames(MAC)
    stopped = frames[0][1] % 4
    outcome = run(f"{FOUR_WQS} {rss_rule(0, 0, 2, MAC)} {inject_all(frames)} "
                  f"state w{stopped} {c.WQ_RESET} {inject_all(frames)} "
                  f"post w{stopped} 8 1024 state w{stopped} {c.WQ_READY} {inject_all(frames)}")
    everything = [(data, f"w{value % 4}") for data, value in frames]
    others = [each for each in everything if each[1] != f"w{stopped}"]
    assert others and outcome.values("rx", "data", "queue") == everything + others + everything


def test_a_rule_to_a_qp_in_reset_drops():
    rules = f"qp q3 set priority 1 flow f0 q0 {MAC} {WHOLE} set priority 0 flow f1 q3 {MAC} {WHOLE}"
    assert queues_of(rules, frame()) == [""]
    assert queues_of(f"{rules} destroy f1", frame()) == ["q0"]

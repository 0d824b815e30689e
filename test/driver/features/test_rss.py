# SPDX-License-Identifier: BSD-3-Clause
"""The hash and the table that spread a port's frames."""

import dataclasses
import errno
import socket

import pytest
from scapy.layers.inet import IP
from scapy.layers.inet6 import IPv6ExtHdrFragment
from scapy.layers.l2 import GRE
from scapy.layers.vxlan import VXLAN

from support import harness, releases
from support.frames import V4, ether
from support.ports import OURS, STOCK, on, ours_on
from support.puppet import MAC, Puppet
from support.steering import (BROADCAST, DEFAULT_KEY, GROUP, MICROSOFT_KEY, RSS_ALL,
                              RSS_DST_IP_ONLY, RSS_DST_PORT_ONLY, RSS_IP, RSS_IPV4,
                              RSS_SRC_IP_ONLY, RSS_SRC_PORT_ONLY, RSS_UDP, SYMMETRIC, Frame,
                              deliver, item, mixture, rss, signed, to_queue)

TOEPLITZ = 1  # RTE_ETH_HASH_FUNCTION_TOEPLITZ

needs_hash_function = pytest.mark.skipif(not releases.HAS_HASH_FUNCTION,
                                         reason="ethdev has no such field yet")


def check_symmetry(app):
    there = mixture()[1:]
    back = [dataclasses.replace(frame, src=frame.dst, dst=frame.src, sport=frame.dport,
                                dport=frame.sport) for frame in there]
    one, other = ([(queue, packet.hash) for queue, packet in deliver(app, frames, 4)]
                  for frames in (there, back))
    assert one == other and len(set(one)) > len(one) / 2


def check_spread(app, queues, table, types, key=DEFAULT_KEY, swapped=False):
    frames = mixture()
    for frame, (queue, packet) in zip(frames, deliver(app, frames, queues)):
        expected = frame.hash(types, key)
        assert queue == table[(expected or 0) % len(table)]
        if expected is not None:
            assert "RSS_HASH" in packet.flags
            assert (socket.ntohl(packet.hash) if swapped else packet.hash) == expected


@pytest.mark.parametrize("frame, by_address, by_port", [
    (Frame(src="66.9.149.187", dst="161.142.100.80", sport=2794, dport=1766),
     0x323e8fc2, 0x51ccc178),
    (Frame(src="3ffe:2501:200:1fff::7", dst="3ffe:2501:200:3::1", sport=2794, dport=1766),
     0x2cc18cd5, 0x40207d3d)])
def test_the_reference_hash_gives_microsofts_vectors(frame, by_address, by_port):
    assert frame.hash(RSS_IP, MICROSOFT_KEY) == by_address
    assert frame.hash(RSS_ALL, MICROSOFT_KEY) == by_port


@on("cx5", "cx3")
@pytest.mark.parametrize("queues", [3, 4])
def test_any_number_of_queues(driver, nic, queues):
    """ConnectX-3 reaches a power of two of them. net_mlx4 leaves the hash big-endian."""
    table = {"cx5": [index % queues for index in range(512)], "cx3": range(queues & 6)}[nic]
    with Puppet(driver, nic) as app:
        app.run(rx_queues=queues, rss_types=RSS_ALL)
        check_spread(app, queues, table, RSS_ALL, swapped=(driver, nic) == (STOCK, "cx3"))


@on("cx5")
def test_the_hash_changes_and_survives_a_restart(driver, nic):
    """net_mlx5 applies it only at the next start."""
    with Puppet(driver, nic) as app:
        app.run(rx_queues=4, rss_types=RSS_IPV4)
        for types, key in [(RSS_ALL, MICROSOFT_KEY), (RSS_UDP, None), (RSS_IP, DEFAULT_KEY)]:
            app.set_rss(types=types, key=key)
            key = key or MICROSOFT_KEY
            assert app.get_rss() == {"types": types, "key": key.hex()}
            if driver is OURS:
                check_spread(app, 4, range(4), types, key)
            app.stop()
            app.start()
            check_spread(app, 4, range(4), types, key)
        assert app.refusal("set_rss", types=RSS_ALL, key=bytes(39)) == errno.EINVAL


@ours_on("cx5")
def test_the_hash_flag_follows_the_types(driver, nic):
    with Puppet(driver, nic) as app:
        app.run(rss_types=RSS_ALL)
        for types in (RSS_UDP, 0, RSS_IPV4):
            app.set_rss(types=types)
            frames = mixture(1)
            assert ["RSS_HASH" in packet.flags for _, packet in deliver(app, frames)] == [
                frame.hash(types) is not None for frame in frames]


@on("cx5")
@pytest.mark.parametrize("sides", [RSS_SRC_IP_ONLY | RSS_DST_PORT_ONLY,
                                   RSS_DST_IP_ONLY | RSS_SRC_PORT_ONLY], ids=["src-ip", "dst-ip"])
def test_a_port_or_a_rule_hashes_only_one_side(driver, nic, sides):
    with Puppet(driver, nic) as app:
        app.run(rx_queues=4, rss_types=signed(RSS_ALL | sides))
        check_spread(app, 4, range(4), RSS_ALL | sides)
        app.flow_create(pattern=[item("ETH")], actions=[rss([2, 3], types=RSS_ALL | sides)])
        check_spread(app, 4, [2, 3], RSS_ALL | sides)


# net_mlx5 has had this function since DPDK 23.11.
@on("cx5", drivers=[STOCK] * releases.STOCK_HASHES_SYMMETRICALLY + [OURS])
def test_a_symmetric_hash_is_the_same_for_both_directions(driver, nic):
    with Puppet(driver, nic) as app:
        app.run(rx_queues=4)
        app.flow_create(pattern=[item("ETH")],
                        actions=[rss(range(4), types=RSS_ALL, function=SYMMETRIC)])
        check_symmetry(app)


def fragments_of(frame):
    """The first and a later fragment, each with what looks like the frame's ports."""
    whole = frame.ip()
    for offset in (0, 100):
        head = whole.copy()
        head.remove_payload()
        if frame.version == 4:
            head.flags, head.frag = "MF", offset
        else:
            head.nh = 44
            head /= IPv6ExtHdrFragment(nh=frame.protocol, m=1, offset=offset)
        yield ether() / head / bytes(whole.payload)


def check_fragments(app, queues, types):
    """A fragment is hashed like a packet without ports, so all of a datagram share a queue."""
    cases = [(dataclasses.replace(frame, l4=None).hash(types), fragment)
             for frame in mixture(2) if frame.src and frame.l4 for fragment in fragments_of(frame)]
    arrivals = deliver(app, [fragment for _, fragment in cases], 4)
    assert [(queue, packet.hash if "RSS_HASH" in packet.flags else None)
            for queue, packet in arrivals] == [
        (queues[(hashed or 0) % len(queues)], hashed) for hashed, _ in cases]


@ours_on("cx5", "cx3", "cx7,typed-fragments")
@pytest.mark.parametrize("types", [RSS_UDP, RSS_ALL & ~RSS_IP, RSS_ALL])
def test_fragments_are_hashed_only_by_the_ip_types(driver, nic, types):
    with Puppet(driver, nic) as app:
        app.run(rx_queues=4, rss_types=types)
        check_fragments(app, range(4), app.get_rss()["types"])


@pytest.mark.parametrize("types", [RSS_ALL & ~RSS_IP, RSS_ALL])
@pytest.mark.parametrize("patterns", [
    [[item("ETH")]],
    [[item(ip), item(l4)] for ip in ("IPV4", "IPV6") for l4 in ("TCP", "UDP")]])
def test_a_rule_keeps_its_fragments_and_hashes_them_alike(types, patterns):
    with Puppet(OURS, "cx5") as app:
        app.run(rx_queues=4)
        for pattern in patterns:
            app.flow_create(pattern=pattern, actions=[rss([2, 3], types=types)])
        check_fragments(app, [2, 3], types)


@on("cx5")
def test_the_table_changes_live_and_survives_a_restart(driver, nic):
    with Puppet(driver, nic) as app:
        app.run(rx_queues=4, rss_types=RSS_ALL)
        assert app.get_reta() == [0, 1, 2, 3]
        for table in ([3, 3, 0, 1], [index * index % 7 % 4 for index in range(128)]):
            app.set_reta(table=table)
            assert app.get_reta() == table
            check_spread(app, 4, table, RSS_ALL)
        app.set_reta(table=[None, 3] * 64)
        table[1::2] = [3] * 64
        app.stop()
        app.start()
        assert app.get_reta() == table
        check_spread(app, 4, table, RSS_ALL)


@ours_on("cx5")
def test_a_bad_table_changes_nothing_and_configuring_resets_it(driver, nic):
    with Puppet(driver, nic) as app:
        app.run(rx_queues=2, rss_types=RSS_ALL)
        app.set_reta(table=[1, 0])
        for table in ([0] * 3, [0] * 1024, [0, 2]):
            assert app.refusal("set_reta", table=table) == errno.EINVAL
        check_spread(app, 2, [1, 0], RSS_ALL)
        app.stop()
        app.run(rx_queues=2, rss_types=RSS_ALL)
        check_spread(app, 2, [0, 1], RSS_ALL)


@on("cx3")
def test_connectx3_has_a_fixed_hash_and_table(driver, nic):
    with Puppet(driver, nic) as app:
        app.run(rx_queues=2, rss_types=RSS_ALL)
        assert app.refusal("set_rss", types=RSS_IP) == errno.ENOTSUP
        assert app.refusal("set_reta", table=[1, 0]) == errno.ENOTSUP


def test_a_started_member_of_a_group_keeps_its_types():
    with Puppet(OURS, "cx5", devices=harness.mlxring_members(2)) as app:
        for port in (0, 1):
            app.run(port=port, rss_types=RSS_IP, rx={"share_group": 1})
        assert app.refusal("set_rss", types=RSS_ALL) == errno.EBUSY
        app.set_rss(types=RSS_IP, key=MICROSOFT_KEY)
        check_spread(app, 1, [0], RSS_IP, MICROSOFT_KEY)
        for port in (0, 1):
            app.stop(port=port)
            app.set_rss(port=port, types=RSS_ALL)
        for port in (0, 1):
            app.start(port=port)
        check_spread(app, 1, [0], RSS_ALL, MICROSOFT_KEY)


def in_vxlan(frame, vni=7):
    outer = Frame(dport=4789).ip()
    outer["UDP"].remove_payload()
    return ether() / outer / VXLAN(flags=8, vni=vni) / bytes(frame)


def in_gre(frame):
    outer = Frame(l4=None).ip()
    outer.remove_payload()
    outer.proto = 47
    return ether() / outer / GRE() / frame.ip()


@on("cx5")
@pytest.mark.parametrize("wrap, tunnel", [
    (in_vxlan, [item("UDP"), item("VXLAN", vni=7)]), (in_gre, [item("GRE")])], ids=["vxlan", "gre"])
def test_level_2_hashes_the_inner_headers(driver, nic, wrap, tunnel):
    frames = mixture()[1:]
    with Puppet(driver, nic) as app:
        app.run(rx_queues=5)
        app.flow_create(pattern=[item("ETH"), item("IPV4"), *tunnel],
                        actions=[rss([1, 2, 3, 4], level=2, types=RSS_ALL)])
        arrivals = deliver(app, [*map(wrap, frames), in_vxlan(Frame(), vni=8), Frame()], 5)
        assert [(queue, packet.hash) for queue, packet in arrivals[:-2]] == [
            (1 + frame.hash(RSS_ALL) % 4, frame.hash(RSS_ALL)) for frame in frames]
        if driver is OURS:
            assert [queue for queue, _ in arrivals[-2:]] == [0, 0]


@on("cx5")
def test_a_tunnel_rule_reports_inner_types_and_checksums(driver, nic):
    inner = bytes(Frame(l4="tcp"))
    good, bad = in_vxlan(inner), in_vxlan(inner[:-1] + b"\1")
    with Puppet(driver, nic) as app:
        app.run(rx_queues=2, rx_offloads=["IPV4_CKSUM", "UDP_CKSUM", "TCP_CKSUM"])
        app.flow_create(pattern=[item("ETH"), item("IPV4"), item("UDP"), item("VXLAN")],
                        actions=[to_queue(1)])
        arrivals = deliver(app, [good, bad], 2)
        assert [queue for queue, _ in arrivals] == [1, 1]
        assert ["L4_CKSUM_GOOD" in packet.flags for _, packet in arrivals] == [True, False]
        for _, packet in arrivals:
            assert packet.type >= {"INNER_L3_IPV4_EXT_UNKNOWN", "INNER_L4_TCP"}


@ours_on("cx5")
def test_ip_in_ip_is_matched_and_hashed_by_its_inner_headers(driver, nic):
    """net_mlx5 refuses every such pattern. The witness is mlx5e, in test/kernel."""
    inner = [frame for frame in mixture(2) if frame.src and frame.l4 == "udp"]
    with Puppet(driver, nic) as app:
        app.run(rx_queues=3)
        for version in ("IPV4", "IPV6"):
            app.flow_create(pattern=[item("ETH"), item("IPV4"), item(version), item("UDP")],
                            actions=[rss([1, 2], types=RSS_ALL, level=2)])
        *arrivals, (other, _) = deliver(
            app, [ether() / IP(**V4) / frame.ip() for frame in [*inner, Frame(l4="tcp")]], 3)
        assert other == 0
        for frame, (queue, packet) in zip(inner, arrivals):
            assert (queue, packet.hash) == (1 + frame.hash(RSS_ALL) % 2, frame.hash(RSS_ALL))
            assert "INNER_L4_UDP" in packet.type


def check_hashes(app, mac):
    frames = [dataclasses.replace(frame, mac=mac) for frame in mixture(1)]
    assert [packet.hash if "RSS_HASH" in packet.flags else None
            for _, packet in deliver(app, frames, 4)] == [frame.hash(RSS_ALL) for frame in frames]


@pytest.mark.parametrize("items", [[], [item("IPV4")]])
def test_a_rule_for_one_group_leaves_other_multicast_its_hash(items):
    """Linux searches the masks of multicast rules in the order of their places in one table."""
    with Puppet(OURS, "cx5") as app:
        app.prepare(rx_queues=4, rss_types=RSS_ALL)
        app.flow_create(pattern=[item("ETH", dst=GROUP), *items], actions=[to_queue(1)])
        app.start()
        check_hashes(app, BROADCAST)


@pytest.mark.parametrize("nth", [1, 3, 4, 6, 7, 8, 9])
def test_multicast_keeps_its_hash_when_a_failed_call_puts_a_filter_back(nth):
    """The neighbour's rule leaves a free place before the filter's own. The commands that are
    left out destroy matchers, which the call does without."""
    with Puppet(OURS, "cx5", devices=harness.mlxring_members(2)) as app:
        app.run(rx_queues=4, rss_types=RSS_ALL)
        app.flow_isolate(port=1)
        app.run(port=1)
        flow = app.flow_create(port=1, pattern=[item("ETH", dst=GROUP, src=MAC)],
                               actions=[to_queue(0)])
        app.all_multicast()
        app.flow_destroy(port=1, flow=flow)
        app.fault(spec=f"command,only=destroy,errno=EBUSY,at={nth}")
        app.refusal("all_multicast", on=False)
        check_hashes(app, GROUP)


@needs_hash_function
def test_the_ports_hash_function_is_configured_changed_and_kept():
    with Puppet(OURS, "cx5") as app:
        app.configure(rx_queues=4, tx_queues=0, rss_types=RSS_ALL)
        app.configure_hash_function(function=SYMMETRIC)
        for queue in range(4):
            app.rx_setup(queue=queue)
        app.start()
        check_symmetry(app)
        app.set_hash_function(types=RSS_ALL, function=TOEPLITZ)
        assert app.hash_function() == TOEPLITZ
        check_spread(app, 4, range(4), RSS_ALL)
        app.set_hash_function(types=RSS_ALL, function=SYMMETRIC)
        check_symmetry(app)
        app.set_rss(types=RSS_ALL, key=MICROSOFT_KEY)
        app.stop()
        app.start()
        assert app.hash_function() == SYMMETRIC
        check_symmetry(app)
        app.stop()
        app.run(rx_queues=4, rss_types=RSS_ALL)
        check_spread(app, 4, range(4), RSS_ALL)


@needs_hash_function
def test_a_symmetric_hash_needs_mlx5_and_both_sides():
    one_side = signed(RSS_ALL | RSS_SRC_IP_ONLY)
    with Puppet(OURS, "cx5", "cx3") as app:
        app.configure(port=1, rss_types=RSS_ALL)
        app.configure_hash_function(port=1, function=TOEPLITZ)
        assert app.refusal("configure_hash_function", port=1, function=SYMMETRIC) == errno.EINVAL
        app.run(rx_queues=4, rss_types=RSS_ALL)
        assert app.refusal("set_hash_function", types=one_side, function=SYMMETRIC) == errno.EINVAL
        assert "a symmetric hash needs both" in app.log and app.hash_function() == TOEPLITZ
        check_spread(app, 4, range(4), RSS_ALL)

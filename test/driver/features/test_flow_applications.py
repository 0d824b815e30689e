# SPDX-License-Identifier: BSD-3-Clause
"""The ports and rules that Retina, Suricata and VPP make, call for call, on both drivers.

The shapes are those of Retina's core/src/filter/hardware, Suricata's src/util-dpdk-rss.c and the
drop filter of its src/util-dpdk-rte-flow.c, and VPP's src/plugins/dpdk/device/flow.c.
"""

import struct

import pytest
from scapy.layers.inet import IP

from support import harness
from support.actions import COUNT, jump
from support.frames import V4, V6, ether
from support.ports import OURS, STOCK, on
from support.puppet import Puppet
from support.steering import (BROADCAST, DEFAULT_KEY, DROP, GROUP, ITEMS, OTHER, RSS_ALL, RSS_IP,
                              RSS_L4, Frame, deliver, item, mark, mixture, queues_of, rss, to_queue,
                              toeplitz)

ETH, IPV4, IPV6 = item("ETH"), item("IPV4"), item("IPV6")
TOEPLITZ = 1  # RTE_ETH_HASH_FUNCTION_TOEPLITZ
REPEATING_KEY = bytes.fromhex("6d5a") * 20  # which makes Toeplitz symmetric
# RTE_ETH_RSS_IP | RTE_ETH_RSS_TCP | RTE_ETH_RSS_UDP
RSS_EVERY_KIND = RSS_ALL | sum(1 << bit for bit in (3, 7, 9, 13, 15, 16, 17))
RSS_ESP = 1 << 27
RETA_SIZE = 512


def install(app, pattern, actions, **attributes):
    """All three programs validate a rule first, and give up if either call fails."""
    app.flow_validate(pattern=pattern, actions=actions, **attributes)
    return app.flow_create(pattern=pattern, actions=actions, **attributes)


def blank(kind):
    """An item whose spec and mask are there, and all zeros."""
    return {"type": kind, "spec": bytes(ITEMS[kind][0]), "mask": bytes(ITEMS[kind][0])}


# For the filter "tcp.port = 443 or (ipv4.src_addr in 10.1.0.0/16 and udp) or ipv6.hop_limit = 1"
RETINA_PATTERNS = [
    *([blank(version), item("TCP", **{side: 443})]
      for version in ("IPV4", "IPV6") for side in ("sport", "dport")),
    [item("IPV4", src=("10.1.0.0", "255.255.0.0")), blank("UDP")],
    [item("IPV6", ttl=1)],
]
RETINA_WANTS = [
    *(Frame(**addresses, mac=mac, l4="tcp", sport=sport, dport=dport) for addresses in (V4, V6)
      for mac, sport, dport in [(OTHER, 443, 1001), (OTHER, 1002, 443), (GROUP, 443, 443)]),
    *(Frame(src=f"10.1.0.{index}") for index in range(8)),
    *(Frame(**V6, ttl=1, l4=l4) for l4 in ("tcp", "udp", None)),
]


@on("cx5", "cx4lx")
@pytest.mark.parametrize("sinks", [0, 1], ids=["plain", "sink"])
def test_retina_spreads_what_it_wants_and_sends_the_rest_to_an_empty_group(driver, nic, sinks):
    """Its rules list the start of its RSS table, so beside a sink they name one queue twice."""
    queues = sinks + 2
    table = [sinks + index % 2 for index in range(RETA_SIZE)]
    spread = (table[:queues] * RETA_SIZE)[:RETA_SIZE]
    others = [*mixture(1), Frame(mac=BROADCAST), Frame(mac=OTHER), Frame(src="10.1.0.1", l4="tcp")]
    with Puppet(driver, nic) as app:
        # It has no Tx queue, and without one the net_mlx5 of DPDK 26.07 cannot start.
        app.prepare(rx_queues=queues, tx_queues=int(driver is STOCK), rss_types=RSS_EVERY_KIND,
                    rss_key=REPEATING_KEY, rx_offloads=["VLAN_STRIP"])
        app.promiscuous()
        app.start()
        app.set_reta(table=table)
        # It asks for the key's length without room for the key, and passes the answer on.
        own = app.get_rss(without_key=True)
        action = rss(table[:queues], function=TOEPLITZ, types=own["types"], key=REPEATING_KEY,
                     key_len=own["key_len"])
        for pattern in RETINA_PATTERNS:
            install(app, [ETH, *pattern], [action])
        if driver is OURS:  # net_mlx5's groups need software steering, which the model lacks.
            install(app, [ETH], [jump(1)], priority=3)
            assert queues_of(app, others, queues) == [None] * len(others)
        hashes = [frame.hash(RSS_ALL, REPEATING_KEY) for frame in RETINA_WANTS]
        assert [(queue, packet.hash) for queue, packet in deliver(app, RETINA_WANTS, queues)] == [
            (spread[value % RETA_SIZE], value) for value in hashes]
        app.flow_flush()
        assert None not in queues_of(app, others, queues)


@on("cx5", "cx4lx")
def test_suricata_spreads_by_addresses_and_counts_what_it_drops(driver, nic):
    """Its drop rules have the priority of its RSS rule, and win because they name a protocol."""
    count = {**COUNT, "conf": struct.pack("I", 128)}
    unwanted = [([IPV4, item("UDP", dport=53)], [Frame(dport=53), Frame(mac=GROUP, dport=53)]),
                ([item("IPV6", src=("fd09::", "ffff::")), item("TCP")],
                 [Frame(src=f"fd09::{index}", dst="fd00::2", l4="tcp") for index in range(3)])]
    wanted = [*mixture(2), Frame(mac=OTHER), Frame(mac=GROUP)]
    with Puppet(driver, nic) as app:
        app.prepare(rx_queues=3, tx_queues=3, rss_types=RSS_IP, rss_key=REPEATING_KEY)
        app.promiscuous()
        app.start()
        app.flow_create(pattern=[ETH], actions=[
            rss(range(3), function=TOEPLITZ, types=RSS_IP, key=REPEATING_KEY)])
        flows = [install(app, [ETH, *pattern], [count, DROP]) for pattern, _ in unwanted]
        for _, frames in unwanted:
            assert queues_of(app, frames, 3) == [None] * len(frames)
        assert queues_of(app, wanted, 3) == [
            (frame.hash(RSS_IP, REPEATING_KEY) or 0) % RETA_SIZE % 3 for frame in wanted]
        totals = [[len(frames), sum(len(bytes(frame)) for frame in frames)]
                  for _, frames in unwanted]
        # net_mlx5 reads its counters only once a second.
        harness.wait_for(lambda: [app.flow_count(flow=flow, once=True) for flow in flows] == totals,
                         "the counts", pause=0.1)


def esp(spi):
    return ether() / IP(**V4, proto=50) / struct.pack(">I28x", spi)


def vpp_ipv4(protocol):
    """Its IP items give the protocol too, and leave the mask of any unused field at 0."""
    return item("IPV4", src=("10.0.0.0", "255.255.255.0"), proto=protocol)


# By VPP's name for the type of flow: its pattern, a frame that it takes, and one that it does not.
VPP_FLOWS = {
    "ethernet": ([item("ETH", dst=OTHER, ether_type=0x88b5)], Frame(mac=OTHER, src=None),
                 Frame(src=None)),
    "ip4": ([ETH, vpp_ipv4(253)], Frame(l4=None), Frame(l4=None, src="10.0.1.1")),
    "ip6": ([ETH, item("IPV6", dst="fd00::9")], Frame(src="fd00::1", dst="fd00::9"), Frame(**V6)),
    "ip4-n-tuple": ([ETH, vpp_ipv4(17), item("UDP", dport=1)], Frame(dport=1), Frame(dport=2)),
    "ip6-n-tuple": ([ETH, item("IPV6", proto=6), item("TCP")], Frame(**V6, l4="tcp"),
                    Frame(**V6, l4=None)),
    "ip4-ipsec-esp": ([ETH, vpp_ipv4(50), item("ESP", spi=7)], esp(7), esp(8)),
}


@on("cx5")
def test_vpp_redirects_marks_and_drops(driver, nic):
    """The fate comes before the mark, and marks count from 1."""
    patterns, hits, misses = zip(*VPP_FLOWS.values())
    with Puppet(driver, nic) as app:
        app.run(rx_queues=2)
        handles = [install(app, pattern, [to_queue(1), mark(number)])
                   for number, pattern in enumerate(patterns, 1)]
        assert [(queue, "FDIR_ID" in packet.flags and packet.mark)
                for queue, packet in deliver(app, hits + misses, 2)] == [
            *((1, number + 1) for number in range(len(hits))), *[(0, False)] * len(misses)]
        for handle, pattern in zip(handles, patterns):
            app.flow_destroy(flow=handle)
            install(app, pattern, [DROP])
        assert queues_of(app, hits + misses, 2) == [None] * len(hits) + [0] * len(misses)


@on("cx5")
def test_vpp_spreads_a_flow_over_a_range_of_queues(driver, nic):
    """It gives no key, and only the types that the user has named."""
    types, frames = RSS_L4[4, "udp"], [Frame(sport=port) for port in range(1, 9)]
    with Puppet(driver, nic) as app:
        app.run(rx_queues=4)
        install(app, [ETH, vpp_ipv4(17), item("UDP")], [rss([2, 3], types=types), mark(1)])
        assert [(queue, packet.mark) for queue, packet in deliver(app, frames, 4)] == [
            (2 + frame.hash(types) % 2, 1) for frame in frames]


@on("cx5")
def test_vpp_spreads_esp_by_its_spi(driver, nic):
    """For the type ESP it adds an empty esp item to the pattern."""
    with Puppet(driver, nic) as app:
        app.run(rx_queues=2)
        install(app, [ETH, IPV4, item("ESP")], [rss([0, 1], types=RSS_ESP)])
        assert [packet.hash for _, packet in deliver(app, [esp(1), esp(2)], 2)] == [
            toeplitz(DEFAULT_KEY, struct.pack(">I", spi)) for spi in (1, 2)]


@on("cx5,flex=3")
def test_vpp_has_flows_that_neither_driver_takes(driver, nic):
    """A mark alone comes with passthru, VXLAN is a raw item, and GTP-U is not the item gtp."""
    over_udp = [ETH, vpp_ipv4(17), item("UDP")]
    with Puppet(driver, nic) as app:
        app.run(rx_queues=2)
        for pattern, actions in [
            (over_udp, [{"type": "PASSTHRU"}, mark(1)]),
            *(([*over_udp, item(kind)], [to_queue(1)]) for kind in ("RAW", "GTPU", "GTPC")),
            *(([ETH, vpp_ipv4(protocol), item(kind)], [to_queue(1)])
              for protocol, kind in [(51, "AH"), (115, "L2TPV3OIP"), (4, "IPV4"), (41, "IPV6")]),
        ]:
            app.refusal("flow_validate", pattern=pattern, actions=actions)
            assert app.flow_error()["message"]

# SPDX-License-Identifier: BSD-3-Clause
"""rte_flow: what rules do, how long they last, and what is refused."""

import errno

import pytest

from support.actions import COUNT, LOWEST, age, jump, mark_is
from support.frames import PEER
from support.ports import OURS, on, ours_on
from support.puppet import MAC, Puppet
from support.steering import (BROADCAST, DROP, FLAG, GROUP, MICROSOFT_KEY, OTHER, RSS_ALL, RSS_IP,
                              RSS_SRC_IP_ONLY, RSS_UDP, SYMMETRIC, Frame, deliver, item, mark,
                              mixture, queues_of, rss, to_queue, udp_to)
from support.testpmd import Testpmd

# enum rte_flow_error_type
HANDLE, GROUP_ATTR, PRIORITY, INGRESS, EGRESS, TRANSFER, ITEM, ACTION = 2, 3, 4, 5, 6, 7, 13, 16
TO_1, TO_2, TO_3 = (Frame(dport=port) for port in (1, 2, 3))
OWN = item("ETH", dst=MAC)


@on("cx5", "cx3")
def test_queue_drop_priority_destroy_and_flush(driver, nic):
    frames = [TO_1, TO_2, TO_3, Frame(l4="tcp", dport=1)]
    with Puppet(driver, nic) as app:
        app.run(rx_queues=4, rss_types=RSS_ALL)
        app.promiscuous()
        before = queues_of(app, frames, 4)
        app.flow_create(priority=2, pattern=[OWN, item("IPV4")], actions=[to_queue(3)])
        first = app.flow_create(pattern=udp_to(1), actions=[to_queue(1)])
        app.flow_create(pattern=udp_to(2), actions=[DROP])
        app.flow_validate(pattern=udp_to(3), actions=[DROP])
        app.flow_create(priority=3, pattern=[OWN, item("IPV4"), item("UDP")], actions=[DROP])
        app.flow_create(priority=1, pattern=[OWN, item("IPV4"), item("TCP", dport=1)],
                        actions=[to_queue(2)])
        assert queues_of(app, frames, 4) == [1, None, 3, 2]
        app.flow_destroy(flow=first)
        assert queues_of(app, frames, 4) == [3, None, 3, 2]
        app.flow_flush()
        assert queues_of(app, frames, 4) == before


@on("cx5", "cx3")
def test_a_rule_has_its_own_hash(driver, nic):
    frames = mixture()
    with Puppet(driver, nic) as app:
        app.run(rx_queues=4)
        app.flow_create(pattern=[OWN], actions=[rss([2, 3], types=RSS_IP | RSS_UDP,
                                                    key=MICROSOFT_KEY)])
        assert queues_of(app, frames, 4) == [
            2 + (frame.hash(RSS_IP | RSS_UDP, MICROSOFT_KEY) or 0) % 2 for frame in frames]


@on("cx5")
def test_marks_and_flags(driver, nic):
    with Puppet(driver, nic) as app:
        app.run()
        for port, tag in enumerate([mark(0), mark(0x123456), FLAG], 1):
            app.flow_create(pattern=udp_to(port), actions=[tag, to_queue(0)])
        packets = [packet for _, packet in deliver(app, [TO_1, TO_2, TO_3, Frame()])]
        assert [packet.flags & {"FDIR", "FDIR_ID"} for packet in packets] == [
            {"FDIR", "FDIR_ID"}, {"FDIR", "FDIR_ID"}, {"FDIR"}, set()]
        assert [packet.mark for packet in packets[:2]] == [0, 0x123456]


@on("cx5")
def test_the_fields_beyond_addresses_and_ports(driver, nic):
    v6 = {"src": "fd00::1", "dst": "fd00::2"}
    cases = [
        ([item("ETH", ether_type=0x88b5)], Frame(src=None), Frame(src=None, vlan=3)),
        ([item("ETH"), item("VLAN", inner_type=0x88b5)], Frame(src=None, vlan=3), Frame(vlan=3)),
        ([item("ETH", has_vlan=(1, 1))], Frame(vlan=3), Frame()),
        ([item("ETH", src=PEER), item("IPV4", ttl=3)], Frame(ttl=3), Frame()),
        ([item("ETH"), item("IPV4", tos=(0x29, 0xfd))], Frame(tos=0x2b), Frame(tos=0x2a)),
        ([item("ETH"), item("IPV6", vtc_flow=(0x29 << 20, 0xff << 20))], Frame(tos=0x29, **v6),
         Frame(tos=0x28, **v6)),
        ([item("ETH"), item("IPV6", proto=253)], Frame(l4=None, **v6), Frame(l4=None)),
        ([item("ETH"), item("IPV4"), item("TCP", flags=(2, 0x12))], Frame(l4="tcp"), Frame()),
    ]
    with Puppet(driver, nic) as app:
        app.run(rx_queues=2)
        app.flow_create(priority=1, pattern=[item("ETH")], actions=[to_queue(0)])
        for pattern, hit, miss in cases:
            flow = app.flow_create(pattern=pattern, actions=[to_queue(1)])
            assert queues_of(app, [hit, miss], 2) == [1, 0], pattern
            app.flow_destroy(flow=flow)


@on("cx5", "cx3")
def test_an_isolated_port_gets_only_what_rules_give_it(driver, nic):
    frames = [TO_1, TO_2, Frame(mac=BROADCAST), Frame(mac=GROUP)]
    with Puppet(driver, nic) as app:
        app.flow_isolate()
        app.run(rx_queues=2)
        assert queues_of(app, frames, 2) == [None] * 4
        app.flow_create(pattern=udp_to(1), actions=[to_queue(1)])
        app.flow_create(pattern=[item("ETH", dst=GROUP)], actions=[to_queue(0)])
        assert queues_of(app, frames, 2) == [1, None, None, 0]
        if driver is OURS:
            app.flow_isolate(on=False)
            assert queues_of(app, frames, 2) == [1, 0, 0, 0]


@ours_on("cx5", "cx3")
def test_rules_outlast_a_stop_and_wait_for_their_queues(driver, nic):
    with Puppet(driver, nic) as app:
        assert "FLOW_RULE_KEEP" in app.info()["capabilities"]
        assert app.refusal("flow_create", pattern=udp_to(2), actions=[DROP]) == errno.ENOTSUP
        app.prepare(rx_queues=3)
        flow = app.flow_create(pattern=udp_to(1), actions=[to_queue(2)])
        app.flow_create(pattern=udp_to(2), actions=[DROP])
        for queues in (3, 4):
            app.run(rx_queues=queues)
            assert queues_of(app, [TO_1, TO_2, TO_3], queues) == [2, None, 0]
            app.stop()
        for queues, queue in ((2, 0), (3, 2), (2, 0)):
            app.run(rx_queues=queues)
            assert queues_of(app, [TO_1, TO_2, TO_3], queues) == [queue, None, 0]
            app.stop()
        assert "suspended while the port has no Rx queue 2" in app.log
        app.flow_destroy(flow=flow)
        assert app.refusal("flow_destroy", flow=flow) == errno.ENOENT
        assert app.flow_error()["type"] == HANDLE
        app.run(rx_queues=2)
        assert queues_of(app, [TO_1, TO_2, TO_3], 2) == [0, None, 0]
        app.stop()
        app.remove()
        assert app.model_objects() == 0


@ours_on("cx5", "cx3")
def test_rules_share_a_target_until_the_last_goes(driver, nic):
    with Puppet(driver, nic) as app:
        app.run(rx_queues=2)
        counts, flows = [app.model_objects()], []
        for port in (1, 2, 3):
            flows.append(app.flow_create(pattern=udp_to(port), actions=[to_queue(1)]))
            counts.append(app.model_objects())
        assert counts[1] - counts[0] > counts[2] - counts[1] == counts[3] - counts[2]
        app.flow_destroy(flow=flows[0])
        assert queues_of(app, [TO_1, TO_2], 2) == [0, 1]
        app.flow_flush()
        assert app.model_objects() == counts[0]


def test_rules_on_a_connectx3_srq():
    with Puppet(OURS, "cx3", devargs="srq=list") as app:
        app.run()
        app.flow_create(pattern=udp_to(1), actions=[DROP])
        app.flow_create(pattern=[item("ETH", dst=OTHER)], actions=[to_queue(0)])
        assert queues_of(app, [TO_1, TO_2, Frame(mac=OTHER)]) == [None, 0, 0]


@ours_on("cx3")
def test_rules_that_the_kernel_would_merge_or_misorder_are_refused(driver, nic):
    group = {"pattern": [item("ETH", dst=GROUP)], "actions": [to_queue(1)]}
    with Puppet(driver, nic) as app:
        app.run(rx_queues=2)
        app.flow_create(pattern=udp_to(1), actions=[to_queue(1)])
        assert app.refusal("flow_create", pattern=udp_to(1), actions=[DROP]) == errno.EEXIST
        app.set_multicast(macs=[GROUP])
        assert app.refusal("flow_validate", **group) == errno.EEXIST
        assert "isolate the port" in app.flow_error()["message"]
        app.set_multicast(macs=[])
        app.flow_create(**group)
        assert app.refusal("flow_create", priority=1, **group) == errno.EEXIST
        assert app.refusal("set_multicast", macs=["01:00:5e:00:00:01", GROUP]) == errno.EEXIST
        frames = [TO_1, TO_2, *(Frame(mac=mac) for mac in (GROUP, OTHER, "01:00:5e:00:00:01"))]
        assert queues_of(app, frames, 2) == [1, 0, 1, None, None]


@ours_on("cx5", "cx3", "cx3,sriov")
@pytest.mark.parametrize("mode", ["promiscuous", "all_multicast"])
def test_a_rule_for_a_group_beats_a_mode(driver, nic, mode):
    """The kernel's interface has joined the group too."""
    rule = {"pattern": [item("ETH", dst=GROUP)], "actions": [to_queue(1)]}
    frames = [Frame(mac=GROUP), Frame(mac="01:00:5e:00:00:08")]
    with Puppet(driver, nic) as app:
        app.shell(command=f"ip maddress add {GROUP} dev sim0")
        app.run(rx_queues=2)
        flow = app.flow_create(**rule)
        app.call(mode)
        assert queues_of(app, frames, 2) == [1, 0]
        app.flow_destroy(flow=flow)
        assert queues_of(app, frames, 2) == [0, 0]
        app.flow_create(**rule)
        assert queues_of(app, frames, 2) == [1, 0]


@ours_on("cx5", "cx3")
def test_a_rule_for_all_frames_gets_those_of_the_kernels_interface(driver, nic):
    frames = [Frame(mac=mac) for mac in (MAC, OTHER, BROADCAST, GROUP, "01:00:5e:00:00:01")]
    with Puppet(driver, nic) as app:
        app.flow_isolate()
        app.run(rx_queues=2)
        objects = app.model_objects()
        app.flow_create(pattern=[item("ETH")], actions=[to_queue(1)])
        assert queues_of(app, frames, 2) == [1] * 5
        app.flow_flush()
        app.flow_create(pattern=[item("ETH", dst=("01:00:00:00:00:00",) * 2)],
                        actions=[to_queue(1)])
        app.stop()
        app.start()
        assert queues_of(app, frames, 2) == [None, None, 1, 1, 1]
        app.flow_flush()
        assert queues_of(app, frames, 2) == [None] * 5
        assert app.model_objects() == objects


@on("cx5", "cx3", "cx3,vf")
def test_a_rule_takes_a_whole_vlan(driver, nic):
    frames = [Frame(vlan=7), Frame(mac=OTHER, vlan=7), Frame(vlan=8), Frame()]
    with Puppet(driver, nic) as app:
        app.flow_isolate()
        app.run(rx_queues=2)
        app.flow_create(pattern=[item("ETH"), item("VLAN", tci=(7, 0xfff))], actions=[to_queue(1)])
        assert queues_of(app, frames, 2) == [1, 1, None, None]


@ours_on("cx5", "cx3")
def test_a_last_of_0_or_of_the_spec_is_no_range(driver, nic):
    ports = {**item("UDP", sport=1000, dport=1), "last": item("UDP", sport=1000)["spec"]}
    with Puppet(driver, nic) as app:
        app.run(rx_queues=2)
        app.flow_create(pattern=[{**OWN, "last": bytes(20)}, item("IPV4"), ports],
                        actions=[to_queue(1)])
        assert queues_of(app, [TO_1, TO_2, Frame(sport=999, dport=1)], 2) == [1, 0, 0]


@ours_on("cx5", "cx3")
def test_a_key_length_without_a_key_means_the_default_key(driver, nic):
    frames = mixture()
    with Puppet(driver, nic) as app:
        app.run(rx_queues=4)
        app.flow_create(pattern=[OWN], actions=[rss([2, 3], types=RSS_IP, key_len=40)])
        assert queues_of(app, frames, 4) == [2 + (frame.hash(RSS_IP) or 0) % 2 for frame in frames]


def test_vxlan_offload_mode_refuses_a_priority_that_the_kernel_would_cut():
    with Puppet(OURS, "cx3pro") as app:
        app.run()
        assert app.refusal("flow_create", priority=255, pattern=[OWN],
                           actions=[DROP]) == errno.ENOTSUP
        app.flow_create(priority=255, pattern=[OWN, item("IPV4")], actions=[to_queue(0)])
        app.flow_create(priority=254, pattern=[OWN], actions=[DROP])
        assert queues_of(app, [TO_1]) == [None]


def test_a_part_of_an_rss_rule_counts_as_a_duplicate():
    with Puppet(OURS, "cx5") as app:
        app.run(rx_queues=2)
        app.flow_create(pattern=[item("IPV4")], actions=[rss([0, 1], types=RSS_ALL)])
        app.flow_create(pattern=udp_to(1), actions=[rss([0, 1], types=RSS_ALL)])
        for pattern in ([item("IPV4")], [item("IPV4", fragment=0), item("UDP")], udp_to(1)):
            assert app.refusal("flow_create", pattern=pattern, actions=[DROP]) == errno.EEXIST


def bad_item(code, *pattern, cause=-1):
    return {"pattern": pattern}, code, ITEM, cause % len(pattern)


def bad_action(code, *actions):
    return {"actions": actions}, code, ACTION, len(actions) - 1


NO, BAD = errno.ENOTSUP, errno.EINVAL
REFUSED = [
    ({"priority": 4095}, NO, PRIORITY, -1),
    ({"egress": 1, "ingress": 1}, NO, EGRESS, -1),
    ({"transfer": 1, "ingress": 0}, NO, TRANSFER, -1),
    ({"ingress": 0}, NO, INGRESS, -1),
    bad_item(NO, OWN, item("IPV4"), item("SCTP")),
    bad_item(NO, OWN, item("UDP")),
    bad_item(NO, item("ETH", dst=MAC, ether_type=(0x8100, 0xff00))),
    bad_item(NO, OWN, item("IPV4", id=7)),
    bad_item(NO, OWN, item("IPV4", fragment=(0x2000, 0x3fff))),
    bad_item(NO, OWN, item("IPV4", fragment=(0, 0x1fff))),
    bad_item(NO, OWN, item("IPV6", proto=43)),
    bad_item(NO, OWN, {**item("IPV4", dst=1), "last": item("IPV4", dst=9)["spec"]}),
    bad_item(BAD, OWN, {"type": "IPV4", "mask": bytes(20)}),
    bad_item(BAD, OWN, item("IPV4", proto=6), item("UDP")),
    bad_item(BAD, item("ETH", dst=MAC, ether_type=0x806), item("IPV4")),
    ({"actions": [item("VOID")]}, BAD, ACTION, 1),
    bad_action(NO, DROP, item("METER")),
    bad_action(BAD, DROP, to_queue(0)),
    bad_action(BAD, to_queue(4)),
    bad_action(BAD, item("QUEUE")),
    bad_action(BAD, rss([])),
    bad_action(BAD, rss([0, 1, 4])),
    bad_action(BAD, rss([0] * 513)),
    bad_action(BAD, rss([0, 1], key=bytes(8))),
    bad_action(NO, rss([0, 1], level=2)),
    bad_action(NO, rss([0, 1], function=2)),
    bad_action(NO, rss([0, 1], types=1 << 6)),
]
REFUSED_BY = {
    "cx5": [
        ({"priority": 4}, NO, PRIORITY, -1),
        bad_action(BAD, to_queue(0), mark(0xfffffe)),
        bad_action(BAD, mark(1), FLAG),
        bad_action(BAD, mark(1), DROP),
        bad_action(NO, jump(0)),
        bad_action(BAD, age(0)),
        bad_action(BAD, rss([0, 1], function=SYMMETRIC, types=RSS_IP | RSS_SRC_IP_ONLY)),
        bad_item(NO, OWN, item("VLAN"), item("VLAN"), item("VLAN")),
        bad_item(NO, OWN, item("VLAN"), item("VLAN", inner_type=0x8100)),
        bad_item(NO, OWN, item("IPV4"), item("GRE"), item("IPV4"), item("GRE")),
        bad_item(NO, OWN, item("IPV4"), item("GRE"), item("IPV4"), item("ESP", spi=1)),
        bad_item(NO, OWN, item("IPV4"), item("UDP", dport=1), item("GENEVE")),
        bad_item(BAD, OWN, mark_is(1)),
    ],
    "cx3": [
        ({"group": 1}, NO, GROUP_ATTR, -1),
        ({"egress": 1}, NO, EGRESS, -1),
        ({"priority": LOWEST}, NO, PRIORITY, -1),
        bad_item(NO, OWN, item("VLAN", tci=(1, 0xfff)), item("VLAN")),
        bad_item(NO, OWN, item("VLAN", inner_type=0x8100)),
        bad_item(NO, item("ETH", dst=MAC, ether_type=0x88a8)),
        bad_item(NO, item("ETH", dst=MAC, ether_type=0x88a8), item("VLAN", tci=(1, 0xfff)),
                 cause=0),
        bad_item(NO, OWN, item("IPV4", fragment=0)),
        bad_action(NO, DROP, COUNT),
        bad_action(NO, jump(1)),
        bad_action(NO, rss([0, 1], function=SYMMETRIC)),
        bad_item(NO, item("ETH", dst=MAC, src=PEER), item("IPV4"), cause=0),
        bad_item(NO, item("ETH", dst=MAC, ether_type=0x806)),
        bad_item(NO, item("ETH", dst=(MAC, "ff:ff:ff:00:00:00"))),
        bad_item(NO, item("ETH", dst=(0, "01:00:00:00:00:00"))),
        bad_item(NO, item("ETH"), item("IPV4"), item("UDP"), cause=1),
        bad_item(NO, OWN, item("VLAN")),
        bad_item(NO, OWN, item("VLAN", tci=5)),
        bad_item(NO, OWN, item("IPV6")),
        bad_item(NO, OWN, item("IPV4", dst=("10.0.0.0", "255.0.0.0"))),
        bad_item(NO, OWN, item("IPV4", proto=1)),
        bad_item(NO, OWN, item("IPV4"), item("TCP", flags=2)),
        bad_item(NO, OWN, item("IPV4"), item("UDP"), item("VXLAN")),
        ({"priority": 1, "pattern": udp_to(1)}, NO, ITEM, 2),
        bad_action(NO, to_queue(0), FLAG),
        bad_action(NO, rss([0, 1, 2])),
        bad_action(NO, rss([1, 2])),
        bad_action(NO, rss([0, 1], types=RSS_UDP)),
    ],
}


@ours_on("cx5", "cx3", "cx3pro")
def test_a_refusal_names_its_cause(driver, nic):
    with Puppet(driver, nic) as app:
        app.run(rx_queues=4)
        objects = app.model_objects()
        for change, *expected in REFUSED + REFUSED_BY[nic[:3]]:
            for call in ("flow_validate", "flow_create"):
                code = app.refusal(call, **{"pattern": [OWN], "actions": [DROP], **change})
                error = app.flow_error()
                assert [code, error["type"], error["cause"]] == expected, (change, error)
                assert error["message"]
        assert app.model_objects() == objects


@on("cx5", "cx3")
def test_testpmd_steers_its_own_packets(driver, nic):
    """They are UDP to port 9, and come back over the cable."""
    with Testpmd(driver.probe_args(), ["--rxq=2", "--txq=2", "--forward-mode=rxonly"],
                 nics=[nic]) as pmd:
        assert "Flow rule #0 created" in pmd.command(
            "flow create 0 ingress pattern eth dst is 02:00:00:00:00:00 / ipv4 / udp dst is 9 / "
            "end actions queue index 1 / end")
        pmd.command("start tx_first")
        pmd.wait_for_packets(0, 64)
        counts = pmd.command("show port xstats 0")
        assert "rx_q0_packets: 0\n" in counts and "rx_q1_packets: 64\n" in counts


@ours_on("cx5")
def test_rules_follow_a_queue_that_is_set_up_again(driver, nic):
    frames = mixture()
    with Puppet(driver, nic) as app:
        app.run(rx_queues=2, rss_types=RSS_ALL)
        app.flow_create(pattern=[item("IPV6")], actions=[to_queue(1)])
        before = queues_of(app, frames, 2)
        app.rx_stop(queue=1)
        app.rx_setup(queue=1, descs=64)
        app.rx_start(queue=1)
        assert queues_of(app, frames, 2) == before and set(before) == {0, 1}


@ours_on("cx5", "cx3")
def test_a_queue_outside_the_table_stops_after_its_rule_has_gone(driver, nic):
    rule = {"pattern": udp_to(1), "actions": [to_queue(2)]}
    with Puppet(driver, nic) as app:
        app.run(rx_queues=3)
        for _ in range(2):
            app.flow_create(**rule)
            assert queues_of(app, [TO_1], 3) == [2]
            app.flow_flush()
            app.rx_stop(queue=2)
            app.rx_start(queue=2)

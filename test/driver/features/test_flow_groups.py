# SPDX-License-Identifier: BSD-3-Clause
"""Groups and jumps, and the rules of the root that the kernel would put in the wrong order."""

import dataclasses
import errno
import random

import pytest

from support import harness
from support.actions import COUNT, LOWEST, jump, mark_is, set_tag, tag_is
from support.ports import OURS, ours_on
from support.puppet import MAC, Puppet
from support.steering import (BROADCAST, DROP, GROUP, OTHER, RSS_ALL, Frame, deliver, item, mark,
                              mixture, queues_of, rss, to_queue, udp_to)

ANY = [item("ETH")]
TO_1, TO_2, TO_3 = (Frame(dport=port) for port in (1, 2, 3))
LACP, ALL_ROUTERS = "01:80:c2:00:00:02", "33:33:00:00:00:02"
NUMBERED = [item("ETH"), item("IPV4", src=0)]  # flow_create_many() fills in the address


def restart(app):
    app.stop()
    app.start()


def numbered(number):
    return Frame(src=f"0.{number >> 16}.{number >> 8 & 255}.{number & 255}")


def commands(app):
    return app.fault_counters()["commands"]


@ours_on("cx5", "cx4lx")
def test_a_jump_leads_to_a_group_whose_misses_are_dropped(driver, nic):
    frames = [TO_1, TO_2, TO_3, Frame(l4="tcp")]
    with Puppet(driver, nic) as app:
        app.run(rx_queues=3)
        objects = app.model_objects()
        root = app.flow_create(pattern=[item("IPV4"), item("UDP")], actions=[jump(3)])
        assert queues_of(app, frames, 3) == [None, None, None, 0]
        app.flow_create(group=3, pattern=udp_to(1), actions=[to_queue(1)])
        app.flow_create(group=3, pattern=udp_to(2), actions=[mark(5), jump(100)])
        app.flow_create(group=100, pattern=ANY, actions=[to_queue(2)])
        for _ in range(2):
            assert queues_of(app, frames, 3) == [1, 2, None, 0]
            assert deliver(app, [TO_2], 3)[0][1].mark == 5
            restart(app)
        app.flow_destroy(flow=root)
        assert queues_of(app, frames, 3) == [0] * 4
        app.flow_flush()
        assert app.model_objects() == objects


@ours_on("cx5", "cx4lx")
def test_groups_of_any_number_need_an_adapter_that_ignores_levels(driver, nic):
    with Puppet(driver, nic) as app:
        app.run(rx_queues=2)
        if nic == "cx4lx":
            assert app.refusal("flow_create", pattern=ANY, actions=[jump(110)]) == errno.ENOTSUP
            assert app.refusal("flow_create", group=110, pattern=ANY,
                               actions=[DROP]) == errno.ENOTSUP
        path = [0, 107, 108, 109] + [110, 5000, 0xffffffff] * (nic == "cx5")
        for group, following in zip(path, path[1:]):
            app.flow_create(group=group, pattern=ANY, actions=[jump(following)])
        app.flow_create(group=path[-1], pattern=ANY, actions=[to_queue(1)])
        assert queues_of(app, [TO_1], 2) == [1]


@pytest.mark.parametrize("order", ["up", "down", "inward", "shuffled"])
def test_priorities_in_a_group_count_in_any_order_of_creation(order):
    """Every other rule takes twice the source ports of those that beat it."""
    priorities = {"up": range(40), "down": range(39, -1, -1),
                  "inward": [side for step in range(20) for side in (step, 39 - step)],
                  "shuffled": random.Random(1).sample(range(40), 40)}[order]
    frames = [Frame(src=f"10.0.0.{index}", sport=(1 << index % 16) - 1) for index in range(16)]
    with Puppet(OURS, "cx5") as app:
        app.run()
        app.flow_create(pattern=ANY, actions=[jump(1)])
        for priority in priorities:
            ports = item("UDP", sport=(0, 0xffff << priority // 2 & 0xffff))
            app.flow_create(group=1, priority=priority * 500, actions=[mark(priority), to_queue(0)],
                            pattern=[item("IPV4"), ports])
        assert [packet.mark for _, packet in deliver(app, frames)] == list(range(0, 32, 2))


def test_the_first_duplicate_in_a_group_acts_until_it_goes():
    with Puppet(OURS, "cx5") as app:
        app.run(rx_queues=4)
        app.flow_create(pattern=ANY, actions=[jump(1)])
        flows = [app.flow_create(group=1, pattern=udp_to(1), actions=[to_queue(queue)])
                 for queue in (1, 2, 3)]
        app.flow_destroy(flow=flows[0])
        app.flow_create(group=1, pattern=udp_to(1), actions=[to_queue(0)])
        for flow, queue in zip(flows[1:], (2, 3)):
            assert queues_of(app, [TO_1], 4) == [queue]
            restart(app)
            assert queues_of(app, [TO_1], 4) == [queue]
            app.flow_destroy(flow=flow)
        for _ in range(31):
            app.flow_create(group=1, pattern=udp_to(1), actions=[DROP])
        assert app.refusal("flow_create", group=1, pattern=udp_to(1),
                           actions=[DROP]) == errno.EEXIST
        assert queues_of(app, [TO_1], 4) == [0]


def test_a_devarg_forbids_duplicates():
    rule = {"group": 1, "pattern": udp_to(1), "actions": [DROP]}
    with Puppet(OURS, "cx5", devargs="allow_duplicate_pattern=0") as app:
        app.run()
        app.flow_create(**rule)
        assert app.refusal("flow_create", **rule) == errno.EEXIST
        app.flow_create(**{**rule, "group": 2})


def test_marks_and_tags_reach_later_groups():
    frames = [Frame(dport=port) for port in range(1, 6)]
    with Puppet(OURS, "cx5") as app:
        app.run(rx_queues=5)
        for port, actions in enumerate([[mark(0)], [mark(7)], [set_tag(1, 0xabcd, 0xff0f)],
                                        [set_tag(0, 9)], []], 1):
            app.flow_create(pattern=udp_to(port), actions=[*actions, jump(1)])
        items = [mark_is(0), mark_is(7), tag_is(1, 0xab0d), tag_is(0, 9)]
        for queue, wanted in enumerate(items, 1):
            app.flow_create(group=1, pattern=[wanted, item("ETH")], actions=[to_queue(queue)])
        assert queues_of(app, frames, 5) == [1, 2, 3, 4, None]


def hashes(app, mac):
    frames = [dataclasses.replace(frame, mac=mac) for frame in mixture(1)]
    return [packet.hash if "RSS_HASH" in packet.flags else None
            for _, packet in deliver(app, frames, 4)]


@ours_on("cx5", "cx4lx")
@pytest.mark.parametrize("rules_first", [True, False])
def test_rules_for_multicast_beat_filters_and_modes_and_leave_them_their_hash(driver, nic,
                                                                              rules_first):
    taken = [LACP, ALL_ROUTERS, GROUP]
    with Puppet(driver, nic) as app:
        def create():
            for mac in taken:
                app.flow_create(pattern=[item("ETH", dst=mac)], actions=[to_queue(3)])

        def set_filters():
            app.set_multicast(macs=[GROUP, "01:00:5e:00:00:09"])
            app.promiscuous()

        app.run(rx_queues=4, rss_types=RSS_ALL)
        expected = hashes(app, MAC)
        for step in (create, set_filters)[::1 if rules_first else -1]:
            step()
        for _ in range(2):
            assert queues_of(app, [Frame(mac=mac, src=None) for mac in taken], 4) == [3] * 3
            for mac in (BROADCAST, "33:33:00:00:00:01", "01:00:5e:00:00:09", "01:00:5e:00:00:0a"):
                assert hashes(app, mac) == expected, mac
            restart(app)
        app.flow_flush()
        assert [hashes(app, mac) for mac in taken] == [expected] * 3
        objects = app.model_objects()
        restart(app)
        assert app.model_objects() == objects


def test_priorities_count_between_multicast_and_other_rules():
    to_group = [item("ETH"), item("IPV4", dst="239.1.1.1")]
    frames = [Frame(mac=GROUP, dport=1), Frame(mac=GROUP), Frame(mac=GROUP, src=None),
              Frame(dst="239.1.1.1"), Frame(), Frame(src=None)]
    with Puppet(OURS, "cx5") as app:
        app.run(rx_queues=6)
        app.flow_create(priority=3, pattern=[item("IPV4")], actions=[to_queue(4)])
        app.flow_create(priority=1, pattern=[item("ETH", dst=GROUP)], actions=[to_queue(2)])
        app.flow_create(priority=2, pattern=to_group, actions=[to_queue(3)])
        app.flow_create(priority=0, pattern=[item("IPV4"), item("UDP", dport=1)],
                        actions=[to_queue(1)])
        assert queues_of(app, frames, 6) == [1, 2, 2, 3, 4, 0]
        app.flow_create(priority=LOWEST, pattern=ANY, actions=[to_queue(5)])
        for _ in range(2):
            assert queues_of(app, frames, 6) == [1, 2, 2, 3, 4, 5]
            restart(app)


def test_a_port_with_gates_leaves_its_neighbour_the_rest():
    frames = [Frame(mac=mac) for mac in (LACP, BROADCAST, MAC, OTHER)]
    with Puppet(OURS, "cx5", devices=harness.mlxring_members(2)) as app:
        app.run(port=0)
        app.run(port=1)
        app.promiscuous(port=1)
        app.flow_create(port=1, pattern=[item("ETH", dst=LACP)], actions=[mark(1), to_queue(0)])
        assert queues_of(app, frames) == [None, 0, 0, None]
        assert app.frames(port=1) == [bytes(frames[index]) for index in (0, 1, 3)]


def take_routers(app):
    app.flow_create(pattern=[item("ETH", dst=ALL_ROUTERS)], actions=[to_queue(0)])


def take_last(app):
    app.flow_create(priority=LOWEST, pattern=udp_to(1), actions=[DROP])


def add_many_vlans(app):
    for vlan in range(100, 230):
        app.vlan_filter(id=vlan)


@pytest.mark.parametrize("change", [take_routers, take_last, add_many_vlans])
def test_a_neighbour_keeps_its_copies_whatever_gives_the_filters_gates(change):
    frames = [bytes(Frame(mac=mac, vlan=5)) for mac in (BROADCAST, "33:33:00:00:00:01")]

    def check(ports=(0, 1)):
        app.inject(frames)
        assert [app.frames(port=port) for port in ports] == [frames] * len(ports)

    with Puppet(OURS, "cx5", devices=harness.mlxring_members(2)) as app:
        for port in (1, 0):
            app.run(port=port, rx_offloads=["VLAN_FILTER"])
            app.vlan_filter(port=port, id=5)
        change(app)
        check()
        for port in (0, 1):
            app.stop(port=port)
            check([1 - port])
            app.start(port=port)
            check()
        app.flow_flush()
        check()


@pytest.mark.parametrize("order", ["up", "down", "inward", "shuffled"])
def test_a_priority_of_its_own_costs_a_rule_only_a_few_commands(order):
    count = 1500
    priorities = {"up": range(count), "down": range(count)[::-1],
                  "inward": [side for step in range(count // 2) for side in (step, count - step)],
                  "shuffled": random.Random(1).sample(range(21844), count)}[order]
    with Puppet(OURS, "cx5") as app:
        app.run()
        before = commands(app)
        for priority in priorities:
            app.flow_create(group=1, priority=priority, pattern=ANY, actions=[DROP])
        # An entry and a span take two. Each new layout adds four for each rule so far.
        assert commands(app) - before < 4 * count


@pytest.mark.parametrize("group", [0, 1])
def test_past_the_adapters_limit_a_rule_is_refused_and_none_is_lost(group):
    rule = {"group": group, "pattern": NUMBERED, "actions": [to_queue(1)]}
    with Puppet(OURS, "cx5,max-flows=256") as app:
        app.run(rx_queues=2)
        if group:
            app.flow_create(pattern=ANY, actions=[jump(group)])
        flows = app.flow_create_many(count=300, **rule)
        assert 128 < len(flows) < 256
        before = commands(app)
        assert app.flow_create_many(first=len(flows), count=1, **rule) == []
        assert commands(app) - before <= 3
        frames = [numbered(number) for number in range(len(flows))]
        assert queues_of(app, frames, 2) == [1] * len(flows)
        app.flow_destroy(flow=flows[0])
        assert len(app.flow_create_many(first=len(flows), count=1, **rule)) == 1


def test_a_stopped_port_takes_no_more_rules_than_the_kernel_would():
    rule = {"pattern": NUMBERED, "actions": [rss([0], types=RSS_ALL)]}  # three entries each
    with Puppet(OURS, "cx5") as app:
        app.run()
        app.stop()
        flows = app.flow_create_many(count=22000, **rule)
        assert len(flows) == 65536 // 3 and "jump to a group" in app.log
        app.flow_destroy(flow=flows[0])
        assert len(app.flow_create_many(first=30000, count=2, **rule)) == 1


def test_a_start_without_room_for_the_rules_says_so_and_keeps_them():
    with Puppet(OURS, "cx5,max-flows=256") as app:
        app.run(rx_queues=2)
        app.stop()
        flows = app.flow_create_many(count=300, pattern=NUMBERED, actions=[to_queue(1)])
        app.refusal("start")
        assert "no room for all 300 flow rules" in app.log
        for flow in flows[100:]:
            app.flow_destroy(flow=flow)
        app.start()
        assert queues_of(app, [numbered(99), numbered(100)], 2) == [1, 0]


def test_a_late_group_starts_small_and_grows():
    with Puppet(OURS, "cx5") as app:
        app.run(rx_queues=2)
        for group in range(1, 300):
            app.flow_create(group=group - 1, pattern=ANY, actions=[jump(group)])
        assert len(app.flow_create_many(group=299, count=500, pattern=NUMBERED,
                                        actions=[to_queue(1)])) == 500
        assert "cannot" not in app.log


@pytest.mark.parametrize("group, count", [(0, 3000), (1, 20000)])
def test_many_rules_take_one_command_each_and_outlast_a_restart(group, count):
    samples = [numbered(number) for number in (0, 1, count // 2, count - 1, count)]
    with Puppet(OURS, "cx5") as app:
        app.run(rx_queues=2)
        objects = app.model_objects()
        if group:
            app.flow_create(pattern=ANY, actions=[jump(group)])
        before = commands(app)
        flows = app.flow_create_many(group=group, count=count, pattern=NUMBERED,
                                     actions=[to_queue(1)])
        assert len(flows) == count and commands(app) - before < count + 20
        app.flow_destroy(flow=flows[1])
        restart(app)
        missed = None if group else 0
        assert queues_of(app, samples, 2) == [1, missed, 1, 1, missed]
        app.flow_flush()
        assert app.model_objects() == objects


def test_several_threads_change_rules_at_once():
    with Puppet(OURS, "cx5") as app:
        app.run(rx_queues=2)
        app.flow_create(pattern=ANY, actions=[jump(1)])
        app.flow_churn(group=1, count=2000, pattern=NUMBERED, actions=[COUNT, to_queue(1)])
        numbers = range(0, 2000, 21)
        assert queues_of(app, map(numbered, numbers), 2) == [
            None if number % 2 else 1 for number in numbers]

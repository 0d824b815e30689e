# SPDX-License-Identifier: BSD-3-Clause
"""Counting and aging, and the dump that shows them."""

import errno
import re
import time

import pytest

from support.actions import COUNT, DEC_TTL, age, indirect, jump, rewrite
from support.ports import OURS, ours_on
from support.puppet import MAC, Puppet
from support.steering import (DROP, RSS_ALL, RSS_IP, RSS_UDP, Frame, item, mark, mixture, queues_of,
                              rss, to_queue, udp_to)

TO_1, TO_2, TO_3 = (Frame(dport=port) for port in (1, 2, 3))
NUMBERED = [item("ETH"), item("IPV4", src=0)]


def counts(frame, hits):
    return [hits, hits * len(bytes(frame))]


def wait_until(condition, step=lambda: None):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        step()
        time.sleep(0.1)


def in_group(app, group):
    app.run(rx_queues=2)
    if group:
        app.flow_create(priority=1, pattern=[item("ETH")], actions=[jump(group)])


@ours_on("cx5", "cx4lx")
@pytest.mark.parametrize("group", [0, 1])
def test_a_count_covers_every_class_resets_and_outlasts_a_restart(driver, nic, group):
    frames = mixture(1)
    with Puppet(driver, nic) as app:
        in_group(app, group)
        unhit = app.flow_create(group=group, pattern=[item("ETH", dst=0)], actions=[COUNT, DROP])
        flow = app.flow_create(group=group, pattern=[item("ETH", dst=MAC)],
                               actions=[COUNT, rss([0, 1], types=RSS_ALL)])
        assert queues_of(app, frames, 2) == [(frame.hash(RSS_ALL) or 0) % 2 for frame in frames]
        assert app.flow_count(flow=flow, reset=True)[0] == len(frames)
        assert app.flow_count(flow=flow) == [0, 0]
        app.inject([TO_1])
        app.stop()
        assert app.flow_count(flow=flow) == counts(TO_1, 1)
        app.start()
        app.inject([TO_1])
        assert app.flow_count(flow=flow) == counts(TO_1, 2)
        assert app.flow_count(flow=unhit) == [0, 0]
        app.stop()
        app.remove()
        assert app.model_objects() == 0


@ours_on("cx5", "cx4lx")
def test_a_counter_that_is_used_again_starts_at_0(driver, nic):
    rule = {"group": 1, "pattern": NUMBERED, "actions": [COUNT, DROP], "count": 300}
    hit = [Frame(src=f"0.0.0.{number}") for number in range(0, 256, 5)]
    with Puppet(driver, nic) as app:
        in_group(app, 1)
        objects = []
        for _ in range(4):
            flows = app.flow_create_many(**rule)
            assert [app.flow_count(flow=flow)[0] for flow in flows[:256:5]] == [0] * len(hit)
            app.inject(hit)
            wait_until(lambda: app.flow_count(flow=flows[5])[0] == 1)
            objects.append(app.model_objects())
            app.inject(hit)
            app.flow_flush()
            app.flow_create(pattern=[item("ETH")], actions=[jump(1)])
        assert len(set(objects)) == 1


@pytest.mark.parametrize("group", [0, 1])
def test_one_command_reads_many_counters(group):
    with Puppet(OURS, "cx5") as app:
        in_group(app, group)
        flows = app.flow_create_many(group=group, count=600, pattern=NUMBERED,
                                     actions=[COUNT, DROP])
        app.inject([Frame(src="0.0.0.7"), Frame(src="0.0.2.7")])
        before, start = app.fault_counters()["commands"], time.monotonic()
        assert [index for index, flow in enumerate(flows)
                if app.flow_count(flow=flow)[0]] == [7, 519]
        # A reading serves for a tenth of a second.
        assert app.fault_counters()["commands"] - before <= 2 + 10 * (time.monotonic() - start)


def test_the_counts_of_a_few_rules_are_never_old():
    with Puppet(OURS, "cx5") as app:
        app.run()
        flows = app.flow_create_many(count=64, pattern=NUMBERED, actions=[COUNT, DROP])
        for number, flow in enumerate(flows):
            app.inject([Frame(src=f"0.0.0.{number}")])
            assert app.flow_count(flow=flow, reset=True)[0] == 1


@pytest.mark.parametrize("rule", [
    {"actions": [COUNT, DEC_TTL, to_queue(0)]}, {"actions": [COUNT], "egress": True},
    {"actions": [COUNT, rewrite("TP_DST", 53)], "egress": True},
    {"actions": [COUNT, rss([0, 1], types=RSS_UDP)]}])
def test_a_counted_rule_in_the_root_takes_one_command(rule):
    frame = Frame(dport=8)
    with Puppet(OURS, "cx5") as app:
        app.run(rx_queues=2)
        flows = [app.flow_create(pattern=udp_to(port), **rule) for port in (1, 2)]
        before = app.fault_counters()["commands"]
        flows += [app.flow_create(pattern=udp_to(port), **rule) for port in range(3, 23)]
        assert app.fault_counters()["commands"] - before == 20
        if "egress" in rule:
            app.send([bytes(frame)])
        else:
            app.inject([frame])
        assert [app.flow_count(flow=flow)[0] for flow in flows] == [0] * 7 + [1] + [0] * 14
        app.stop()
        app.remove()
        assert app.model_objects() == 0


@ours_on("cx5", "cx4lx")
def test_rules_share_an_indirect_count(driver, nic):
    with Puppet(driver, nic) as app:
        in_group(app, 1)
        assert "FLOW_SHARED_OBJECT_KEEP" in app.info()["capabilities"]
        assert app.refusal("handle_create", actions=[DROP]) == errno.ENOTSUP
        app.handle_create(actions=[COUNT])
        handle = app.handle_create(actions=[COUNT])
        flows = [app.flow_create(group=port - 1, pattern=udp_to(port),
                                 actions=[indirect(handle), DROP]) for port in (1, 2)]
        for extra in (COUNT, age(1), indirect(handle)):
            assert app.refusal("flow_validate", pattern=udp_to(3),
                               actions=[indirect(handle), extra, DROP]) == errno.ENOTSUP
        app.stop()
        app.start()
        app.inject([TO_1, TO_2, TO_2, TO_3])
        assert app.flow_count(flow=flows[0]) == app.flow_count(handle=handle) == counts(TO_1, 3)
        assert app.refusal("handle_destroy", handle=handle) == errno.EBUSY
        app.flow_flush()
        assert app.flow_count(handle=handle, reset=True) == counts(TO_1, 3)
        assert app.flow_count(handle=handle) == [0, 0]
        app.handle_destroy(handle=handle)
        for call in ("handle_destroy", "flow_count"):
            assert app.refusal(call, handle=handle) == errno.ENOENT
        assert app.refusal("flow_create", pattern=udp_to(1),
                           actions=[indirect(handle), DROP]) == errno.EINVAL
        app.stop()
        app.remove()
        assert app.model_objects() == 0


def test_a_query_needs_a_rule_with_that_action():
    with Puppet(OURS, "cx5") as app:
        app.run()
        plain = app.flow_create(pattern=udp_to(1), actions=[DROP])
        counted = app.flow_create(pattern=udp_to(2), actions=[COUNT, DROP])
        assert app.refusal("flow_count", flow=plain) == errno.ENOTSUP
        assert app.refusal("flow_age", flow=counted) == errno.ENOTSUP
        for call in ("flow_count", "flow_dump", "flow_destroy"):
            assert app.refusal(call, flow=8) == errno.ENOENT


def test_idle_rules_age_and_raise_an_event_once_for_each_look():
    with Puppet(OURS, "cx5") as app:
        in_group(app, 1)
        app.watch_ages()
        idle = app.flow_create(pattern=udp_to(1), actions=[age(1), DROP])
        busy = app.flow_create(group=1, pattern=udp_to(2), actions=[age(2, 0x77), COUNT, DROP])
        app.flow_create(pattern=udp_to(3), actions=[age(1000), DROP])
        start = time.monotonic()
        wait_until(lambda: app.age_events() and time.monotonic() > start + 3.2,
                   lambda: app.inject([TO_2]))
        assert app.flow_age(flow=idle)["aged"] and not app.flow_age(flow=busy)["aged"]
        assert (app.age_events(), app.aged_flows()) == (1, [idle])
        wait_until(lambda: app.age_events() == 2)
        assert app.flow_age(flow=busy)["idle"] >= 2
        assert sorted(app.aged_flows()) == [0x77, idle]
        app.flow_destroy(flow=idle)
        assert app.aged_flows() == [0x77]


def test_aging_reads_only_the_counters_that_may_be_due():
    """A ConnectX-4 Lx needs a command for each counter, and more rules age than one look reads."""
    with Puppet(OURS, "cx4lx") as app:
        app.run()
        app.flow_create_many(count=600, pattern=NUMBERED, actions=[age(100000), DROP])
        idle = app.flow_create_many(first=600, count=600, pattern=NUMBERED, actions=[age(2), DROP])
        before = app.fault_counters()["commands"]
        wait_until(lambda: sorted(app.aged_flows()) == sorted(idle))
        # The first look reads all counters, and at most two more read only the idle rules'.
        assert app.fault_counters()["commands"] - before < 1200 + 3 * 600


def test_the_dump_shows_groups_rules_and_hits():
    with Puppet(OURS, "cx5") as app:
        app.flow_isolate()
        app.run(rx_queues=2)
        app.flow_create(egress=True, pattern=[item("IPV4")], actions=[DEC_TTL])
        app.flow_create(group=2, priority=9, pattern=[item("ETH")], actions=[DROP])
        flow = app.flow_create(
            group=2, pattern=[item("IPV4", src=("10.0.0.0", "255.0.0.0")), item("UDP", dport=1)],
            actions=[COUNT, rewrite("TP_DST", 53), mark(7), rss([1, 0], types=RSS_IP)])
        app.flow_create(pattern=[item("ETH", dst=MAC)], actions=[jump(2)])
        app.inject([TO_1] * 2)
        counted = ("  rule X, priority 0: type=0x800 src_ip=10.0.0.0/255.0.0.0 protocol=17 "
                   "udp_dst=1 -> set udp_dst[15:0]=0x35, mark 7, rss of types 0x104 over queues "
                   "1 0; 2 hits, 148 bytes")
        assert re.sub(r"rule \w+", "rule X", app.flow_dump()).splitlines() == [
            "ingress group 0; a miss is left to the kernel",
            f"  rule X, priority 0: dst_mac={MAC} -> jump to group 2",
            "ingress group 2; a miss is dropped",
            counted,
            "  rule X, priority 9: any -> drop",
            "egress group 0; a miss is sent",
            "  rule X, priority 0: type=0x800 -> add -1 to ttl, send"]
        assert app.flow_dump(flow=flow).splitlines()[1:] == [counted.replace("X", hex(flow))]
        app.flow_isolate(on=False)
        app.stop()
        assert f"  filter: dst_mac={MAC} -> the port's RSS; not in force\n" in app.flow_dump()

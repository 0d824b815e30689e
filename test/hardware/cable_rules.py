# SPDX-License-Identifier: BSD-3-Clause
"""Flow rules that need the driver's own tables. They leave the cable's fences alone."""

import contextlib
import errno

import pytest

from driver.features import test_flow_items as items
from driver.features import test_flow_rewrites as rewrites
from hardware.cable import wait_for
from support.actions import DEC_TTL, jump, mark_is, push_vlan, raw_encap, set_tag, tag_is, vlan_id
from support.frames import V6
from support.puppet import Refused
from support.steering import (BROADCAST, GROUP, Frame, deliver, item, mark, queues_of, to_queue,
                              udp_to)

pytestmark = [pytest.mark.only_ours, pytest.mark.family("mlx5")]


@contextlib.contextmanager
def if_able(cable):
    with cable() as app:
        app.run(rx_queues=2)
        try:
            yield app
        except Refused as refusal:
            if refusal.errno != errno.ENOTSUP:
                raise
            pytest.skip(app.flow_error()["message"])


def test_groups(cable):
    with if_able(cable) as app:
        app.flow_create(pattern=udp_to(1), actions=[mark(5), jump(1)])
        app.flow_create(group=1, pattern=[item("IPV4"), item("UDP", sport=7)],
                        actions=[to_queue(1)])
        (queue, packet), missed = deliver(app, [Frame(sport=7, dport=1), Frame(dport=1)], 2)
        assert (queue, packet.mark, missed) == (1, 5, None)


def test_tags_and_marks_reach_a_group(cable):
    with if_able(cable) as app:
        for port, actions in enumerate([[set_tag(0, 9)], [mark(0)], []], 1):
            app.flow_create(pattern=udp_to(port), actions=[*actions, jump(1)])
        for queue, wanted in enumerate([tag_is(0, 9), mark_is(0)]):
            app.flow_create(group=1, pattern=[wanted], actions=[to_queue(queue)])
        assert queues_of(app, [Frame(dport=port) for port in (1, 2, 3)], 2) == [0, 1, None]


def test_multicast_rules(cable):
    with if_able(cable) as app:
        app.all_multicast()
        app.flow_create(pattern=[item("ETH", dst=GROUP)], actions=[to_queue(1)])
        assert queues_of(app, [Frame(mac=mac) for mac in (GROUP, BROADCAST, "01:00:5e:00:00:08")],
                         2) == [1, 0, 0]


def test_two_ports_share_a_gate(cable):
    """A rule for some broadcasts gives gates to both ports' filters for the others."""
    with cable(members=2) as app:
        for port in 0, 1:
            app.run(port=port)
        app.flow_create(pattern=[item("ETH", dst=BROADCAST), item("IPV6")], actions=[to_queue(0)])
        frame = bytes(Frame(mac=BROADCAST))
        app.inject([frame])
        assert app.frames() == [frame]
        assert wait_for(lambda: app.frames(port=1), "the second port's copy") == [frame]


def test_flow_items(cable):
    with if_able(cable) as app:
        items.check(app, items.TAGS + items.CASES[0])


@pytest.mark.parametrize("direction", ["ingress", "egress"])
def test_rewrites(cable, direction):
    changed = Frame(**V6, l4="tcp", ttl=63, vlan=5)
    wrapped = rewrites.in_vxlan(changed)
    actions = [DEC_TTL, push_vlan(), vlan_id(5), raw_encap(rewrites.front(wrapped, changed))]
    cases = {"ingress": rewrites.DECAPS + rewrites.POPS,
             "egress": [(rewrites.TCP6, actions, rewrites.SIX, wrapped)]}[direction]
    with if_able(cable) as app:
        rewrites.check(app, cases, direction == "egress", groups=[0])

# SPDX-License-Identifier: BSD-3-Clause
"""Rules on firmware that lacks something: a table of the size wanted, or a combination."""

import errno

from support import harness
from support.actions import VXLAN_DECAP, jump, raw_encap
from support.ports import OURS
from support.puppet import Puppet
from support.steering import Frame, item, queues_of, to_queue

ANY = [item("ETH")]
ERROR_OF_AN_ACTION = 16  # RTE_FLOW_ERROR_TYPE_ACTION


def test_groups_take_smaller_tables_once_the_large_ones_are_gone():
    """Firmware has 16 tables of a million entries, and each port would like four."""
    ports, groups = 5, 4
    with Puppet(OURS, "cx5", devices=harness.mlxring_members(ports)) as app:
        for port in range(ports):
            app.run(port=port, rx_queues=2)
            app.flow_create(port=port, group=groups, pattern=ANY, actions=[to_queue(1)])
            for group in range(groups):
                app.flow_create(port=port, group=group, actions=[jump(group + 1)],
                                pattern=[item("IPV4"), item("UDP", dport=port)])
        for port in range(ports):
            assert queues_of(app, [Frame(dport=port)], 2, port) == [1]


def test_a_port_has_more_groups_than_firmware_has_tables_of_any_large_size():
    groups = 400
    with Puppet(OURS, "cx5") as app:
        app.run(rx_queues=2)
        for group in range(1, groups + 1):
            app.flow_create(group=group, pattern=ANY, actions=[to_queue(group // groups)])
        # The kernel needs a table for this priority too.
        app.flow_create(pattern=ANY, actions=[jump(groups)])
        assert queues_of(app, [Frame()], 2) == [1]


def test_a_jump_with_a_tunnel_action_needs_its_capability():
    vxlan = [item("IPV4"), item("UDP"), item("VXLAN")]
    with Puppet(OURS, "cx5,reformat-ends") as app:
        app.run()
        for rule, fate in [({"pattern": vxlan, "actions": [VXLAN_DECAP]}, [to_queue(0)]),
                           ({"pattern": ANY, "actions": [raw_encap(bytes(Frame())[:42])],
                             "egress": 1}, [])]:
            jumping = {**rule, "actions": [*rule["actions"], jump(1)]}
            assert app.refusal("flow_validate", **jumping) == errno.ENOTSUP
            assert app.flow_error()["type"] == ERROR_OF_AN_ACTION
            app.flow_create(**{**rule, "actions": [*rule["actions"], *fate]})

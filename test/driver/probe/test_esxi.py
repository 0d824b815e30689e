# SPDX-License-Identifier: BSD-3-Clause
"""A virtual function under ESXi, where the driver may make no interface.

test/kernel/test_newer_adapters.py has the frames that such an interface lets in.
"""

import errno

from support import esxi, harness
from support.frames import udp, with_tag
from support.ports import OURS
from support.puppet import Puppet
from support.steering import DROP, item


def test_a_vlan_that_the_host_cannot_learn_is_refused_with_the_remedy(tmp_path):
    app = Puppet(OURS, "cx6dx,vf", "cx6dx")
    start = app.command.index("--") + 1
    # The driver looks only for the name, so a veth can stand in for the interface of VLAN 8.
    prepare = """index=$(ip -o link show sim0 | cut -d: -f1)
                 ip link add "$(printf mx%x.8 "$index")" type veth && exec "$@" """
    app.command[start:start] = ["sh", "-c", prepare, "sh", *harness.without("net_admin")]
    app.command = [*esxi.disguise(tmp_path), *app.command]
    with app:
        for port in range(2):
            app.run(port, rx_offloads=["VLAN_FILTER"])
        tagged = [item("ETH"), item("VLAN", tci=(7, 0xfff))]
        assert app.refusal("vlan_filter", id=7) == errno.EPERM
        assert app.refusal("flow_create", pattern=tagged, actions=[DROP]) == errno.EPERM
        assert app.log.count("ip link add link sim0 name mx") == 2
        assert app.log.count("ESXi passes tagged frames only for") == 1
        app.vlan_filter(id=7, port=1)
        app.vlan_filter(id=8)
        app.inject([with_tag(udp(), 7), with_tag(udp(), 8)])
        assert app.frames() == [with_tag(udp(), 8)]

# SPDX-License-Identifier: BSD-3-Clause
"""rte_eth_dev_reset(). The stock drivers lack it."""

import errno

import pytest

from support import actions, harness
from support.frames import udp, with_tag
from support.kernel_view import needs_admin
from support.ports import OURS, ours_on
from support.puppet import Puppet
from support.steering import DROP, GROUP, OTHER, udp_to
from support.testpmd import Testpmd


def assert_loops(app, port=0, frame=udp()):
    assert app.send([frame], port=port) == 1 and app.frames(port=port) == [frame]


@ours_on("cx5", "cx3")
def test_a_running_port_loses_its_queues_filters_rules_and_counts(driver, nic):
    with Puppet(driver, nic) as app:
        app.run(rx_queues=2, rx_offloads=["VLAN_FILTER"])
        assert_loops(app)
        app.add_mac(mac=OTHER)
        app.set_multicast(macs=[GROUP])
        app.vlan_filter(id=7)
        flow = app.flow_create(pattern=udp_to(9), actions=[DROP])
        app.reset()
        assert app.mbufs_in_use() == app.xstats()["mlxring_rings"] == 0
        assert not any(app.stats().values())
        assert app.refusal("start") == app.refusal("rx_setup") == errno.EINVAL
        assert app.refusal("flow_destroy", flow=flow) in (errno.EINVAL, errno.ENOENT)
        app.run(rx_offloads=["VLAN_FILTER"])
        frames = [udp(), with_tag(udp(), 8), udp(dst=OTHER), udp(dst=GROUP)]
        app.inject(frames)
        assert app.frames() == frames[:2]
        app.flow_create(pattern=udp_to(9), actions=[DROP])
        app.inject(frames[:1])
        assert app.frames() == []


def test_it_keeps_its_address_mtu_and_modes_but_no_object_of_a_rule():
    with Puppet(OURS, "cx6dx") as app:
        app.run(loopback=True)
        app.reset()
        idle = app.model_objects()
        app.flow_isolate()
        app.set_mac(mac=OTHER)
        app.all_multicast()
        app.run(mtu=1800, loopback=True)
        app.tunnel_port(number=5000)
        app.handle_create(actions=[actions.COUNT])
        app.flow_create(pattern=udp_to(9), actions=[actions.age(1), DROP], group=1)
        for _ in range(2):
            app.reset()
            assert app.model_objects() == idle
        assert app.refusal("tunnel_port", number=5000, on=False) == errno.ENOENT
        app.run()
        for frame in udp(1814, dst=OTHER), udp(dst=GROUP):
            assert_loops(app, frame=frame)


@ours_on("cx5", "cx3")
def test_the_other_member_of_a_shared_ring_goes_on(driver, nic):
    with Puppet(driver, nic, devices=harness.mlxring_members(2, devargs="srq=list")) as app:
        for port in range(2):
            app.run(port, rx={"share_group": 1})
        app.inject([udp(dst="02:00:00:ff:5e:01")])
        app.reset(port=1)
        assert_loops(app)
        assert app.xstats(port=1)["rx_stop_dropped_packets"] == 0
        app.run(1, rx={"share_group": 1})
        assert_loops(app, 1, udp(dst="02:00:00:ff:5e:01"))


@ours_on("cx5", "cx3")
def test_a_reset_that_the_adapter_refuses_can_be_repeated(driver, nic):
    with Puppet(driver, nic) as app:
        app.run()
        app.fault(spec="command,only=destroy,errno=16,count=all")
        assert app.refusal("reset") == errno.EAGAIN and "repeat the call" in app.log
        app.clear_faults()
        app.reset()
        assert app.mbufs_in_use() == 0
        app.run()
        assert_loops(app)
        app.unplug()
        assert app.refusal("reset") == errno.EIO and "probe it again" in app.log
        app.remove()
        assert app.mbufs_in_use() == 0


@pytest.mark.hugepages
@needs_admin
def test_a_secondary_follows_a_reset(processes):
    with processes.primary(OURS, "cx5") as primary, processes.secondary() as app:
        for _ in range(2):
            primary.run()
            assert app.send([udp()]) == 1
            primary.step()
            assert app.frames() == [udp()]
            primary.reset()
            assert app.stats()["ipackets"] == 0


def test_testpmd_forwards_after_its_reset():
    with Testpmd(OURS.probe_args()) as pmd:
        for command in "port stop 0", "port reset 0", "port start 0", "start tx_first":
            assert "fail" not in pmd.command(command).lower()
        pmd.wait_for_packets(0, 100)

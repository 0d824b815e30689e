# SPDX-License-Identifier: BSD-3-Clause
"""Which frames a port accepts: addresses, VLANs and modes."""

import errno
import time

import pytest

from support import harness, releases
from support.frames import with_tag
from support.ports import OURS, on, ours_on
from support.puppet import MAC, Puppet
from support.steering import BROADCAST, GROUP, OTHER, RSS_ALL, Frame, deliver, mixture, queues_of
from support.testpmd import Testpmd

SECOND_GROUP = "01:00:5e:00:00:08"
NEIGHBOURS = "33:33:00:00:00:01"
ADDRESSES = [MAC, OTHER, BROADCAST, GROUP, SECOND_GROUP]
VLANS = [None, 5, 6, 4094]


def accepted(app, addresses=ADDRESSES, port=0):
    arrivals = deliver(app, [Frame(mac=mac) for mac in addresses], port=port)
    return {mac for mac, arrival in zip(addresses, arrivals) if arrival}


def accepted_vlans(app, mac=MAC):
    arrivals = deliver(app, [Frame(mac=mac, vlan=vlan) for vlan in VLANS])
    return {vlan for vlan, arrival in zip(VLANS, arrivals) if arrival}


def filtering(driver, nic):
    """A Puppet on a function where the driver follows the port's addresses."""
    return Puppet(driver, f"{nic},vf" if releases.ignores_own_addresses(driver, nic) else nic)


def restart(app):
    app.stop()
    app.start()


@on("cx5", "cx3")
def test_addresses_change_live_and_survive_a_restart(driver, nic):
    with filtering(driver, nic) as app:
        app.run()
        assert accepted(app) == {MAC, BROADCAST}
        assert bool(accepted(app, [NEIGHBOURS])) == (nic == "cx5")
        app.add_mac(mac=OTHER)
        app.set_multicast(macs=[GROUP])
        assert accepted(app) == {MAC, OTHER, BROADCAST, GROUP}
        restart(app)
        assert accepted(app) == {MAC, OTHER, BROADCAST, GROUP}
        app.remove_mac(mac=OTHER)
        app.set_multicast(macs=[SECOND_GROUP])
        assert accepted(app) == {MAC, BROADCAST, SECOND_GROUP}
        app.set_mac(mac=OTHER)
        app.set_multicast(macs=[])
        assert accepted(app) == {OTHER, BROADCAST}


@on("cx5", "cx3")
def test_the_modes_add_to_the_addresses(driver, nic):
    with filtering(driver, nic) as app:
        app.run()
        app.all_multicast()
        assert accepted(app) == set(ADDRESSES) - {OTHER}
        app.promiscuous()
        restart(app)
        assert accepted(app) == set(ADDRESSES)
        app.promiscuous(on=False)
        assert accepted(app) == set(ADDRESSES) - {OTHER}
        app.all_multicast(on=False)
        assert accepted(app) == {MAC, BROADCAST}


@on("cx5", "cx3")
def test_a_vlan_filter_with_an_id_shuts_out_untagged_frames(driver, nic):
    with filtering(driver, nic) as app:
        app.run(rx_offloads=["VLAN_FILTER"])
        assert accepted_vlans(app) == set(VLANS)
        app.vlan_filter(id=5)
        app.vlan_filter(id=4094)
        assert accepted_vlans(app) == {5, 4094}
        if driver is not OURS and releases.STOCK_FILTERS_BROADCAST_ONLY_AT_START:
            restart(app)
        assert accepted_vlans(app, BROADCAST) == {5, 4094}
        assert accepted_vlans(app, OTHER) == set()
        app.all_multicast()
        assert accepted_vlans(app, GROUP) == set(VLANS)
        app.promiscuous()
        assert accepted_vlans(app) == set(VLANS)
        app.promiscuous(on=False)
        app.vlan_filter(id=4094, on=False)
        restart(app)
        assert accepted_vlans(app) == {5}
        app.vlan_filter(id=5, on=False)
        assert accepted_vlans(app) == set(VLANS)


@ours_on("cx5")
def test_vlan_id_0_admits_untagged_and_priority_tagged_frames(driver, nic):
    frames = [Frame(mac=mac, vlan=vlan) for mac in (MAC, BROADCAST) for vlan in (None, 0, 42, 43)]
    with Puppet(driver, nic) as app:
        app.run(rx_offloads=["VLAN_FILTER"])
        app.vlan_filter(id=0)
        app.vlan_filter(id=42)
        assert queues_of(app, [*frames, Frame(mac=OTHER)]) == [0, 0, 0, None] * 2 + [None]
        assert queues_of(app, [with_tag(bytes(Frame()), 5 << 13)]) == [0]
        app.vlan_filter(id=0, on=False)
        assert queues_of(app, frames) == [None, None, 0, None] * 2


@ours_on("cx5", "cx3")
def test_the_vlan_filter_follows_its_offload(driver, nic):
    with Puppet(driver, nic) as app:
        app.run(rx_offloads=["VLAN_FILTER"])
        app.vlan_filter(id=5)
        app.set_vlan_offload(mask=0)
        assert accepted_vlans(app) == set(VLANS)
        app.set_vlan_offload(mask=2)  # RTE_ETH_VLAN_FILTER_OFFLOAD
        assert accepted_vlans(app) == {5}
        app.stop()
        app.run()
        assert accepted_vlans(app) == set(VLANS)


@ours_on("cx5", "cx3")
def test_the_lists_fill_up_and_leave_nothing_behind(driver, nic):
    unicast = [f"02:00:00:00:01:{index:02x}" for index in range(127)]
    groups = [f"01:00:5e:00:01:{index:02x}" for index in range(128)]
    with Puppet(driver, nic) as app:
        app.run(rx={"descs": 512})
        objects = app.model_objects()
        for mac in unicast:
            app.add_mac(mac=mac)
        app.set_multicast(macs=groups)
        assert app.refusal("add_mac", mac=OTHER) == errno.ENOSPC
        assert app.refusal("set_multicast", macs=[*groups, GROUP]) == errno.ENOSPC
        assert app.refusal("set_multicast", macs=[GROUP, OTHER]) == errno.EINVAL
        samples = unicast[::9] + groups[::9] + groups[-1:]
        assert accepted(app, [*samples, OTHER, GROUP]) == set(samples)
        for mac in unicast:
            app.remove_mac(mac=mac)
        app.set_multicast(macs=[BROADCAST, BROADCAST])
        assert accepted(app) == {MAC, BROADCAST}
        assert app.model_objects() == objects


@pytest.mark.parametrize("nic, step", [("cx5", 2), ("cx3", 8)])
def test_many_vlan_ids_come_and_go_around_an_address(nic, step):
    """Linux's table for multicast would not hold an entry for each hash class of so many."""
    with Puppet(OURS, nic) as app:
        app.run(rx_offloads=["VLAN_FILTER"])
        objects = app.model_objects()
        for vlan in range(6, 4095, step):
            app.vlan_filter(id=vlan)
        app.add_mac(mac=OTHER)
        app.vlan_filter(id=5)
        app.vlan_filter(id=6, on=False)
        for mac in (MAC, OTHER, BROADCAST):
            assert accepted_vlans(app, mac) == {5, 4094}
        app.remove_mac(mac=OTHER)
        assert accepted_vlans(app, OTHER) == set()
        for vlan in [5, *range(6, 4095, step)]:
            app.vlan_filter(id=vlan, on=False)
        assert accepted_vlans(app) == set(VLANS)
        restart(app)  # The kernel has grouped the same entries in another way.
        assert app.model_objects() == objects


def test_a_promiscuous_port_leaves_a_neighbour_its_frames():
    """The neighbour hashes nothing, and the promiscuous port everything."""
    with Puppet(OURS, "cx5", devices=harness.mlxring_members(2)) as app:
        app.run(port=0)
        app.run(port=1, rss_types=RSS_ALL)
        app.promiscuous(port=1)
        frames = mixture(1)
        assert queues_of(app, frames) == [0] * len(frames)
        assert app.receive(port=1) == []
        assert accepted(app, [OTHER], port=1) == {OTHER}
        app.promiscuous(port=1, on=False)
        assert accepted(app, [BROADCAST]) == {BROADCAST}
        assert app.frames(port=1) == [bytes(Frame(mac=BROADCAST))]


@pytest.mark.parametrize("first", [0, 1])
def test_a_promiscuous_port_leaves_a_neighbour_its_broadcast_and_groups(first):
    groups = [BROADCAST, NEIGHBOURS, GROUP]
    with Puppet(OURS, "cx5", devices=harness.mlxring_members(2)) as app:
        app.promiscuous(port=1)
        app.set_multicast(port=0, macs=[GROUP])
        for port in (first, 1 - first):
            app.run(port=port)
        assert accepted(app, [*groups, SECOND_GROUP]) == set(groups)
        assert app.frames(port=1) == [
            bytes(Frame(mac=mac)) for mac in (BROADCAST, NEIGHBOURS, SECOND_GROUP)]


@ours_on("cx5", "cx3", "cx3,sriov")
@pytest.mark.parametrize("mode", ["promiscuous", "all_multicast"])
def test_the_modes_get_the_groups_of_the_kernels_interface(driver, nic, mode):
    groups = [GROUP, "01:00:5e:00:00:01", NEIGHBOURS]
    with Puppet(driver, nic) as app:
        app.shell(command=f"ip maddress add {GROUP} dev sim0")
        app.run()
        objects = app.model_objects()
        app.call(mode)
        assert accepted(app, groups) == set(groups)
        restart(app)
        assert accepted(app, groups) == set(groups)
        app.call(mode, on=False)
        assert accepted(app, [GROUP]) == set()
        assert app.model_objects() == objects


def test_a_promiscuous_connectx3_follows_the_kernels_interface():
    with Puppet(OURS, "cx3", devargs=f"mac={OTHER}") as app:
        app.promiscuous()
        app.run()
        assert accepted(app) == set(ADDRESSES)
        app.shell(command=f"ip maddress add {GROUP} dev sim0")
        deadline = time.monotonic() + 10
        while not accepted(app, [GROUP]):
            assert time.monotonic() < deadline
            time.sleep(0.1)


def test_a_connectx3_vf_explains_what_its_host_refuses():
    with Puppet(OURS, "cx3,vf") as app:
        app.run()
        assert app.refusal("promiscuous") == app.refusal("all_multicast") == errno.ENOTSUP
        assert "list the addresses and groups" in app.log
        assert app.refusal("add_mac", mac=OTHER) == errno.EADDRNOTAVAIL
        assert "bridge fdb add" in app.log
        assert accepted(app) == {MAC, BROADCAST}
        app.shell(command=f"PATH=$PATH:/sbin bridge fdb add {OTHER} dev sim0 self")
        app.add_mac(mac=OTHER)
        app.set_multicast(macs=[GROUP])
        assert accepted(app) == {MAC, BROADCAST, OTHER, GROUP}


def test_a_connectx3_vf_starts_without_refused_modes_but_not_without_an_address():
    with Puppet(OURS, "cx3,vf") as app:
        app.promiscuous()
        app.all_multicast()
        app.add_mac(mac=OTHER)
        app.prepare()
        assert app.refusal("start") == errno.EADDRNOTAVAIL
        assert "an address that it does not own" in app.log
        app.remove_mac(mac=OTHER)
        app.start()
        assert "starts with promiscuous mode off" in app.log
        assert "starts with all-multicast mode off" in app.log
        assert accepted(app) == {MAC, BROADCAST}
        assert app.refusal("promiscuous") == errno.ENOTSUP


@pytest.mark.parametrize("options", [[], ["--disable-device-start"]])
def test_testpmd_forwards_on_a_connectx3_vf(options):
    """It turns promiscuous mode on, after the start or before it."""
    with Testpmd(OURS.probe_args(), [f"--eth-peer=0,{MAC}", *options], nics=["cx3,vf"]) as pmd:
        pmd.command("port start 0")
        pmd.command("start tx_first")
        pmd.wait_for_packets(0, 1000)
        assert "the host refuses this virtual function" in pmd.output


@ours_on("cx5", "cx3")
def test_no_frame_is_lost_or_doubled_while_filters_change(driver, nic):
    """A burst for 02:00:00:00:00:00 circles through the port all the while."""
    changes = ["set promisc 0 off", "set allmulti 0 on", f"mac_addr add 0 {OTHER}",
               f"mcast_addr add 0 {GROUP}", "set promisc 0 on", f"mac_addr remove 0 {OTHER}",
               f"mcast_addr remove 0 {GROUP}", "set allmulti 0 off"]
    if nic == "cx5":
        changes += ["port config 0 rss reta (0,1),(1,0)", "port config all rss udp",
                    "port config 0 rss reta (0,0),(1,1)", "port config all rss ip"]
    with Testpmd(driver.probe_args(), ["--rxq=2", "--txq=2", "--no-flush-rx"], nics=[nic]) as pmd:
        pmd.command("mac_addr add 0 02:00:00:00:00:00")
        pmd.command("start tx_first")
        for change in changes * 3:
            pmd.command(change)
        pmd.wait_for_packets(0, 1000)
        pmd.command("stop")
        pmd.command("set fwd rxonly")
        pmd.command("start")
        sent = pmd.port_stats(0)["tx_packets"]
        pmd.wait_for_packets(0, sent)
        assert pmd.port_stats(0)["rx_packets"] == sent
        assert "net_mlxring:" not in pmd.output

# SPDX-License-Identifier: BSD-3-Clause
"""The link and its settings, link events, and the removal of an adapter."""

import errno
import json

import pytest

from support import harness
from support.frames import udp
from support.ports import OURS, STOCK, on, ours_on
from support.puppet import Puppet

LSC, RMV = 1 << 1, 1 << 3  # RTE_ETH_DEV_INTR_*
SPEED_FLAGS = {1: 1 << 5, 10: 1 << 8, 25: 1 << 10, 40: 1 << 11, 50: 1 << 12, 56: 1 << 13,
               100: 1 << 14}
QUIET_MS = 150
OTHER, GROUP = "02:00:00:00:00:42", "01:00:5e:00:00:42"


def assert_loops(app, port=0):
    assert app.send([udp()], port=port) == 1
    assert app.frames(port=port) == [udp()]


@on("cx5", "cx4lx", "cx3")
def test_speed_and_firmware(driver, nic):
    gigabits, firmware = {"cx5": (100, "16.35.2000"), "cx4lx": (25, "14.32.1010"),
                          "cx3": (40, "2.42.5000")}[nic]
    with Puppet(driver, nic) as app:
        app.run()
        assert app.link() == {"up": True, "speed": gigabits * 1000, "full_duplex": True,
                              "autoneg": True}
        assert app.info()["speed_capa"] & SPEED_FLAGS[gigabits]
        assert app.info()["dev_flags"] & (LSC | RMV) == LSC | RMV
        assert app.firmware() == firmware
        assert app.firmware(size=len(firmware)) == len(firmware) + 1


@pytest.mark.parametrize("nic, gigabits", [("cx5", [1, 10, 25, 40, 50, 100]), ("cx3", [1, 10, 40])])
def test_speeds_are_known_before_the_link_is_up(nic, gigabits):
    with Puppet(OURS, nic, devices=[]) as app:
        app.cable(plugged=False)
        app.probe(device=OURS.device())
        assert not app.link()["up"]
        assert app.info()["speed_capa"] == sum(SPEED_FLAGS[speed] for speed in gigabits)


@on("cx5", "cx3")
def test_flow_control(driver, nic):
    with Puppet(driver, nic) as app:
        app.run()
        for mode in (0, 3, 2, 1):
            app.set_flow_ctrl(mode=mode)
            assert app.flow_ctrl() == mode
        assert app.refusal("set_flow_ctrl", mode=3, autoneg=True) == errno.EINVAL
        app.stop()
        app.start()
        assert app.flow_ctrl() == 1


def test_flow_control_refusals():
    with Puppet(OURS, "cx5,vf") as app:
        assert app.refusal("set_flow_ctrl", mode=4) == errno.EINVAL
        assert app.refusal("set_flow_ctrl", mode=0) == errno.ENOTSUP
        assert "cannot set flow control" in app.log


@on("cx5", "cx3")
def test_link_events_follow_the_cable(driver, nic):
    with Puppet(driver, nic) as app:
        app.run()
        app.stop()
        app.run(lsc=True)
        app.watch_events()
        for _ in range(2):
            app.cable(plugged=False)
            assert app.event() == "0 down" and not app.link()["up"]
            app.cable(plugged=True)
            assert app.event() == "0 up" and app.link()["up"]
        assert_loops(app)


@ours_on("cx5", "cx3")
def test_link_events_follow_the_interface(driver, nic):
    with Puppet(driver, nic) as app:
        app.run(lsc=True)
        app.watch_events()
        app.set_link(up=False)
        assert not app.link()["up"]
        assert app.event() == "0 down"
        app.shell(command="ip link set sim0 up")
        assert app.event() == "0 up"
        app.shell(command="ip link set sim0 mtu 1600")
        assert app.event(milliseconds=QUIET_MS) is None
        assert_loops(app)


def test_link_events_reach_only_the_ports_concerned():
    devices = [*harness.mlxring_ports(), *harness.mlxring_members(3, first=2)[1:]]
    with Puppet(OURS, "cx3,ports=2", devices=devices) as app:
        for port in range(4):
            app.run(port, lsc=port != 3)
        app.watch_events()
        app.cable(nic_port=1, plugged=False)
        assert {app.event(), app.event()} == {"0 down", "2 down"}
        app.stop(port=0)
        app.close(port=0)
        app.cable(nic_port=1, plugged=True)
        assert app.event() == "2 up"
        app.cable(nic_port=2, plugged=False)
        assert app.event() == "1 down"
        assert app.event(milliseconds=QUIET_MS) is None


@on("cx5", "cx3")
def test_removal_is_announced(driver, nic):
    with Puppet(driver, nic) as app:
        app.run(rmv=True)
        app.watch_events()
        assert not app.is_removed()
        app.unplug()
        assert app.event() == "0 removed"
        assert app.is_removed()
        if driver is OURS:
            assert app.event(milliseconds=QUIET_MS) is None


def cpu_ticks(app):
    """The user and system time of the application, which is its shell's parent."""
    fields = app.shell(command="cat /proc/$PPID/stat").split()
    return int(fields[13]) + int(fields[14])


@pytest.mark.parametrize("nic, devargs", [("cx5", ""), ("cx5", "srq=list"), ("cx3", ""),
                                          ("cx3", "srq=list")])
def test_ports_close_after_removal(nic, devargs):
    with Puppet(OURS, nic, devices=harness.mlxring_members(3, devargs=devargs)) as app:
        for port in range(3):
            app.run(port, rmv=port != 2, rx={"share_group": 1 if devargs else 0})
        app.watch_events()
        assert_loops(app)
        app.send([udp()] * 5, step=False)
        app.unplug()
        assert {app.event(), app.event()} == {"0 removed", "1 removed"}
        before = cpu_ticks(app)
        assert app.event(milliseconds=2 * QUIET_MS) is None
        assert cpu_ticks(app) - before < 15  # A thread that spins would take 30.
        assert app.is_removed(port=2) and not app.link(port=2)["up"]
        assert app.stats()["ipackets"] == app.xstats()["rx_good_packets"] == 1
        assert app.frames() == []
        for port in range(3):
            app.stop(port=port)
        assert app.mbufs_in_use() == 0 and app.xstats()["mlxring_rings"] == 0
        assert app.refusal("start") == errno.EIO
        for port in range(3):
            app.remove(port=port)
        assert "cannot destroy" not in app.log and "keeping ring memory" not in app.log


@ours_on("cx5", "cx3")
@pytest.mark.parametrize("cause, event", [("unplug", "removed"), ("cable", "down")])
def test_a_callback_closes_its_port(driver, nic, cause, event):
    with Puppet(driver, nic, devices=harness.mlxring_members(2)) as app:
        for port in range(2):
            app.run(port, lsc=event == "down", rmv=True)
        app.watch_events(closes=True)
        app.call(cause, plugged=False)
        assert {app.event() for _ in range(4)} == {
            f"{port} {what}" for port in range(2) for what in (event, "closed")}
        assert app.port_count() == app.mbufs_in_use() == 0


@ours_on("cx5", "cx3")
def test_stopped_and_armed_queues_close_after_removal(driver, nic):
    with Puppet(driver, nic) as app:
        app.run(rx_queues=2, tx_queues=2, rx_interrupts=True)
        app.rx_listen()
        app.rx_arm()
        app.rx_stop(queue=1)
        app.tx_stop(queue=1)
        app.unplug()
        assert app.refusal("rx_start", queue=1) == errno.EIO
        app.stop()
        app.remove()
        assert app.mbufs_in_use() == 0


def test_close_waits_for_a_callback():
    with Puppet(OURS, "cx5") as app:
        app.run(lsc=True)
        app.watch_events(lingers_ms=200)
        app.cable(plugged=False)
        assert app.event() == "0 down"
        app.stop()
        app.remove()
        assert app.event(milliseconds=0) == "0 still open"
        assert app.model_objects() == 0


def promiscuity(app):
    """The model's veth has no unicast filter, so an added address counts here too."""
    return json.loads(app.shell(command="ip -details -json link show sim0"))[0]["promiscuity"]


def addresses(app):
    """What the kernel would give to a virtual function's e-switch."""
    entries = json.loads(app.shell(command="PATH=$PATH:/sbin bridge -json fdb show dev sim0"))
    return {entry["mac"] for entry in entries}


@pytest.mark.parametrize("driver, nic", [
    (STOCK, "cx5,vf"), (OURS, "cx5,vf"), (OURS, "cx5,sf"), (harness.FRONT_END, "cx5,sf")],
    ids=lambda each: getattr(each, "name", each))
def test_a_virtual_or_sub_function_tells_the_kernel_what_it_accepts(driver, nic):
    sub_function = "net_mlxring0" if driver is OURS else "auxiliary:mlx5_core.sf.0"
    eal = [*harness.eal_args(), *driver.load_args, "-a", "auxiliary:mlx5_core.sf.9"]
    with Puppet(driver, nic, eal=eal, devices=[sub_function] if "sf" in nic else None) as app:
        app.run()
        app.add_mac(mac=OTHER)
        app.set_multicast(macs=[GROUP])
        assert addresses(app) >= {OTHER, GROUP}
        before = promiscuity(app)
        for promiscuous in (True, False):
            app.promiscuous(on=promiscuous)
            assert promiscuity(app) == before + promiscuous
            assert_loops(app)
        if driver is not STOCK:  # net_mlx5 leaves the address there.
            app.remove_mac(mac=OTHER)
            assert addresses(app) & {OTHER, GROUP} == {GROUP}


@ours_on("cx5,vf", "cx5", "cx3,vf")
def test_only_a_started_mlx5_virtual_function_changes_the_interface(driver, nic):
    # The host refuses a ConnectX-3 VF another address.
    with Puppet(driver, nic, devargs="" if nic == "cx3,vf" else f"mac={OTHER}") as app:
        app.promiscuous(on=True)
        app.run()
        assert (promiscuity(app) > 0) == (OTHER in addresses(app)) == (nic == "cx5,vf")
        app.stop()
        app.all_multicast(on=True)
        assert promiscuity(app) == 0 and OTHER not in addresses(app)

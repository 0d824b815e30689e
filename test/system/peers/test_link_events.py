# SPDX-License-Identifier: BSD-3-Clause
"""Changes of link and removal of an adapter, as libibverbs and the stock drivers see them."""

import ctypes
import errno
import os
import re
import select
import stat

import pytest

from support import harness
from support.harness import families
from system.peers.sandbox import Background, Testpmd, control, inside, shell, wait_until

ASYNC_FD_OFFSET = 268  # in struct ibv_context


def is_running(netdev):
    return " state UP " in shell(f"ip link show {netdev}")


def watch(device):
    watcher = Background(["ibv_asyncwatch", "-d", device])
    watcher.wait_for("async event FD")
    return watcher


def port_events(device, port, far_end):
    near_end = "sim0" if port == 1 else "sim0p2"
    changes = [lambda: shell(f"ip link set {near_end} down"),
               lambda: shell(f"ip link set {near_end} up"),
               lambda: shell(f"ip link set {far_end} down"),
               lambda: shell(f"ip link set {far_end} up"),
               lambda: control().set_cable(0, port, False),
               lambda: control().set_cable(0, port, True)]
    with watch(device) as watcher:
        for count, change in enumerate(changes, 1):
            assert not change()
            watcher.wait_for("event_type", count)
            up = count % 2 == 0
            wait_until(lambda: is_running(near_end) == up, "the netdev's state")
            assert ("PORT_ACTIVE" in shell(f"ibv_devinfo -d {device} -i {port}")) == up
        events = re.findall(r"IBV_EVENT_(\w+) .*port (\d)", watcher.output)
    assert events == [("PORT_ERR", str(port)), ("PORT_ACTIVE", str(port))] * 3, events
    assert control().set_cable(0, 3, False) == control().set_cable(7, 1, False) == -errno.ENODEV


@pytest.mark.parametrize("nics, wire, device, port, far_end", [
    (["cx5"], "loop", "mlx5_0", 1, "peer0"),
    (["cx5", "cx3"], "pair", "mlx5_0", 1, "sim1"),
    (["cx3,ports=2"], "loop", "mlx4_0", 2, "peer0p2")])
def test_each_change_of_link_is_one_event(nics, wire, device, port, far_end):
    inside(port_events, device, port, far_end, nics=nics, wire=wire)


def libibverbs():
    verbs = ctypes.CDLL("libibverbs.so.1", use_errno=True)
    verbs.ibv_get_device_list.restype = ctypes.POINTER(ctypes.c_void_p)
    verbs.ibv_get_device_name.restype = ctypes.c_char_p
    verbs.ibv_open_device.restype = verbs.ibv_alloc_pd.restype = ctypes.c_void_p
    return verbs


def disassociation(device):
    verbs = libibverbs()
    ours, = (entry for entry in map(ctypes.c_void_p, verbs.ibv_get_device_list(None)[:2])
             if verbs.ibv_get_device_name(entry) == device.encode())
    context = ctypes.c_void_p(verbs.ibv_open_device(ours))
    pd = ctypes.c_void_p(verbs.ibv_alloc_pd(context))
    with watch(device) as watcher:
        assert control().remove_adapter(0) == 0
        watcher.wait_for("IBV_EVENT_DEVICE_FATAL")
    assert verbs.ibv_query_device(context, ctypes.create_string_buffer(512)) == errno.EIO
    assert verbs.ibv_alloc_pd(context) is None and ctypes.get_errno() == errno.EIO
    assert verbs.ibv_dealloc_pd(pd) == errno.EIO
    assert verbs.ibv_close_device(context) == 0
    assert verbs.ibv_open_device(ours) is None
    assert re.findall(r"mlx\d_\d", shell("ibv_devices")) == ["mlx5_1"]
    assert "sim0:" not in shell("ip link")
    wait_until(lambda: not is_running("sim1"), "the other end to lose its link")
    assert control().remove_adapter(0) == control().set_cable(0, 1, True) == -errno.ENODEV


@pytest.mark.parametrize("nic, device", [("cx5", "mlx5_0"), ("cx3", "mlx4_0")])
def test_a_removed_adapter_fails_every_command(nic, device):
    inside(disassociation, device, nics=[nic, "cx5"], wire="pair")


def quiet_after_close():
    verbs = libibverbs()
    context = verbs.ibv_open_device(ctypes.c_void_p(verbs.ibv_get_device_list(None)[0]))
    events = os.dup(ctypes.c_int.from_address(context + ASYNC_FD_OFFSET).value)
    assert stat.S_ISSOCK(os.fstat(events).st_mode)
    assert verbs.ibv_close_device(ctypes.c_void_p(context)) == 0
    assert select.select([events], [], [], 0) == ([], [], [])


def test_closing_a_context_wakes_nobody():
    """net_mlx4 closes its context while EAL's interrupt thread still watches the events."""
    inside(quiet_after_close)


def stock_callbacks():
    with Testpmd(harness.STOCK.probe_args(), events=True) as pmd:
        for count, (plugged, status) in enumerate([(False, "down"), (True, "up")], 1):
            assert control().set_cable(0, 1, plugged) == 0
            pmd.wait_for("link state change event", count)
            assert f"Link status: {status}" in pmd.command("show port info 0")
        pmd.command("start tx_first")
        pmd.wait_for_packets(0, 1000)
        assert control().remove_adapter(0) == 0
        pmd.wait_for("device removal event")
        pmd.wait_for("Now total ports is 0")


@families
def test_the_stock_drivers_call_back(nic):
    inside(stock_callbacks, nics=[nic])

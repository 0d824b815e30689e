# SPDX-License-Identifier: BSD-3-Clause
"""How Linux presents an mlx5 function in switchdev mode, in a bond, and as a sub-function."""

import errno
import os
import re
import sys

import pytest

from model.devx_script import ECHO, START, payload, run
from model.stock_testpmd import LENGTH, circulate, stock
from support import harness
from support.testpmd import Testpmd

UPLINK, NO_VPORT = 0xffff, -1
SUBFUNCTION = "auxiliary:mlx5_core.sf.0"


def in_sysfs(script, *nics):
    result = harness.run_on_model(["sh", "-ec", f"cd $SYSFS_PATH; {script}"], nics=nics)
    return result.stdout.split()


def verbs_devices(*nics):
    listing = harness.run_on_model(["ibv_devinfo"], nics=nics).stdout
    return sorted(re.findall(r"hca_id:\s+(\S+)", listing))


@pytest.mark.parametrize("nic", ["cx5", "cx5,vf", "cx5,sf", "cx5,bond"])
def test_no_vport_is_reported_outside_switchdev_mode(nic):
    assert run("open vport 1 vport 2", nic=nic).values("vport", "errno", "vport") == [
        (0, NO_VPORT), (errno.EINVAL, NO_VPORT)]


def test_the_uplink_is_the_last_port_in_switchdev_mode():
    outcome = run("open vport 1 vport 2 vport 3", nic="cx5,switchdev")
    assert outcome.values("vport", "errno", "vport") == [
        (errno.EOPNOTSUPP, NO_VPORT), (0, UPLINK), (errno.EINVAL, NO_VPORT)]
    listing = harness.run_on_model(["ibv_devinfo"], nics=["cx5,switchdev"]).stdout
    assert re.findall(r"port:\s+(\d+)", listing) == ["1", "2"]


def test_a_devx_sq_does_not_reach_the_cable_in_switchdev_mode():
    outcome = run(f"{START} {ECHO} counters", nic="cx5,switchdev")
    assert len(outcome.all("tx_cq")) == 1 and not outcome.all("rx_cq")
    assert outcome.values("counters", "tx_frames", "tx_no_rule") == [(0, 1)]


def test_the_verbs_sqs_of_net_mlx5_reach_the_cable_in_switchdev_mode():
    with stock(["cx5,switchdev"], devargs="dv_flow_en=0") as pmd:
        circulate(pmd, [0], 1000)


def test_only_physical_functions_name_their_port_and_switch():
    assert in_sysfs("grep -r . class/net/*/phys_*", "cx5,switchdev", "cx5", "cx5,vf", "cx5,sf") == [
        "class/net/sim0/phys_port_name:p0", "class/net/sim0/phys_switch_id:005e00feff000002",
        "class/net/sim1/phys_port_name:p1", "class/net/sim1/phys_switch_id:015e00feff000002"]


def test_each_bond_has_one_verbs_device_on_its_first_function():
    nics = ["cx5,bond", "cx5,bond", "cx5", "cx5,bond", "cx5,bond"]
    assert verbs_devices(*nics) == ["mlx5_2", "mlx5_bond_0", "mlx5_bond_1"]
    assert in_sysfs("cd bus/pci/devices; ls -d */infiniband/*", *nics) == [
        "0000:5e:00.0/infiniband/mlx5_bond_0", "0000:5e:00.2/infiniband/mlx5_2",
        "0000:5e:00.3/infiniband/mlx5_bond_1"]
    assert in_sysfs("cat class/net/sim4/master/bonding/slaves", *nics) == ["sim3", "sim4"]


@pytest.mark.parametrize("nic, state", [("cx5", 0), ("cx5,bond", 1)])
def test_the_lag_state_shows_a_bond_and_the_count_of_lag_ports_does_not(nic, state):
    outcome = run("open vport 1 lag", nic=nic)
    assert outcome.one("vport").lag_ports == 2
    assert outcome.values("lag", "status", "state") == [(0, state)]


def test_a_virtual_function_has_no_lag():
    outcome = run("open vport 1 lag", nic="cx5,vf", breaks="unadvertised-capability")
    assert outcome.one("vport").lag_ports == 0 and outcome.one("lag").status != 0


def test_a_subfunction_lies_below_its_pci_function_and_has_no_pci_name():
    found = in_sysfs("cd class/infiniband/mlx5_0/device; pwd -P; ls . net; cat uevent ../numa_node",
                     "cx5,sf")
    assert found[0].endswith("/0000:5e:00.0/mlx5_core.sf.0") and found[-1] == "0"
    assert "sim0" in found and "numa_node" not in found and "PCI_SLOT_NAME" not in "".join(found)
    assert run(f"{START} {ECHO}", nic="cx5,sf").one("rx_cq").data == payload(60)


def on_subfunction(*device_args):
    return Testpmd(device_args, [f"--txpkts={LENGTH}", "--no-flush-rx"], nics=["cx5,sf"])


def assert_subfunction_forwards(pmd):
    info = pmd.command("show port info 0")
    assert "Device name: mlx5_core.sf.0" in info and "Driver name: mlx5_auxiliary" in info
    # Only the parent has a numa_node. "show port info" would print 0 for an unknown node too.
    devices = pmd.command("show device info all")
    assert re.findall(r"(?s)Bus name: auxiliary.*?Connect to socket: (-?\d+)", devices) == ["0"]
    circulate(pmd, [0], 1000)


@pytest.mark.parametrize("device_args", [("-a", SUBFUNCTION), ()], ids=["allowed", "scanned"])
def test_net_mlx5_forwards_on_a_subfunction(device_args):
    with on_subfunction(*device_args) as pmd:
        assert_subfunction_forwards(pmd)


def test_net_mlx5_hot_plugs_a_subfunction():
    with on_subfunction("--no-pci", "-a", "auxiliary:mlx5_core.sf.7") as pmd:
        assert "Number of available ports: 0" in pmd.command("show port summary all")
        for _ in range(2):
            pmd.command(f"port attach {SUBFUNCTION}")
            pmd.command("port start 0")
            assert_subfunction_forwards(pmd)
            pmd.command("port stop 0")
            assert "Now total ports is 0" in pmd.command("port detach 0")


@pytest.mark.parametrize("nic, passed_on", [("cx5", False), ("cx5,vf", True), ("cx5,sf", True)])
def test_net_mlx5_passes_its_modes_to_the_netdev_unless_on_a_physical_function(nic, passed_on):
    with Testpmd([], nics=[nic]) as pmd:
        enter = ["nsenter", f"--target={pmd.process.pid}", "--net"]
        if os.geteuid() != 0:
            enter += ["--user", "--preserve-credentials"]
        for mode, on in ("on", passed_on), ("off", False):
            pmd.command(f"set promisc 0 {mode}")
            pmd.command(f"set allmulti 0 {mode}")
            flags = harness.run([*enter, "ip", "link", "show", "sim0"]).stdout
            assert ("PROMISC" in flags, "ALLMULTI" in flags) == (on, on)


def test_only_the_auxiliary_devices_of_sys_are_the_models():
    script = """import ctypes, os
realpath = ctypes.CDLL(None).realpath
realpath.restype = ctypes.c_char_p
print(*os.listdir("/sys/bus/auxiliary/devices"))
for path in b"auxiliary/devices/mlx5_core.sf.1/..", b"auxiliary/devices/mlx5_core.sf.0", b"":
    print((realpath(b"/sys/bus/" + path, None) or b"none").decode())
print(realpath(None, None))"""
    found = harness.run_on_model([sys.executable, "-c", script], nics=["cx5", "cx5,sf"])
    listed, parent, *others = found.stdout.splitlines()
    assert listed == "mlx5_core.sf.1" and parent.endswith("/bus/pci/devices/0000:5e:00.1")
    assert others == ["none", "/sys/bus", "None"]


@pytest.mark.parametrize("nic, error", [("cx5", 0), ("cx5,no-clock", errno.EOPNOTSUPP)])
def test_libmlx5_cannot_read_a_hidden_clock(nic, error):
    assert run("open read_clock", nic=nic).one("clock").errno == error

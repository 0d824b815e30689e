# SPDX-License-Identifier: BSD-3-Clause
"""Each testpmd command line here works on the stock driver, and on ours under mlxring-run."""

import re

import pytest

from support.harness import families, pci_address
from support.releases import MEMBER
from system.peers.drop_in import TUNED_DEVARGS, circulate, drivers
from system.peers.programs import mlxring_run
from system.peers.sandbox import Testpmd, every_driver, inside

STOCK_NAMES = {"cx5": "mlx5_pci", "cx3": "net_mlx4"}
# DPDK 23.11 renamed this devarg.


def start(driver, *args):
    return Testpmd(*args, launcher=mlxring_run() if driver == "mlxring" else ())


def name(driver, nic):
    return "net_mlxring" if driver == "mlxring" else STOCK_NAMES[nic]


def one_port(driver, nic, eal):
    with start(driver, eal) as pmd:
        assert drivers(pmd) == [name(driver, nic)]
        # VPP appends any other number to the interface's name.
        numbers = re.findall(r"Switch Port Id: (\d+)", pmd.command("show port info 0"))
        assert numbers == ([] if name(driver, nic) == "net_mlx4" else ["65535"])
        circulate(pmd)


@every_driver
@pytest.mark.parametrize("nic, eal", [
    ("cx5", ["-a", f"{pci_address(0)},{TUNED_DEVARGS}"]), ("cx5", []),
    ("cx3,ports=2", ["-a", f"{pci_address(0)},port=1"])], ids=["tuned", "every device", "one port"])
def test_testpmd_forwards(driver, nic, eal):
    inside(one_port, driver, nic.split(",")[0], eal, nics=[nic])


def bond(driver, nic):
    members = ",".join(f"{MEMBER}={pci_address(index)}" for index in (0, 1))
    eal = ["-a", pci_address(0), "-a", pci_address(1), "--vdev", f"net_bonding0,mode=0,{members}"]
    with start(driver, eal, ["--portmask=4"]) as pmd:
        assert drivers(pmd) == [name(driver, nic)] * 2 + ["net_bonding"]
        circulate(pmd, 2)
        # Round robin uses both members.
        assert min(pmd.port_stats(member)["rx_packets"] for member in (0, 1)) > 100


@families
@every_driver
def test_net_bonding_takes_its_members_by_pci_address(driver, nic):
    inside(bond, driver, nic, nics=[nic] * 2)


def fail_safe(driver, nic):
    eal = ["-b", pci_address(0), "--vdev", f"net_failsafe0,dev({pci_address(0)})"]
    with start(driver, eal) as pmd:
        assert drivers(pmd) == ["net_failsafe"]
        device = pmd.command(f"show device info {pci_address(0)}")
        assert re.findall(r"Driver name: (\S+)", device) == [name(driver, nic)]
        circulate(pmd)


@families
@every_driver
def test_net_failsafe_plugs_its_device_in(driver, nic):
    inside(fail_safe, driver, nic, nics=[nic])

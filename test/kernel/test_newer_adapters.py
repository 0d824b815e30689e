# SPDX-License-Identifier: BSD-3-Clause
"""Linux on a ConnectX-6 Dx and a ConnectX-7: link modes, FEC, modules, loopback and ESXi."""

import re

import pytest

from kernel import forwarding, stack
from kernel.guest import KERNELS, Guest, needs_x86
from support import esxi, harness

pytestmark = [needs_x86, pytest.mark.long]

MODEL = {"nics": ["cx6dx", "cx7", "cx4lx", "cx7,vf,esxi"], "wire": "pair"}
both_drivers = pytest.mark.parametrize("driver", [harness.STOCK, harness.MLXRING],
                                       ids=lambda driver: driver.name)
LINKS_UP = "; ".join(stack.await_link(f"sim{nic}") for nic in range(4))


@pytest.fixture(scope="module", params=KERNELS)
def guest(request):
    with Guest(request.param, **MODEL) as guest:
        yield guest


@pytest.mark.parametrize("name, firmware, best, speed", [
    ("sim0", "22.43.1014", 200, 200), ("sim1", "28.43.1014", 400, 200),
    ("sim3", "28.43.1014", 400, 25)])
def test_link_modes(guest, name, firmware, best, speed):
    text = guest.output(f"ethtool -i {name}; ethtool {name}")
    assert f"firmware-version: {firmware}" in text and f"Speed: {speed}000Mb/s" in text
    assert sorted({int(number) for number in re.findall(r"(\d+)000base", text)}) == [
        each for each in (1, 10, 25, 40, 50, 100, 200, 400) if each <= best]


def test_a_forced_speed_has_its_own_fec(guest):
    def after(command):
        return guest.output(f"{command}; {LINKS_UP}; ethtool sim1; ethtool --show-fec sim1")

    assert "Active FEC encoding: LLRS" in after("ethtool --set-fec sim0 encoding llrs")
    text = after("ethtool -s sim0 speed 25000 autoneg off; ethtool --set-fec sim0 encoding baser")
    assert "Speed: 25000Mb/s" in text and "Active FEC encoding: BaseR" in text
    text = after("ethtool -s sim0 autoneg on; ethtool --set-fec sim0 encoding auto")
    assert "Speed: 200000Mb/s" in text and "Active FEC encoding: RS" in text


def test_ethtool_decodes_each_kind_of_module(guest):
    for nic, (kind, speed) in enumerate([("QSFP28", 200), ("OSFP", 400), ("SFP", 25)]):
        text = guest.output(f"ethtool -m sim{nic}")
        assert re.search(rf"Identifier\s+: .*{kind}", text)
        assert re.search(rf"Vendor PN\s+: CABLE-{speed}G", text)


def test_the_imitated_kernel_gives_the_same_answers(guest):
    line = ["/usr/bin/python3", "-S", harness.ROOT / "test/kernel/ask_ethtool.py",
            *(f"sim{nic}" for nic in range(4))]
    real = guest.output(line)
    guest.run(LINKS_UP)
    nics = [nic.removesuffix(",esxi") for nic in MODEL["nics"]]
    assert real.splitlines() == harness.run_on_model(line, nics=nics).stdout.splitlines()
    assert "sim0 module 0300000080020000" in real and "sim1 module EIO" in real


def test_mlx5e_passes_its_loopback_test_without_a_looped_cable(guest):
    assert re.search(r"Loopback Test\s+0", guest.output("ethtool -t sim1"))


def test_mlx5e_carries_tcp(guest):
    with stack.two_hosts(guest):
        stack.assert_transfer(guest, 1 << 18)
        stack.assert_transfer(guest, 1 << 18, stack.NEAR, towards_near=True)


@both_drivers
def test_testpmd_forwards(guest, driver):
    forwarding.assert_forwards(guest, driver)


@both_drivers
def test_loopback_mode_and_the_module(guest, driver):
    own = f"--eth-peer=0,{harness.mac_address(0)}"
    with guest.testpmd(driver.probe_args(), [own, "--port-topology=loop"]) as pmd:
        assert "CABLE-200" in re.sub(r".*\| |\s", "", pmd.command("show port 0 module_eeprom"))
        for command in "port stop 0", "port config 0 loopback 1", "port start 0", "start tx_first":
            pmd.command(command)
        pmd.wait_for_packets(0, 300)
        pmd.command("stop")


def test_the_driver_has_the_kernels_fec_and_largest_mtu(guest):
    with guest.testpmd(harness.MLXRING.probe_args()) as pmd:
        assert "length of RX packet: 9996" in pmd.command("show port info 0")
        assert "200 Gbps : auto rs" in pmd.command("show port 0 fec capabilities")
        assert "rs" in pmd.command("show port 0 fec_mode").split()
    with guest.testpmd([*harness.MLXRING.load_args, "--vdev", harness.MLXRING.device(2)]) as pmd:
        for mode in "baser", "off", "rs":
            pmd.command(f"set port 0 fec_mode {mode}")
            assert mode in pmd.command("show port 0 fec_mode").split()
    guest.run(f"ethtool --set-fec sim2 encoding auto; {LINKS_UP}")


@both_drivers
def test_under_esxi_a_vlan_of_the_filter_gets_an_interface(guest, driver, tmp_path):
    devices = [word for nic in (2, 3) for word in (driver.probe_option, driver.device(nic))]
    options = ["--forward-mode=rxonly", f"--eth-peer=0,{harness.mac_address(3)}"]
    with guest.testpmd([*driver.load_args, *devices], options, esxi.disguise(tmp_path)) as pmd:
        def burst_arrives():
            for command in "clear port stats all", "start tx_first":
                pmd.command(command)
            pmd.wait_for_packets(0, forwarding.FIRST_BURST)  # The other way has no tag.
            pmd.command("stop")
            return pmd.port_stats(1)["rx_packets"] == forwarding.FIRST_BURST

        for command in ("port stop all", "tx_vlan set 0 7", "vlan set filter on 1",
                        "port start all", "set promisc 1 off"):
            pmd.command(command)
        assert not burst_arrives()
        pmd.command("rx_vlan add 7 1")
        assert burst_arrives()
    assert guest.output("ip link show type vlan") == ""

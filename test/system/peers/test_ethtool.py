# SPDX-License-Identifier: BSD-3-Clause
"""What the model answers to SIOCETHTOOL, as ethtool and the stock drivers read it."""

import re

import pytest

from support import harness
from system.peers.sandbox import Testpmd, control, inside, shell


def counters(text):
    return {name: int(value) for name, value in re.findall(r"^ *(\w+): (\d+)\s*$", text, re.M)}


def description(driver, firmware, speeds):
    info = shell("ethtool -i sim0")
    assert f"driver: {driver}\n" in info and f"firmware-version: {firmware}" in info
    assert "bus-info: 0000:5e:00.0\n" in info
    assert re.search(rf"fw_ver:\s+{firmware}\n", shell("ibv_devinfo"))
    settings = shell("ethtool sim0")
    assert sorted({int(n) for n in re.findall(r"(\d+)000base", settings)}) == speeds
    assert f"Speed: {speeds[-1]}000Mb/s" in settings and "Link detected: yes" in settings
    control().set_cable(0, 1, False)
    settings = shell("ethtool sim0")
    assert "Speed: Unknown!" in settings and "Link detected: no" in settings
    assert "driver: veth" in shell("ethtool -i peer0")


@pytest.mark.parametrize("nic, driver, firmware, speeds", [
    ("cx5", "mlx5_core", "16.35.2000", [1, 10, 25, 40, 50, 100]),
    ("cx6dx", "mlx5_core", "22.43.1014", [1, 10, 25, 40, 50, 100, 200]),
    ("cx7", "mlx5_core", "28.43.1014", [1, 10, 25, 40, 50, 100, 200, 400]),
    ("cx4lx", "mlx5_core", "14.32.1010", [1, 10, 25]),
    ("cx3", "mlx4_en", "2.42.5000", [1, 10, 40])])
def test_ethtool_describes_the_adapter(nic, driver, firmware, speeds):
    inside(description, driver, firmware, speeds, nics=[nic])


def test_a_pair_runs_at_the_best_speed_of_both():
    result = harness.run_on_model(["/usr/sbin/ethtool", "sim0"], nics=["cx4lx", "cx3"], wire="pair")
    assert "Speed: 10000Mb/s" in result.stdout


def refusals():
    assert "Invalid argument" in shell("ethtool -A sim0 autoneg on", check=False)
    assert "not supported" in shell("ethtool -A sim1 rx off", check=False)
    assert not [name for name in counters(shell("ethtool -S sim1")) if name.endswith("_phy")]


def test_what_linux_refuses_is_refused():
    inside(refusals, nics=["cx5", "cx5,vf"])


def stock_view(firmware, speed, has_xstats):
    with Testpmd(harness.STOCK.probe_args(), ["--forward-mode=rxonly"]) as pmd:
        info = pmd.command("show port info 0")
        assert f"Firmware-version: {firmware}" in info and f"Link speed: {speed} Gbps" in info

        assert "Rx pause: on" in pmd.command("show port 0 flow_ctrl")
        shell("ethtool -A sim0 rx off tx off")
        assert "Rx pause: off" in pmd.command("show port 0 flow_ctrl")
        pmd.command("set flow_ctrl rx on 0")
        assert re.search(r"RX:\s+on", shell("ethtool -a sim0"))

        pmd.command("start tx_first")
        pmd.wait_for_packets(0, 32)
        seen = counters(shell("ethtool -S sim0"))
        for side in "rx", "tx":
            assert (seen[f"{side}_packets_phy"], seen[f"{side}_bytes_phy"]) == (32, 32 * 68), seen
        if has_xstats:
            seen = counters(pmd.command("show port xstats 0"))
            assert (seen["rx_unicast_packets"], seen["tx_unicast_bytes"]) == (32, 32 * 64), seen
            assert (seen["tx_phy_packets"], seen["rx_broadcast_packets"]) == (32, 0), seen


@pytest.mark.parametrize("nic, firmware, speed", [("cx5", "16.35.2000", 100),
                                                  ("cx3", "2.42.5000", 40)])
def test_the_stock_drivers_read_it(nic, firmware, speed):
    inside(stock_view, firmware, speed, nic == "cx5", nics=[nic])

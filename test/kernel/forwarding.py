# SPDX-License-Identifier: BSD-3-Clause
"""testpmd in a guest, between two cabled adapters."""

from support import harness

FIRST_BURST = 32
LENGTH = 333
DRIVER_NAMES = {"mlxring": "net_mlxring", "front-end": "net_mlxring", "stock": "mlx5_pci"}


def forward(pmd, packets):
    """Returns the statistics of both ports, once each has received that many packets."""
    pmd.command(f"set txpkts {LENGTH}")
    pmd.command("start tx_first")
    for port in 0, 1:
        pmd.wait_for_packets(port, packets)
    pmd.command("stop")
    return [pmd.port_stats(port) for port in (0, 1)]


def assert_forwards(guest, driver, packets=1000, wrapper=()):
    with guest.testpmd(driver.probe_args(2), wrapper=wrapper) as pmd:
        info = pmd.command("show port info 1")
        stats = forward(pmd, packets)
    assert f"Driver name: {DRIVER_NAMES[driver.name]}\n" in info
    assert f"MAC address: {harness.mac_address(1).upper()}" in info
    assert sum(port["tx_packets"] - port["rx_packets"] for port in stats) == 2 * FIRST_BURST
    for port in stats:
        assert port["rx_bytes"] == LENGTH * port["rx_packets"]
        assert port["rx_errors"] == port["tx_errors"] == port["rx_missed"] == 0

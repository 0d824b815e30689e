# SPDX-License-Identifier: BSD-3-Clause
"""EAL's block list shares the adapters out between the stock driver and this one."""

from support import harness, releases
from support.frames import udp
from support.harness import families
from support.ports import OURS, STOCK
from support.puppet import Puppet


@families
def test_a_blocked_adapter_is_left_to_the_vdev(nic):
    """Under the model, EAL's PCI bus holds only the model's adapters."""
    eal = [*harness.eal_args(), *harness.LOAD_MLXRING, "-b", harness.pci_address(1)]
    with Puppet(OURS, nic, nic, devices=[OURS.device(1)], eal=eal, wire="pair") as app:
        assert app.port_count() == 2
        app.promiscuous(on=releases.ignores_own_addresses(STOCK, nic))
        for port in range(2):
            app.run(port=port)
        for port in range(2):
            frame = udp(dst=harness.mac_address(1 - port))
            assert app.send([frame], port=port) == 1
            assert app.frames(port=1 - port) == [frame]

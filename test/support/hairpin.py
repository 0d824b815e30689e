# SPDX-License-Identifier: BSD-3-Clause
"""A card with two ports for hairpin queues, each cabled to a port that shows what it has sent."""

from support import harness
from support.puppet import Puppet
from support.steering import Frame, item, to_queue

NICS = [1, 2, 0, 3]  # by port: those of the card, and then their far ends
BETWEEN_PORTS = {"manual": True, "explicit": True}
TURNING = [item("ETH"), item("IPV4"), item("UDP", dport=7)]


def turning(count=3):
    """Frames that match TURNING."""
    return [bytes(Frame(dport=7, sport=1000 + index, src=f"10.0.0.{index % 200 + 3}"))
            for index in range(count)]


def circle_in_the_adapter(pmd):
    """For a testpmd with two hairpin queues on each of two ports, which are cabled to themselves.

    A burst from each port goes round until the rules have counted its TTL down from 64 to 1.
    """
    for port in (0, 1):
        pmd.command(f"flow create {port} ingress pattern eth / ipv4 ttl is 1 / end "
                    "actions queue index 0 / end")
        pmd.command(f"flow create {port} priority 1 ingress pattern eth / ipv4 / end "
                    "actions dec_ttl / rss queues 1 2 end / end")
    assert pmd.output.count(" created") == 4
    pmd.command("set fwd rxonly")
    pmd.command("start tx_first")
    pmd.wait_for_total([0, 1], 2 * 32)
    pmd.command("stop")
    assert [pmd.port_stats(port)["rx_bytes"] for port in (0, 1)] == [32 * 64] * 2
    assert f"tx_phy_packets: {32 * 64}" in pmd.command("show port xstats 0")


class Card(Puppet):
    """Ports 0 and 1 are the card's. Queue 0 of each is ordinary, and later ones are hairpin."""

    def __init__(self, driver=harness.MLXRING, nic="cx5", devargs="", second=",same-card", **more):
        super().__init__(driver, nic, nic, nic + second, nic, wire="pair", **more, devices=[
            driver.device(each, devargs) for each in NICS])

    def _begin(self):
        super()._begin()
        for port in (2, 3):
            self.run(port, mtu=9000, rx_offloads=["SCATTER"], rx={"descs": 1024})
            self.promiscuous(port=port)

    def set_up(self, port=0, pairs=1, conf=None, rx=None, tx=None, **both):
        """rx, tx and both are keys of hairpin_setup."""
        self.configure(port=port, rx_queues=1 + pairs, tx_queues=1 + pairs, **(conf or {}))
        self.rx_setup(port=port)
        self.tx_setup(port=port)
        for queue in range(1, 1 + pairs):
            self.hairpin_setup(port=port, queue=queue, **{**both, **(rx or {})})
            self.hairpin_setup(port=port, queue=queue, tx=True, **{**both, **(tx or {})})

    def join(self, **keys):
        """Starts both ports, with a rule and bound queues that lead from each to the other."""
        for port in (0, 1):
            self.set_up(port, peer=1 - port, **BETWEEN_PORTS, **keys)
            self.start(port=port)
            self.turn(port)
        for port in (0, 1):
            self.hairpin_bind(port=port)

    def turn(self, port=0, actions=(to_queue(1),)):
        return self.flow_create(port=port, pattern=TURNING, actions=actions)

    def leaving(self, frames, port=0):
        """Puts frames on a port's cable, and returns what then leaves each port of the card."""
        self.inject(frames, nic=NICS[port])
        return self.frames(port=2), self.frames(port=3)

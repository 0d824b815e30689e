# SPDX-License-Identifier: BSD-3-Clause
"""DPDK's own drivers in DPDK's own testpmd, sending frames round the model's cables."""

import time

from support import harness
from support.testpmd import Testpmd

LENGTH = 100


def circulate(pmd, ports, count):
    """Sends a burst on each queue, lets count frames go round, and collects them all again."""
    pmd.command("set fwd io")
    pmd.command("start tx_first")
    for port in ports:
        pmd.wait_for_packets(port, count)
    pmd.command("stop")
    pmd.command("set fwd rxonly")
    pmd.command("start")
    deadline = time.monotonic() + harness.TIMEOUT
    while True:
        stats = [pmd.port_stats(port) for port in ports]
        if sum(s["rx_packets"] for s in stats) == sum(s["tx_packets"] for s in stats):
            break
        assert time.monotonic() < deadline, "frames were lost"
    pmd.command("stop")
    for s in stats:
        assert s["rx_packets"] >= count
        assert s["rx_bytes"] == s["rx_packets"] * LENGTH
        assert s["tx_bytes"] == s["tx_packets"] * LENGTH
        assert s["rx_missed"] == s["rx_errors"] == s["tx_errors"] == 0
    return stats


def stock(nics=("cx5",), queues=1, devargs="", packet=str(LENGTH), options=(), **model):
    options = [f"--txpkts={packet}", f"--rxq={queues}", f"--txq={queues}", "--no-flush-rx",
               "--txonly-multi-flow", "--rxd=512", "--txd=512", *options]
    return Testpmd(harness.STOCK.probe_args(len(nics), devargs), options, nics=nics, **model)

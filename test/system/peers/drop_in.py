# SPDX-License-Identifier: BSD-3-Clause
"""Checks on a testpmd whose command line was written for the stock driver."""

import re

# The devargs of NVIDIA's performance reports.
TUNED_DEVARGS = ("mprq_en=1,rxqs_min_mprq=1,mprq_log_stride_num=9,txq_inline_mpw=128,"
                 "rxq_pkt_pad_en=1")
BURST = 32


def drivers(pmd):
    """The name of each port's driver."""
    count = len(re.findall(r"^\d+ +\w\w:", pmd.command("show port summary all"), re.M))
    return [re.search(r"Driver name: (\S+)", pmd.command(f"show port info {port}"))[1]
            for port in range(count)]


def circulate(pmd, port=0):
    """Sends one burst round a port that is cabled to itself, and loses none of it."""
    pmd.command("start tx_first")
    pmd.wait_for_packets(port, 1000)
    pmd.command("stop")
    stats = pmd.port_stats(port)
    assert stats["rx_bytes"] == 64 * stats["rx_packets"]
    assert stats["tx_bytes"] == 64 * stats["tx_packets"] == stats["rx_bytes"] + 64 * BURST

# SPDX-License-Identifier: BSD-3-Clause
"""A secondary process runs the stock drivers' data path on the primary's device thread."""

import os

import pytest

from support import harness, private_hugetlbfs
from support.harness import families
from system.peers.hosts import TCP_BYTES, check_tcp, two_hosts
from system.peers.sandbox import Testpmd, inside


def forward_in_a_secondary(folder):
    def process(role):
        memory = [f"--proc-type={role}", "--huge-dir", f"{folder}/huge"]
        return Testpmd(harness.STOCK.probe_args(2), ["--disable-link-check"], memory=memory,
                       env={"RUNTIME_DIRECTORY": folder})

    with two_hosts() as (client, server), process("primary") as primary:
        with process("secondary") as secondary:
            secondary.command("start")
            check_tcp(client, server)
        assert primary.port_stats(1)["tx_bytes"] > TCP_BYTES


@families
@pytest.mark.hugepages
@pytest.mark.skipif(os.geteuid() != 0, reason="only root can mount a hugetlbfs")
def test_tcp_crosses_a_secondary(nic, tmp_path):
    inside(forward_in_a_secondary, str(tmp_path), nics=[nic] * 2, wire="netdev",
           wrapper=private_hugetlbfs.wrapper([tmp_path / "huge"]))

# SPDX-License-Identifier: BSD-3-Clause
"""Kernel network stacks at the far ends of the cables, for a sandbox with --wire netdev."""

import contextlib
import os
import re
import shlex
import sys
from pathlib import Path

from system.peers.sandbox import Background, shell, wait_until

TCP_PORT = 5001
TCP_BYTES = 2 << 20


class Host(Background):
    """A network namespace that has taken peerN."""

    def __init__(self, nic, address, mtu=1500):
        root = os.geteuid() == 0
        user = [] if root else ["--user", "--map-root-user"]
        super().__init__(["unshare", "--net", *user, "sh", "-c", "echo ready; exec sleep infinity"])
        self.wait_for("ready")
        self.netdev, self.address = f"peer{nic}", address
        self.enter = ["nsenter", "--target", str(self.process.pid), "--net",
                      *([] if root else ["--user", "--preserve-credentials"])]
        shell(f"ip link set {self.netdev} netns {self.process.pid}")
        self.shell(f"ip address add {address}/24 dev {self.netdev}")
        self.shell(f"ip link set {self.netdev} mtu {mtu} up")
        self.mac = re.search(r"ether (\S+)", self.wait_for_link())[1]
        wait_until(lambda: " state UP " in shell(f"ip link show sim{nic}"), f"sim{nic}'s link")

    def shell(self, line, check=True):
        return shell(f"{shlex.join(self.enter)} {line}", check)

    def wait_for_link(self):
        def description():
            text = self.shell(f"ip link show {self.netdev}")
            return " state UP " in text and text
        return wait_until(description, f"{self.netdev}'s link")

    def reach(self, address):
        """Waits until the address answers a ping."""
        wait_until(lambda: " 1 received" in self.shell(f"ping -c 1 -W 0.2 {address}", check=False),
                   f"an answer from {address}")

    def checksum_errors(self):
        text = self.shell("nstat -asz IpInHdrErrors TcpInCsumErrors IcmpInCsumErrors")
        counts = re.findall(r"Errors +(\d+)", text)
        assert len(counts) == 3
        return sum(map(int, counts))


@contextlib.contextmanager
def two_hosts(first="10.0.0.1", second="10.0.0.2", first_mtu=1500):
    with Host(0, first, first_mtu) as one, Host(1, second) as other:
        yield one, other


def check_tcp(client, server):
    """Sends random bytes, which must all arrive, with no damaged frame on the way."""
    program = [sys.executable, str(Path(__file__).with_name("tcp_end.py"))]
    client.reach(server.address)
    with Background([*server.enter, *program, "listen", server.address, TCP_PORT]) as listener:
        listener.wait_for("listening")
        sent = client.shell(f"{shlex.join(program)} send {server.address} {TCP_PORT} {TCP_BYTES}")
        assert sent.startswith(f"{TCP_BYTES} bytes")
        listener.wait_for(sent)
    assert client.checksum_errors() == server.checksum_errors() == 0

# SPDX-License-Identifier: BSD-3-Clause
"""Linux's own network stack at both ends of a guest's cable."""

import collections
import contextlib
import re

from support import harness

NEAR, FAR = "10.0.0.1", "10.0.0.2"
THERE = "ip netns exec far"
TCP_END = f"/usr/bin/python3 -S {harness.ROOT}/test/system/peers/tcp_end.py"


def await_link(name, prefix=""):
    return f"until {prefix} grep -qx up /sys/class/net/{name}/operstate; do sleep 0.1; done"


@contextlib.contextmanager
def two_hosts(guest, far="sim1"):
    """In one namespace, Linux would not use the cable. sim0 gets NEAR, and far gets FAR."""
    guest.run(f"""
        ip netns add far
        {THERE} sh -c 'echo 1 >/proc/sys/net/ipv6/conf/default/disable_ipv6'
        ip link set {far} netns far
        ip address add {NEAR}/24 dev sim0
        ip -n far address add {FAR}/24 dev {far}
        ip -n far link set {far} up
        {await_link(far, THERE)}
        {await_link("sim0")}""")
    yield
    guest.run(f"""
        ip address flush dev sim0
        echo 1 >/proc/sys/net/ipv6/conf/default/disable_ipv6
        ip -n far link set {far} netns 1
        ip netns delete far
        ip link set {far} up
        {await_link(far)}
        {await_link("sim0")}""")


def statistics(guest, name):
    """Those of ethtool -S. One that is left out of a difference is 0."""
    text = guest.output(f"{THERE if name != 'sim0' else ''} ethtool -S {name}")
    return collections.Counter({key: int(value) for key, value in
                                re.findall(r"^ +(\w+): (\d+)$", text, re.MULTILINE)})


@contextlib.contextmanager
def counting(guest, name):
    """Gives a Counter, which after the block has what the interface has counted in it."""
    before, change = statistics(guest, name), collections.Counter()
    yield change
    change.update(statistics(guest, name) - before)


def assert_ping(guest, address=FAR, size=56):
    assert " 3 received" in guest.output(f"ping -c 3 -i 0.01 -W 30 -M do -s {size} {address}")


def assert_transfer(guest, length, address=FAR, towards_near=False):
    """Sends random bytes over TCP, and compares their digests."""
    server, client = ("", THERE) if towards_near else (THERE, "")
    sent, received = guest.output(f"""
        {server} {TCP_END} listen {address} 5001 | {{
            read -r listening
            {client} {TCP_END} send {address} 5001 {length}
            cat
        }}""").splitlines()
    assert sent == received and sent.startswith(f"{length} bytes ")

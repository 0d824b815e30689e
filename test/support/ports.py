# SPDX-License-Identifier: BSD-3-Clause
"""The drivers and adapters that a feature is tested on, and frames for them."""

import functools

import pytest
from scapy.layers.inet import IP, UDP
from scapy.layers.l2 import Ether
from scapy.layers.vxlan import VXLAN

from support import harness
from support.puppet import MAC

OURS, STOCK = harness.MLXRING, harness.STOCK
PEER = "02:00:00:00:00:99"
V4 = {"src": "10.0.0.1", "dst": "10.0.0.2"}
V6 = {"src": "fd00::1", "dst": "fd00::2"}

# Every way in which this driver receives: the adapter, devargs, and the queue's set-up.
RX_PATHS = [("cx5", "", {}), ("cx5", "rx_vec_en=0", {}), ("cx5", "", {"share_group": 1}),
            ("cx5", "srq=list", {"share_group": 1}), ("cx3", "", {}), ("cx3", "srq=list", {})]


def on(*nics, drivers=(STOCK, OURS)):
    """Runs a test for each driver and nic. The stock driver is the model's witness."""
    return pytest.mark.parametrize("driver, nic", [
        pytest.param(driver, nic, id=f"{driver.name}-{nic}") for nic in nics for driver in drivers])


def ours_on(*nics):
    return on(*nics, drivers=[OURS])


def ether(dst=MAC):
    """With both addresses given, scapy asks the network nothing."""
    return Ether(dst=dst, src=PEER)


def payload(length, seed=0):
    return bytes((seed + index * 7 + index // 251) % 256 for index in range(length))


@functools.cache
def udp(length=64, seed=0, dst=MAC):
    """The bytes of a frame. Each seed gives another flow."""
    headers = ether(dst) / IP(**V4) / UDP(sport=1024 + seed, dport=9)
    return bytes(headers / payload(length - len(headers), seed))


def vxlan(inner, outer=IP(**V4)):
    return ether() / outer / UDP(sport=5000, dport=4789, chksum=0) / VXLAN(vni=5) / ether() / inner


def with_tag(frame, tci):
    return frame[:12] + b"\x81\x00" + tci.to_bytes(2, "big") + frame[12:]

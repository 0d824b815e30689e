# SPDX-License-Identifier: BSD-3-Clause
"""The drivers and adapters that a feature is tested on."""

import pytest

from support import harness

OURS, STOCK = harness.MLXRING, harness.STOCK
STRIDING = "mprq_en=1,rxqs_min_mprq=1"  # devargs
IP_CHECKSUMS = ["IPV4_CKSUM", "UDP_CKSUM", "TCP_CKSUM"]
NEWER = ["cx6dx", "cx7"]
# Runs a test on a cx5, and with --long on the newer adapters too.
since_cx5 = pytest.mark.parametrize(
    "nic", ["cx5", *(pytest.param(nic, marks=pytest.mark.long) for nic in NEWER)])

# Every way in which this driver receives: the adapter, devargs, and the queue's set-up.
RX_PATHS = [("cx5", "", {}), ("cx5", "rx_vec_en=0", {}), ("cx5", "", {"share_group": 1}),
            ("cx5", "srq=list", {"share_group": 1}), ("cx3", "", {}), ("cx3", "srq=list", {})]


def on(*nics, drivers=(STOCK, OURS)):
    """Runs a test for each driver and nic. The stock driver is the model's witness."""
    return pytest.mark.parametrize("driver, nic", [
        pytest.param(driver, nic, id=f"{driver.name}-{nic}") for nic in nics for driver in drivers])


def ours_on(*nics):
    return on(*nics, drivers=[OURS])

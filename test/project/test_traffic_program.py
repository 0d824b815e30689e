# SPDX-License-Identifier: BSD-3-Clause
"""The traffic program must fail when it should, or its passes mean nothing."""

import json

import pytest

from support import harness, releases, traffic_runner


def run(*devices, **options):
    line = traffic_runner.command([*harness.eal_args(), "--no-pci"], devices, **options)
    return harness.run(line, check=False)


UNSET = "packet type is 0, not 0x1" if releases.NET_RING_SETS_THE_PORT else "mbuf port is 65535"


@pytest.mark.parametrize("device, fault", [
    # net_ring loops mbufs back and sets at most their port. net_null makes up frames of its own.
    ("net_ring0", f"frame 0 (non-IP, 14 bytes): {UNSET}"),
    ("net_null0", "64 bytes that are no test frame"),
])
def test_names_the_fault_of_a_driver_that_is_no_adapter(device, fault):
    result = run(device)
    report = json.loads(result.stdout)
    assert result.returncode == 1
    assert fault in result.stderr
    assert (report["passed"], report["device"], report["received"]) == (False, "hardware", 0)


def test_notices_the_wrong_cabling():
    result = run("net_ring0", "net_ring1", wire="pair")
    assert result.returncode == 1
    assert "is --wire right?" in result.stderr


def test_fails_if_the_probe_does():
    result = run("net_absent0")
    assert result.returncode == 1
    assert "probing net_absent0 gave no port" in result.stderr


@pytest.mark.parametrize("options, message", [
    ({"min_length": 13}, "--min-length takes a number from 14 to 1514, not '13'"),
    ({"count": "-1"}, "--count takes a number"),
    ({"rx_burst": "3x"}, "--rx-burst takes a number"),
    ({"min_length": 100, "max_length": 99}, "--min-length is above --max-length"),
    ({"wire": "pair"}, "needs an even number of devices"),
    ({"share": 2}, "--share 2 needs a multiple of 2 devices"),
    ({"fast_free": True, "two_pools": True}, "--fast-free promises one pool"),
    ({"tx_burst": 300}, "use --rx-descriptors 1024"),
    ({"colour": True}, "unknown option --colour"),
    ({"seed": True}, "--seed needs a value"),
])
def test_refuses_wrong_options(options, message):
    result = run("net_null0", **options)
    assert result.returncode == 2
    assert message in result.stderr

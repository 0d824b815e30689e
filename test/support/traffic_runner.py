# SPDX-License-Identifier: BSD-3-Clause
"""Runs the program in test/support/traffic on the device model."""

import json

from support import harness

MAX_LENGTH = 1514


def command(eal_args, devices, **options):
    """rx_burst=3 becomes --rx-burst 3, and fast_free=True becomes --fast-free."""
    line = [harness.built("test/support/traffic/traffic"), *eal_args, "--"]
    for device in devices:
        line += ["--device", device]
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            line.append(flag)
        elif value is not False:
            line += [flag, value]
    return line


def load_args(devices):
    """EAL options that load the drivers of these devices."""
    ours = [device.startswith("net_mlxring") for device in devices]
    if all(ours):
        return harness.MLXRING.load_args
    return [*harness.ALLOW_NOTHING, *(harness.LOAD_MLXRING if any(ours) else ())]


def run_devices(devices, nics, wire="loop", compress=None, step=True, srq_order=None, huge=None,
                count=10000, restarts=0, mbufs_kept=0, **options):
    """Runs traffic through the devices, checks what holds for every run, and returns the report.

    mbufs_kept is the exact number of mbufs that a driver is known not to give back.
    """
    line = command([*harness.eal_args(huge=huge), *load_args(devices)], devices, wire=wire,
                   count=count, restarts=restarts, **options)
    result = harness.run_on_model(line, nics=nics, wire=wire, compress=compress, step=step,
                                  srq_order=srq_order)
    report = json.loads(result.stdout)

    assert report["passed"]
    assert report["device"] == ("stepped model" if step else "threaded model")
    assert report["sent"] == report["received"] == count * (restarts + 1) * len(devices)
    check_counters(report)
    assert report["after_close"]["mbufs_missing"] == mbufs_kept
    for name in "mbufs_duplicated", "mbufs_dirty":
        assert report["after_close"][name] == 0, name
    return report


def run_traffic(*drivers, devargs="", nic="cx5", **options):
    """run_devices() with an adapter for each driver."""
    devices = [driver.device(index, devargs) for index, driver in enumerate(drivers)]
    return run_devices(devices, [nic] * len(drivers), **options)


def total(entries, name):
    return sum(entry[name] for entry in entries)


def check_counters(report):
    """The program, the driver's statistics and the model must all have seen the same traffic."""
    ports, adapters = report["ports"], report["adapters"]
    assert total(ports, "ipackets") == total(ports, "opackets") == report["received"]
    assert total(ports, "ibytes") == total(ports, "obytes") + report["padding"] == report["bytes"]
    assert total(adapters, "rx_frames") == total(adapters, "tx_frames") == report["received"]
    assert total(adapters, "rx_bytes") == total(adapters, "tx_bytes") == report["bytes"]
    for port in ports:
        assert port["ipackets"] == sum(port["queue_frames"])
    for name in "imissed", "ierrors", "oerrors", "rx_nombuf":
        assert total(ports, name) == 0, name
    for name in "tx_errors", "rx_errors", "rx_no_buffer", "rx_no_rule":
        assert total(adapters, name) == 0, name


def check_variety(report, min_length=14):
    assert report["distinct_lengths"] == MAX_LENGTH - min_length + 1
    assert all(report["kinds"].values())


def check_rss(report, spread=None):
    """spread is the number of queues that get frames, if not all do."""
    assert report["hashes_checked"] == report["received"] - report["kinds"]["non-IP"] > 0
    for port in report["ports"]:
        queues = len(port["queue_frames"])
        used = [queue for queue in range(queues) if port["queue_frames"][queue]]
        assert used == list(range(spread or queues))

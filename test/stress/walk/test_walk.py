# SPDX-License-Identifier: BSD-3-Clause
"""The random walk over the ethdev API. doc/internals/testing.md describes it."""

import collections
import os
import random
import shlex

import pytest

from support import c_cases, harness, private_hugetlbfs, releases
from support.harness import LONG, LONG_SHARE, families
from support.kernel_view import needs_admin
from support.secondary import runtime_folder

STEPS = 10000

EVERYWHERE = {
    "calls in which a command failed", "cloned or external packets sent", "floods",
    "flow rules made", "frames that waited at a stop", "packets forwarded",
    "packets lost in a Tx queue", "packets received by the secondary",
    "packets sent by the secondary", "pools freed", "queries of Rx queues that are not set up",
    "Rx queues found in error", "scattered packets received", "stops that the adapter refused",
    "stops with a stalled adapter", "large sends segmented", "resets",
    "payloads sent from device memory", "payloads refused in device memory",
}
MLX5 = {"failed Rx set-ups in a started port", "split packets received", "merged packets received",
        "payloads received into device memory"}
BY_RELEASE = set() if releases.since(24, 11) else {"packets received in strides"}
BY_RELEASE |= {"packets received in part"} if releases.HAS_SELECTIVE_RX else set()
# For each adapter, how many seeds it usually gets, and what else its walks must meet.
ADAPTERS = {
    "cx5": (4, MLX5 | BY_RELEASE | {"share groups of two", "frames hairpinned in a port",
                                    "frames hairpinned between ports"}),
    "cx6dx": (2, MLX5),
    "cx7": (2, {"packets sent at their time", "rates set"}),
    "cx4lx": (2, MLX5),
    "cx3": (2, {"share groups of two"}),
    "cx3pro": (2, set()),
}


def walk(nic, seed):
    """Returns how often the walk has met each kind of event."""
    def command(memory, case, argument):
        eal = harness.eal_args(memory=memory)
        return list(map(str, c_cases.command("stress/walk/walk", case, argument, eal)))

    with runtime_folder() as folder:
        capture = f"{folder}/cable.pcap"
        secondary = command(["--proc-type=secondary", "--log-level=notice"], "serve", seed)
        env = {"RUNTIME_DIRECTORY": folder, "MLXRING_CAPTURE": capture, "MLXRING_SEED": str(seed),
               "MLXRING_STEPS": str(STEPS), "MLXRING_SECONDARY": "exec " + shlex.join(secondary)}
        # The second adapter is only the far end of the cable.
        primary = harness.on_model(command([], "walk", nic), nics=[nic, nic], wire="pair",
                                   step=True, pcap=capture)
        result = harness.run([*private_hugetlbfs.wrapper([f"{folder}/pages"]), *primary], env=env)
    assert "walk passed" in result.stdout
    met = collections.Counter()
    for line in result.stdout.splitlines():
        count, _, what = line.partition(" ")
        if count.isdigit():
            met[what] += int(count)
    return met


@pytest.mark.hugepages
@needs_admin
@pytest.mark.parametrize("nic", ADAPTERS)
def test_every_packet_is_delivered_or_counted_on_a_random_walk(nic):
    if "MLXRING_SEED" in os.environ:
        walk(nic, int(os.environ["MLXRING_SEED"], 0))
        return
    count, events = ADAPTERS[nic]
    seeds = list(range(1, count + 1))
    if LONG:
        seeds += random.sample(range(1 << 24), round(100 * count * LONG_SHARE))
    met = sum((walk(nic, seed) for seed in seeds), collections.Counter())
    assert sorted((EVERYWHERE | events) - set(met)) == []


@families
@pytest.mark.parametrize("name", c_cases.names("stress/walk/shortened.c"))
def test_what_the_walk_has_found(name, nic):
    c_cases.run("stress/walk/shortened", name, "srq=list", nics=[nic], step=True)

# SPDX-License-Identifier: BSD-3-Clause
"""Selective Rx: a segment of a buffer split that has no pool is discarded by the adapter."""

import pytest

from support import harness
from support.frames import udp
from support.ports import STOCK, on
from support.puppet import Puppet

# Before this release, ethdev refuses a segment without a pool.
__test__ = harness.dpdk_release() >= (26, 7)

OFFLOADS = ["BUFFER_SPLIT", "SCATTER"]
REST = {"discard": True}


def keep(length):
    return {"length": length}


def skip(length):
    return {"discard": True, "length": length}


# Each with the bytes of a frame that its segments get
LAYOUTS = {
    "headers": ([keep(64), REST], [(0, 64)]),
    "payload": ([skip(42), keep(0)], [(42, None)]),
    "middle": ([skip(14), keep(28), skip(100), keep(200), REST], [(14, 42), (142, 342)]),
    "late": ([skip(40), skip(60), keep(1500)], [(100, None)]),
}
FRAMES = [udp(length, length) for length in (60, 64, 65, 100, 101, 142, 143, 342, 343, 1514)]


def kept(frames, spans):
    """Each frame's segments. A frame of which nothing is kept gives no packet."""
    cut = ([frame[start:end] for start, end in spans if frame[start:end]] for frame in frames)
    return [segments for segments in cut if segments]


def segments_of(packets):
    return [[segment["data"] for segment in packet.segments] for packet in packets]


@on("cx5", drivers=[STOCK])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_only_the_chosen_bytes_reach_memory(driver, nic, layout):
    split, spans = LAYOUTS[layout]
    expected = kept(FRAMES, spans)
    size = sum(len(segment) for packet in expected for segment in packet)
    with Puppet(driver, nic) as app:
        app.run(rx_offloads=OFFLOADS, rx={"split": split})
        for _ in range(30):
            app.inject(FRAMES)
            assert segments_of(app.receive()) == expected
        stats = app.stats()
        assert (stats["ipackets"], stats["ibytes"]) == (30 * len(expected), 30 * size)
        assert app.model_counters()["dma_write_bytes"] <= 30 * (size + 64 * len(FRAMES))
        app.stop()
        app.remove()
        assert app.mbufs_in_use() == 0

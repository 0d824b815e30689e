# SPDX-License-Identifier: BSD-3-Clause
"""Selective Rx: a segment of a buffer split that has no pool is discarded by the adapter."""

import errno

import pytest

from driver.features.device_memory import GPU, with_gpu
from support import releases
from support.frames import udp
from support.ports import OURS, STRIDING, on
from support.puppet import Puppet

__test__ = releases.HAS_SELECTIVE_RX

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


@on("cx5")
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


@pytest.mark.parametrize("devargs", ["rx_vec_en=0", "rxq_cqe_comp_en=2", "rxq_cqe_comp_en=0x81",
                                     STRIDING])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_holes_last_through_blocks_errors_dry_pools_and_restarts(layout, devargs):
    split, spans = LAYOUTS[layout]
    frames = [*FRAMES, udp(5014)]
    with with_gpu(Puppet(OURS, "cx6dx", devargs=devargs, compress="mixed"), "dmabuf") as app:
        app.run(mtu=5000, rx_offloads=OFFLOADS, rx={"split": [{**GPU, **each} for each in split]})
        for lap in range(24):
            app.inject(frames)
            if lap % 5 == 0:
                app.hoard(**GPU, leave=1)
            # A poll whose frames are all discarded returns nothing.
            found = [frame for _ in range(3) for frame in app.frames(burst=1 + lap)]
            found += app.frames()
            assert found == [b"".join(segments) for segments in kept(frames, spans)]
            app.hoard(**GPU)
            app.frames()
            if lap == 8:
                app.fault(spec="rx-error")
                app.inject([udp()])
                assert app.frames() == app.frames() == []
            if lap == 16:
                app.rx_stop()
                app.rx_start()
        app.stop()
        assert app.mbufs_in_use(**GPU) == 0


def test_discarding_the_rest_suits_any_mtu():
    with Puppet(OURS, "cx5") as app:
        app.run(rx_offloads=["BUFFER_SPLIT"], rx={"split": [keep(64), skip(10)]})
        app.set_mtu(mtu=9000)
        app.inject([udp(9014)])
        assert app.frames() == [udp(9014)[:64]]


@pytest.mark.parametrize("nic, offload, split, error, words", [
    ("cx4lx", "SCATTER", [keep(64), REST], errno.EINVAL, "null mempool pointer"),
    ("cx5", "SCATTER", [REST, keep(64)], errno.EINVAL, "nothing of a frame is left for segment 1"),
    ("cx5", "SCATTER", [skip(9), REST], errno.EINVAL, ""),
    ("cx5", "KEEP_CRC", [keep(64), REST], errno.ENOTSUP, "might discard the CRC"),
    ("cx5", "TCP_LRO", [keep(256), REST], errno.ENOTSUP, "cannot discard parts of merged")])
def test_a_layout_that_cannot_work_is_refused(nic, offload, split, error, words):
    with Puppet(OURS, nic) as app:
        app.configure(rx_offloads=["BUFFER_SPLIT", offload])
        assert app.refusal("rx_setup", split=split) == error and words in app.log
